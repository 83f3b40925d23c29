// A complex sum has no more leave to be reordered than a real one.
// RUN: pragmata explain %s 2>/dev/null | FileCheck %s
// RUN: pragmata-opt %s --pragmata-to-llvm 2>/dev/null | FileCheck %s --check-prefix=IR --implicit-check-not=loop_vectorize
// IR: llvm.func @sums

!z = complex<f32>

func.func @sums(%a: memref<?x!z>, %total: memref<!z>, %n: index, %start: f32) -> f32 {
  affine.for %i = 0 to %n {
    // CHECK: :[[@LINE+1]]:5: refused
    hint.loop %i [vectorize]
    %s = memref.load %total[] : memref<!z>
    %x = affine.load %a[%i] : memref<?x!z>
    %t = complex.add %s, %x : !z
    memref.store %t, %total[] : memref<!z>
  }
  %parts:2 = affine.for %i = 0 to %n iter_args(%re = %start, %im = %start) -> (f32, f32) {
    // CHECK: :[[@LINE+1]]:5: refused
    hint.loop %i [vectorize]
    %s = complex.create %re, %im : !z
    %x = affine.load %a[%i] : memref<?x!z>
    %t = complex.add %s, %x : !z
    %new_re = complex.re %t : !z
    %new_im = complex.im %t : !z
    affine.yield %new_re, %new_im : f32, f32
  }
  return %parts#0 : f32
}
