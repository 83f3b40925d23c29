// Every hint prints as written, and survives generic text and bytecode.
// RUN: pragmata-opt %s | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --mlir-print-op-generic | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --emit-bytecode | pragmata-opt | FileCheck %s

func.func @hints(%n: index, %m: i32, %b: memref<?x?xf32>) {
  scf.for %i = %n to %n step %n {
    scf.for %j = %m to %m step %m : i32 {
      // CHECK: hint.loop %[[I:arg[0-9]]] [vectorize(width: 8, scalable, predicate), interleave(2), unroll(4)]
      hint.loop %i [vectorize(width: 8, scalable, predicate), interleave(2), unroll(4)]
      // CHECK-NEXT: hint.loop %[[J:.*]] : i32 [unroll(full), jam(off), licm(off)]
      hint.loop %j : i32 [unroll(full), jam(off), licm(off)]
      // CHECK-NEXT: hint.loop [distribute, pipeline(interval: 3), ivdep, simd, auto]
      hint.loop [distribute, pipeline(interval: 3), ivdep, simd, auto]
      // CHECK-NEXT: hint.loop %[[I]]{{$}}
      hint.loop %i []
      // CHECK-NEXT: hint.loop []
      hint.loop []
      // CHECK-NEXT: %[[IO:.*]], %[[II:.*]] = hint.split %[[I]] by 8
      %io, %ii = hint.split %i by 8
      // CHECK-NEXT: hint.order %[[IO]], %[[J]] : i32, %[[II]]
      hint.order %io, %j : i32, %ii
      // CHECK-NEXT: hint.pack %arg2 at %[[IO]] : memref<?x?xf32>
      hint.pack %b at %io : memref<?x?xf32>
    }
  }
  return
}
