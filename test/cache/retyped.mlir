// LLVM would load these as integers, and sink the two into one, losing what is said of each.
// RUN: pragmata build %s --target spirv64 --emit llvm-ir -o - | FileCheck %s

// CHECK-DAG: load float, {{.*}} !spirv.DecorationCacheControlINTEL
// CHECK-DAG: load float, {{.*}} !spirv.DecorationCacheControlINTEL
// CHECK-DAG: !{i32 6442, i32 0, i32 0, i32 0}
// CHECK-DAG: !{i32 6442, i32 0, i32 2, i32 0}
func.func @pick(%a: memref<2xf32>, %out: memref<i32>, %first: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = scf.if %first -> f32 {
    %one = cache.load %a[%c0] [level(0, uncached)] : memref<2xf32>
    scf.yield %one : f32
  } else {
    %other = cache.load %a[%c1] [level(0, streaming)] : memref<2xf32>
    scf.yield %other : f32
  }
  %bits = arith.bitcast %x : f32 to i32
  memref.store %bits, %out[] : memref<i32>
  return
}
