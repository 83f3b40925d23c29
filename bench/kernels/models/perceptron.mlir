// Three dense layers with rectifiers, on a batch of vectors.

!batch = tensor<?x784xf32>
!wide = tensor<?x512xf32>
!narrow = tensor<?x256xf32>
!scores = tensor<?x10xf32>

#each = affine_map<(i, j) -> (i, j)>

func.func @kernel(%x: !batch, %w1: tensor<784x512xf32>, %b1: tensor<512xf32>,
                  %w2: tensor<512x256xf32>, %b2: tensor<256xf32>,
                  %w3: tensor<256x10xf32>, %b3: tensor<10xf32>) -> !scores {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : !batch

  %e1 = tensor.empty(%n) : !wide
  %s1 = linalg.broadcast ins(%b1 : tensor<512xf32>) outs(%e1 : !wide) dimensions = [0]
  %p1 = linalg.matmul ins(%x, %w1 : !batch, tensor<784x512xf32>) outs(%s1 : !wide) -> !wide
  %h1 = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]} outs(%p1 : !wide) {
  ^bb0(%p: f32):
    %r = arith.maximumf %p, %zero : f32
    linalg.yield %r : f32
  } -> !wide

  %e2 = tensor.empty(%n) : !narrow
  %s2 = linalg.broadcast ins(%b2 : tensor<256xf32>) outs(%e2 : !narrow) dimensions = [0]
  %p2 = linalg.matmul ins(%h1, %w2 : !wide, tensor<512x256xf32>) outs(%s2 : !narrow) -> !narrow
  %h2 = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]} outs(%p2 : !narrow) {
  ^bb0(%p: f32):
    %r = arith.maximumf %p, %zero : f32
    linalg.yield %r : f32
  } -> !narrow

  %e3 = tensor.empty(%n) : !scores
  %s3 = linalg.broadcast ins(%b3 : tensor<10xf32>) outs(%e3 : !scores) dimensions = [0]
  %y = linalg.matmul ins(%h2, %w3 : !narrow, tensor<256x10xf32>) outs(%s3 : !scores) -> !scores
  return %y : !scores
}
