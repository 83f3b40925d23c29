// Every construct prints as written, and survives generic text and bytecode.
// RUN: pragmata-opt %s | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --mlir-print-op-generic | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --emit-bytecode | pragmata-opt | FileCheck %s

// CHECK: oacc.routine @declared [gang(dim: 2)]
func.func private @declared()
oacc.routine @declared [gang(dim: 2)]

func.func @constructs(%a: memref<?x?xf32>, %s: memref<f32>, %n: index, %c: i1, %x: f32) -> f32 {
  // CHECK: oacc.routine [vector]
  oacc.routine [vector]
  // CHECK-NEXT: oacc.data [copyin(%arg0 : memref<?x?xf32>, %arg1 : memref<f32>), if(%arg3 : i1)] {
  oacc.data [copyin(%a : memref<?x?xf32>, %s : memref<f32>), if(%c : i1)] {
    // CHECK-NEXT: oacc.parallel [num_gangs(%arg2, 2), vector_length(128)] {
    oacc.parallel [num_gangs(%n : index, 2), vector_length(128)] {
      // CHECK-NEXT: oacc.loop [gang(num: 4, static: *, dim: 2), collapse(force: 2), device_type(nvidia, radeon), tile(32, *)] {
      oacc.loop [gang(num: 4, static: *, dim: 2), collapse(force: 2), device_type(nvidia, radeon), tile(32, *)] {
      }
    }
  }
  // CHECK: oacc.serial {
  // CHECK: oacc.kernels {
  // CHECK: oacc.serial_loop [reduction(add: %arg1 : memref<f32>, %arg1 : memref<f32>)] {
  // CHECK: oacc.kernels_loop {
  oacc.serial {}
  oacc.kernels [] {}
  oacc.serial_loop [reduction(add: %s : memref<f32>, %s : memref<f32>)] {}
  oacc.kernels_loop {}
  // CHECK: = oacc.parallel_loop [gang] -> f32 {
  // CHECK-NEXT: oacc.yield %arg4 : f32
  %r = oacc.parallel_loop [gang] -> f32 {
    oacc.yield %x : f32
  }
  // CHECK: = oacc.serial -> (f32, index) {
  %pair:2 = oacc.serial -> f32, index {
    oacc.yield %x, %n : f32, index
  }
  return %r : f32
}
