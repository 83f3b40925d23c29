// Passes over a row become one loop if each has vectors.
// RUN: same-as-plain %s --auto
// RUN: same-as-plain %s --auto --fast-math
// RUN: pragmata-opt %s --pragmata-bufferize --pragmata-fuse-linalg | FileCheck %s --check-prefixes=CHECK,STRICT
// RUN: pragmata-opt %s --pragmata-bufferize --pragmata-fast-math --pragmata-fuse-linalg \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FAST

!grid = tensor<45x45xf32>
!row = tensor<45xf32>
#each = affine_map<(i, j) -> (i, j)>
#across = affine_map<(i, j) -> (j, i)>
#rows = affine_map<(i, j) -> (i)>

// A sum that keeps its order has no vectors.
// CHECK-LABEL: func.func private @sum
// CHECK: math.absf
// STRICT: scf.for
// FAST-NOT: scf.for
// CHECK: arith.addf
// CHECK: scf.for
// CHECK: arith.subf
func.func private @sum(%a: !grid) -> !grid attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %x = math.absf %a : !grid
  %e = tensor.empty() : !row
  %z = linalg.fill ins(%zero : f32) outs(%e : !row) -> !row
  %sums = linalg.reduce { arith.addf } ins(%x : !grid) outs(%z : !row) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#rows, #each], iterator_types = ["parallel", "parallel"]} ins(%sums : !row) outs(%x : !grid) {
  ^bb0(%sum: f32, %own: f32):
    %r = arith.subf %own, %sum : f32
    linalg.yield %r : f32
  } -> !grid
  return %y : !grid
}

// CHECK-LABEL: func.func private @maximum
// CHECK: math.absf
// CHECK-NOT: scf.for
// CHECK: arith.maxnumf
// CHECK: scf.for
// CHECK: arith.subf
func.func private @maximum(%a: !grid) -> !grid attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %x = math.absf %a : !grid
  %e = tensor.empty() : !row
  %z = linalg.fill ins(%zero : f32) outs(%e : !row) -> !row
  %maxima = linalg.reduce { arith.maxnumf } ins(%x : !grid) outs(%z : !row) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#rows, #each], iterator_types = ["parallel", "parallel"]} ins(%maxima : !row) outs(%x : !grid) {
  ^bb0(%max: f32, %own: f32):
    %r = arith.subf %own, %max : f32
    linalg.yield %r : f32
  } -> !grid
  return %y : !grid
}

// CHECK-LABEL: func.func private @not_across_rows
// CHECK: math.absf
// CHECK: scf.for
// CHECK: arith.maxnumf
func.func private @not_across_rows(%a: !grid) -> !grid attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %g = tensor.empty() : !grid
  %x = linalg.generic {indexing_maps = [#across, #each], iterator_types = ["parallel", "parallel"]} ins(%a : !grid) outs(%g : !grid) {
  ^bb0(%own: f32, %unused: f32):
    %r = math.absf %own : f32
    linalg.yield %r : f32
  } -> !grid
  %e = tensor.empty() : !row
  %z = linalg.fill ins(%zero : f32) outs(%e : !row) -> !row
  %maxima = linalg.reduce { arith.maxnumf } ins(%x : !grid) outs(%z : !row) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#rows, #each], iterator_types = ["parallel", "parallel"]} ins(%maxima : !row) outs(%x : !grid) {
  ^bb0(%max: f32, %own: f32):
    %r = arith.subf %own, %max : f32
    linalg.yield %r : f32
  } -> !grid
  return %y : !grid
}

// CHECK-LABEL: func.func private @show
func.func private @show(%t: !grid) attributes {no_inline} {
  affine.for %i = 0 to 45 {
    %j = affine.apply affine_map<(i) -> (i * 7 mod 45)>(%i)
    %x = tensor.extract %t[%i, %j] : !grid
    vector.print %x : f32
  }
  return
}

// Sums of such small whole numbers are exact in any order.
func.func @main() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (i * 3 - j * 5 mod 97)>(%i, %j)
    %m = arith.index_cast %n : index to i32
    %x = arith.sitofp %m : i32 to f32
    tensor.yield %x : f32
  } : !grid
  %0 = call @sum(%a) : (!grid) -> !grid
  %1 = call @maximum(%a) : (!grid) -> !grid
  %2 = call @not_across_rows(%a) : (!grid) -> !grid
  call @show(%0) : (!grid) -> ()
  call @show(%1) : (!grid) -> ()
  call @show(%2) : (!grid) -> ()
  return
}
