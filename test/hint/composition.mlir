// Lists compose in written order, all the way to the optimized code.
// RUN: pragmata build %s --cpu x86-64-v3 --strict -o - --emit llvm-ir | FileCheck %s
// RUN: pragmata build %s -O0 -o - --emit llvm-ir | FileCheck %s --check-prefix=SHAPE

// CHECK-LABEL: @then_unroll
// CHECK-COUNT-3: mul <4 x i32>
// CHECK-NOT: mul <
// CHECK: br i1
// CHECK-NOT: mul <
func.func @then_unroll(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to 1200 {
    hint.loop %i [vectorize(width: 4), interleave(1), unroll(3)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @then_interleave
// CHECK-COUNT-4: mul <2 x i32>
// CHECK-NOT: mul <
func.func @then_interleave(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to 1200 {
    hint.loop %i [vectorize(width: 2), interleave(4), unroll(off)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @then_unroll_fully
// CHECK-COUNT-40: mul <8 x i32>
// CHECK-NOT: br i1
func.func @then_unroll_fully(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to 320 {
    hint.loop %i [vectorize(width: 8), interleave(1), unroll(full)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// LLVM would unroll so short a loop away before it read the hint.
// CHECK-LABEL: @short
// CHECK-COUNT-4: mul <2 x i32>
func.func @short(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to 8 {
    hint.loop %i [vectorize(width: 2), interleave(1)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @scalar
// CHECK-NOT: x i32>
// CHECK: ret void
func.func @scalar(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [vectorize(off)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// The properties of a follow-up come straight after its name, where LLVM looks for them.
// SHAPE: !{!"llvm.loop.vectorize.followup_all", ![[DONE:[0-9]+]], !{{.*}}}
// SHAPE: ![[DONE]] = !{!"llvm.loop.isvectorized"
