// The slow instructions that LLVM would choose for these are avoided.
// RUN: pragmata build %s --auto --fast-math --target x86_64-linux-gnu --cpu znver3 --emit asm -o - \
// RUN:   | FileCheck %s --implicit-check-not=vmaskmov --implicit-check-not=vdivps

!rows = tensor<64x256xf32>
!column = tensor<64xf32>
#each = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>

// CHECK-DAG: vmaxps
func.func @rectify(%a: memref<64x256xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]} outs(%a : memref<64x256xf32>) {
  ^bb0(%x: f32):
    %r = arith.maximumf %x, %zero : f32
    linalg.yield %r : f32
  }
  return
}

// CHECK-DAG: vsqrtss
func.func @normalize(%a: !rows, %spreads: !column) -> !rows {
  %y = linalg.generic {indexing_maps = [#rows, #each], iterator_types = ["parallel", "parallel"]} ins(%spreads : !column) outs(%a : !rows) {
  ^bb0(%spread: f32, %x: f32):
    %factor = math.rsqrt %spread : f32
    %r = arith.mulf %x, %factor : f32
    linalg.yield %r : f32
  } -> !rows
  return %y : !rows
}

// CHECK-DAG: vpslld
func.func @softmax(%a: !rows) -> !rows {
  %y = linalg.softmax dimension(1) ins(%a : !rows) outs(%a : !rows) -> !rows
  return %y : !rows
}
