// An access or a question has its row even where its code is deleted.
// RUN: pragmata explain %s --cpu haswell --format json | grep -E '"(directive|status|detail)"' | FileCheck %s

func.func @unused(%a: memref<8xi32>, %i: index) {
  // CHECK:      cache.load
  // CHECK-NEXT: refused
  // CHECK-NEXT: removed the code
  %v = cache.load %a[%i] [level(0, uncached)] : memref<8xi32>
  // CHECK-NEXT: feature.supports
  // CHECK-NEXT: refused
  // CHECK-NEXT: removed the code
  %p = feature.supports "avx2"
  return
}

func.func @never_taken(%a: memref<8xi32>, %i: index, %v: i32) {
  // CHECK-NEXT: avx2
  // CHECK-NEXT: applied
  // CHECK-NEXT: "true for this target"
  %wide = feature.supports "avx2"
  // CHECK-NEXT: sse4a
  // CHECK-NEXT: adjusted
  // CHECK-NEXT: never takes its branch
  %streams = feature.supports "sse4a"
  // CHECK-NEXT: avx512f
  // CHECK-NEXT: applied
  // CHECK-NEXT: "tested at run time"
  %wider = feature.supports "avx512f"
  feature.if %wide {
  } else {
    feature.if %streams {
      // CHECK-NEXT: cache.store
      // CHECK-NEXT: adjusted
      // CHECK-NEXT: never takes its branch
      cache.store %v, %a[%i] [level(0, streaming)] : memref<8xi32>
    }
    feature.if %wider {
      memref.store %v, %a[%i] : memref<8xi32>
    }
  }
  feature.if %wider {
    memref.store %v, %a[%i] : memref<8xi32>
  }
  return
}
// CHECK-NOT: directive
