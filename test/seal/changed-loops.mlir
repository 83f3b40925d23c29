// A hint on a loop that a pass has unrolled or fused is refused. Hints on other loops stand.
// RUN: pragmata-opt %s --pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=2}))' \
// RUN:   | pragmata explain - | FileCheck %s --check-prefix=UNROLLED
// RUN: pragmata-opt %s --affine-loop-fusion | pragmata explain - | FileCheck %s --check-prefix=FUSED

// UNROLLED: applied: hint.loop [unroll(off)]
// UNROLLED: refused: hint.loop [interleave(1)]
// UNROLLED: an earlier pass changed its loop
func.func @nest(%a: memref<64x64xindex>) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      hint.loop %i [unroll(off)]
      hint.loop %j [interleave(1)]
      affine.store %i, %a[%i, %j] : memref<64x64xindex>
    }
  }
  return
}

// The promise on the second loop must not come to cover the first.
// FUSED: refused: hint.loop [ivdep]
// FUSED: an earlier pass changed its loop
func.func @two_loops(%b: memref<64xi32>, %c: memref<64xi32>, %at: memref<64xi32>) {
  %t = memref.alloc() : memref<64xi32>
  affine.for %i = 0 to 64 {
    %x = affine.load %at[%i] : memref<64xi32>
    affine.store %x, %t[%i] : memref<64xi32>
  }
  affine.for %i = 0 to 64 {
    hint.loop %i [ivdep]
    %x = affine.load %t[%i] : memref<64xi32>
    affine.store %x, %c[%i] : memref<64xi32>
  }
  return
}
