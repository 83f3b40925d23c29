// Upstream's conversion promises LLVM that no stride is negative. Only an access that keeps that may say so.
// RUN: pragmata build %s --emit llvm-dialect -o - | FileCheck %s

// CHECK-LABEL: @unknown
// CHECK-NOT: nuw
// CHECK: llvm.getelementptr inbounds %
func.func @unknown(%a: memref<?x?xi32, strided<[?, 1], offset: ?>>, %i: index) -> i32 {
  %x = memref.load %a[%i, %i] : memref<?x?xi32, strided<[?, 1], offset: ?>>
  return %x : i32
}

// CHECK-LABEL: @reversed
// CHECK-NOT: nuw
// CHECK: llvm.getelementptr inbounds %
func.func @reversed(%a: memref<8xi32, strided<[-1], offset: 7>>, %i: index, %x: i32) {
  memref.store %x, %a[%i] : memref<8xi32, strided<[-1], offset: 7>>
  return
}

// CHECK-LABEL: @dense
// CHECK: llvm.getelementptr inbounds|nuw %
func.func @dense(%a: memref<?x?xi32>, %i: index) -> i32 {
  %x = memref.load %a[%i, %i] : memref<?x?xi32>
  return %x : i32
}
