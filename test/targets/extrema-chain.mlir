// LLVM 22's SLP vectorizer can crash on a long chain of minima, so it is kept from those.
// RUN: pragmata build %s --cpu x86-64-v3 --emit llvm-ir -o - | FileCheck %s

// CHECK-LABEL: @least(
// CHECK-NOT: vector.reduce
func.func @least(%a: memref<48xf32>, %first: f32) -> f32 {
  %r = affine.for %i = 0 to 48 iter_args(%m = %first) -> f32 {
    hint.loop %i [unroll(full)]
    %x = affine.load %a[%i] : memref<48xf32>
    %next = arith.minimumf %m, %x : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// CHECK-LABEL: @least_integer(
// CHECK: vector.reduce.smin
func.func @least_integer(%a: memref<48xi32>, %first: i32) -> i32 {
  %r = affine.for %i = 0 to 48 iter_args(%m = %first) -> i32 {
    hint.loop %i [unroll(full)]
    %x = affine.load %a[%i] : memref<48xi32>
    %next = arith.minsi %m, %x : i32
    affine.yield %next : i32
  }
  return %r : i32
}
