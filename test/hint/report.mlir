// What the report says of each kind of outcome.
// RUN: pragmata explain %s --cpu x86-64-v3 | FileCheck %s
// RUN: pragmata build %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WARN
// RUN: exits 1 pragmata build %s --strict -o %t.strict.o 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: test ! -e %t.strict.o
// RUN: exits 1 pragmata explain %s --strict
// RUN: pragmata explain %s -O0 | FileCheck %s --check-prefix=NONE
// RUN: pragmata explain %s --format json | FileCheck %s --check-prefix=JSON
// RUN: test $(pragmata explain %s --format json | grep -c '"directive"') = $(grep -c '^ .*hint\.' %s)

// WARN: warning: 'vectorize' is refused: no loop is left after 'unroll(full)'; write it before that [directive-refused]
// WARN-NEXT: hint.loop %i [unroll(full), vectorize]
// STRICT: error: 'vectorize' is refused
// NONE: refused: hint.loop [unroll(4)]
// NONE: -O0 transforms no loop
// JSON:      "file": "{{.*}}report.mlir",
// JSON-NEXT: "line": 27,
// JSON-NEXT: "column": 5,
// JSON-NEXT: "directive": "hint.loop [unroll(4)]",
// JSON-NEXT: "status": "applied",
// JSON-NEXT: "detail": "unroll(4): unrolled by 4"

// CHECK: applied: hint.loop [unroll(4)]
// CHECK: = {{.*}}unroll(4): unrolled by 4
func.func @kept(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [unroll(4)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: applied: hint.loop [unroll(4), vectorize]
// CHECK: = {{.*}}unroll(4): unrolled by 4; vectorize: vectorized with
func.func @unrolled_first(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [unroll(4), vectorize]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: applied: hint.loop [vectorize, unroll(4)]
// CHECK: = {{.*}}vectorize: vectorized with 8 lanes
func.func @vectorized_first(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [vectorize, unroll(4)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [unroll(full), vectorize]
// CHECK: = {{.*}}no loop is left after 'unroll(full)'
func.func @nothing_left(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to 16 {
    hint.loop %i [unroll(full), vectorize]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [unroll(full)]
// CHECK: = {{.*}}the trip count is not a constant
func.func @unknown_trips(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [unroll(full)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [unroll(full)]
// CHECK: = {{.*}}above the limit of 4096
func.func @too_many_trips(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to 1000000000 {
    hint.loop %i [unroll(full)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [unroll(100000)]
// CHECK: = {{.*}}a body is copied at most 1024 times
func.func @too_many_copies(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [unroll(100000)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: adjusted: hint.loop [vectorize(width: 3)]
// CHECK: = {{.*}}vectorized with 8 lanes
func.func @odd_width(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [vectorize(width: 3)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: adjusted: hint.loop [vectorize(width: 4, scalable)]
// CHECK: = {{.*}}vectorized with {{[0-9]+}} lanes
func.func @not_scalable(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [vectorize(width: 4, scalable)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [jam(2)]
// CHECK: = {{.*}}the loop has no inner loop
func.func @no_inner_loop(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [jam(2)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [pipeline(interval: 2)]
// CHECK: = {{.*}}LLVM runs no software pipeliner
func.func @no_pipeliner(%a: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [pipeline(interval: 2)]
    %x = affine.load %a[%i] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<?xi32>
  }
  return
}

// CHECK: refused: hint.loop [vectorize]
// CHECK: LLVM says: unsafe dependent memory operations
func.func @dependent(%a: memref<?xi32>, %n: index) {
  affine.for %i = 2 to %n {
    hint.loop %i [vectorize]
    %x = affine.load %a[%i - 1] : memref<?xi32>
    %y = affine.load %a[%i] : memref<?xi32>
    %z = arith.muli %x, %y : i32
    affine.store %z, %a[%i] : memref<?xi32>
    affine.store %x, %a[%i - 2] : memref<?xi32>
  }
  return
}
