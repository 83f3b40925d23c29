// Producers and consumers are fused where that pays and is legal.
// RUN: same-as-plain %s --auto
// RUN: pragmata-opt %s --pragmata-bufferize --pragmata-fuse-linalg | FileCheck %s

!grid = tensor<40x40xf32>
!row = tensor<40xf32>
#each = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#columns = affine_map<(i, j) -> (j)>

// CHECK-LABEL: func.func private @elementwise
// CHECK: linalg.generic
// CHECK: math.absf
// CHECK-NEXT: arith.mulf
// CHECK-NOT: linalg.generic
func.func private @elementwise(%a: !grid) -> !grid attributes {no_inline} {
  %e = tensor.empty() : !grid
  %t = linalg.transpose ins(%a : !grid) outs(%e : !grid) permutation = [1, 0]
  %x = linalg.abs ins(%t : !grid) outs(%e : !grid) -> !grid
  %y = linalg.mul ins(%x, %a : !grid, !grid) outs(%e : !grid) -> !grid
  return %y : !grid
}

// The product would compute each tangent forty times.
// CHECK-LABEL: func.func private @not_into_a_product
// CHECK: math.tanh
// CHECK-NEXT: memref.store
// CHECK: "reduction"
func.func private @not_into_a_product(%a: !grid) -> !grid attributes {no_inline} {
  %e = tensor.empty() : !grid
  %x = linalg.tanh ins(%a : !grid) outs(%e : !grid) -> !grid
  %y = linalg.matmul ins(%x, %a : !grid, !grid) outs(%a : !grid) -> !grid
  return %y : !grid
}

// CHECK-LABEL: func.func private @by_rows
// CHECK: scf.for
// CHECK-NEXT: memref.alloca() : memref<f32>
// CHECK-NOT: linalg
func.func private @by_rows(%a: !grid) -> !grid attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !row
  %z = linalg.fill ins(%zero : f32) outs(%e : !row) -> !row
  %sums = linalg.reduce { arith.addf } ins(%a : !grid) outs(%z : !row) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#rows, #each], iterator_types = ["parallel", "parallel"]} ins(%sums : !row) outs(%a : !grid) {
  ^bb0(%sum: f32, %x: f32):
    %r = arith.subf %x, %sum : f32
    linalg.yield %r : f32
  } -> !grid
  return %y : !grid
}

// Here each row needs the sums of all rows.
// CHECK-LABEL: func.func private @not_across_rows
// CHECK-NOT: scf.for
func.func private @not_across_rows(%a: !grid) -> !grid attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !row
  %z = linalg.fill ins(%zero : f32) outs(%e : !row) -> !row
  %sums = linalg.reduce { arith.addf } ins(%a : !grid) outs(%z : !row) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#columns, #each], iterator_types = ["parallel", "parallel"]} ins(%sums : !row) outs(%a : !grid) {
  ^bb0(%sum: f32, %x: f32):
    %r = arith.subf %x, %sum : f32
    linalg.yield %r : f32
  } -> !grid
  return %y : !grid
}

// Its buffers may overlap.
// CHECK-LABEL: func.func private @not_if_aliased
// CHECK-NOT: scf.for
func.func private @not_if_aliased(%a: memref<40x40xf32>, %b: memref<40x40xf32>) {
  linalg.abs ins(%a : memref<40x40xf32>) outs(%b : memref<40x40xf32>)
  linalg.negf ins(%b : memref<40x40xf32>) outs(%a : memref<40x40xf32>)
  return
}

// CHECK-LABEL: func.func private @show
func.func private @show(%t: !grid) attributes {no_inline} {
  %c3 = arith.constant 3 : index
  %c38 = arith.constant 38 : index
  %x = tensor.extract %t[%c3, %c38] : !grid
  %y = tensor.extract %t[%c38, %c3] : !grid
  vector.print %x : f32
  vector.print %y : f32
  return
}

func.func @main() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (i * 3 - j)>(%i, %j)
    %m = arith.index_cast %n : index to i32
    %x = arith.sitofp %m : i32 to f32
    tensor.yield %x : f32
  } : !grid
  %0 = call @elementwise(%a) : (!grid) -> !grid
  %1 = call @not_into_a_product(%a) : (!grid) -> !grid
  %2 = call @by_rows(%a) : (!grid) -> !grid
  %3 = call @not_across_rows(%a) : (!grid) -> !grid
  call @show(%0) : (!grid) -> ()
  call @show(%1) : (!grid) -> ()
  call @show(%2) : (!grid) -> ()
  call @show(%3) : (!grid) -> ()
  return
}
