// What the report calls applied is there in the optimized code, on every kind of target.
// RUN: pragmata build %s --cpu x86-64-v3 --strict --emit llvm-ir -o - | FileCheck %s
// RUN: sed 's/hint.loop %ji .*//' %s > %t.mlir
// RUN: for target in spirv-vulkan spirv-opencl; do pragmata build %t.mlir --target $target --strict -o %t.spv; done
// RUN: pragmata build %t.mlir --target amdgcn-amd-amdhsa --cpu gfx90a --strict -o %t.s

// The block of c stays in four vectors throughout the loop over k, which reads b from its buffer.
// CHECK-LABEL: @product(
// CHECK: %[[BUFFER:.*]] = alloca {{.*}}align 64
// CHECK-COUNT-4: phi <8 x float>
// CHECK-NOT: store
// CHECK-COUNT-4: fadd <8 x float>
// CHECK-NOT: store
// CHECK: br i1
func.func @product(%c: memref<64x64xf32>, %a: memref<64x64xf32>, %b: memref<64x64xf32>) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      affine.for %k = 0 to 64 {
        %io, %ii = hint.split %i by 2
        %jo, %ji = hint.split %j by 16
        hint.order %jo, %io, %k, %ii, %ji
        hint.pack %b at %jo : memref<64x64xf32>
        hint.loop %ii [unroll(full)]
        hint.loop %ji [vectorize]
        %x = affine.load %a[%i, %k] : memref<64x64xf32>
        %y = affine.load %b[%k, %j] : memref<64x64xf32>
        %old = affine.load %c[%i, %j] : memref<64x64xf32>
        %term = arith.mulf %x, %y : f32
        %new = arith.addf %old, %term : f32
        affine.store %new, %c[%i, %j] : memref<64x64xf32>
      }
    }
  }
  return
}

// Three rows share one load of x, and their sums stay out of memory, though the arrays may overlap.
// CHECK-LABEL: @jammed(
// CHECK: phi <2 x double>
// CHECK-NOT: store
// CHECK: fadd <2 x double>
// CHECK-NOT: store
// CHECK: fadd double
// CHECK-NOT: store
// CHECK: br i1
func.func @jammed(%y: memref<30xf64>, %a: memref<30x?xf64>, %x: memref<?xf64>, %n: index) {
  affine.for %i = 0 to 30 {
    hint.loop %i [jam(3)]
    affine.for %j = 0 to %n {
      hint.loop %j [unroll(off)]
      %left = affine.load %a[%i, %j] : memref<30x?xf64>
      %right = affine.load %x[%j] : memref<?xf64>
      %old = affine.load %y[%i] : memref<30xf64>
      %term = arith.mulf %left, %right : f64
      %new = arith.addf %old, %term : f64
      affine.store %new, %y[%i] : memref<30xf64>
    }
  }
  return
}
