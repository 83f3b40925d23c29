// Layer normalization of each row, with a gain and a bias.

!rows = tensor<?x768xf32>
!column = tensor<?xf32>
!row = tensor<768xf32>

#each = affine_map<(i, j) -> (i, j)>
#of_row = affine_map<(i, j) -> (i)>
#of_column = affine_map<(i, j) -> (j)>

func.func @kernel(%x: !rows, %gain: !row, %bias: !row) -> !rows {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %width = arith.constant 768.0 : f32
  %epsilon = arith.constant 1.0e-5 : f32
  %n = tensor.dim %x, %c0 : !rows
  %empty = tensor.empty(%n) : !rows
  %column = tensor.empty(%n) : !column
  %zeros = linalg.fill ins(%zero : f32) outs(%column : !column) -> !column

  %sums = linalg.reduce { arith.addf } ins(%x : !rows) outs(%zeros : !column) dimensions = [1]
  %centred = linalg.generic {indexing_maps = [#each, #of_row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums : !rows, !column) outs(%empty : !rows) {
  ^bb0(%element: f32, %sum: f32, %unused: f32):
    %mean = arith.divf %sum, %width : f32
    %rest = arith.subf %element, %mean : f32
    linalg.yield %rest : f32
  } -> !rows
  %squares = linalg.square ins(%centred : !rows) outs(%empty : !rows) -> !rows
  %spreads = linalg.reduce { arith.addf } ins(%squares : !rows) outs(%zeros : !column) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#each, #of_row, #of_column, #of_column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%centred, %spreads, %gain, %bias : !rows, !column, !row, !row) outs(%empty : !rows) {
  ^bb0(%element: f32, %spread: f32, %g: f32, %b: f32, %unused: f32):
    %variance = arith.divf %spread, %width : f32
    %padded = arith.addf %variance, %epsilon : f32
    %factor = math.rsqrt %padded : f32
    %unit = arith.mulf %element, %factor : f32
    %scaled = arith.mulf %unit, %g : f32
    %shifted = arith.addf %scaled, %b : f32
    linalg.yield %shifted : f32
  } -> !rows
  return %y : !rows
}
