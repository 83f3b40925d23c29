// A softmax on buffers, which may be one.
// RUN: pragmata run %s | FileCheck %s
// RUN: pragmata run %s --auto --fast-math | FileCheck %s

memref.global "private" @scores : memref<2x2xf32> = dense<[[0.0, 1.0], [3.0, 3.0]]>

func.func private @softmax(%a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  linalg.softmax dimension(1) ins(%a : memref<2x2xf32>) outs(%b : memref<2x2xf32>)
  return
}

func.func @main() {
  %a = memref.get_global @scores : memref<2x2xf32>
  call @softmax(%a, %a) : (memref<2x2xf32>, memref<2x2xf32>) -> ()
  // CHECK: 0.26894
  // CHECK-NEXT: 0.73105
  // CHECK-NEXT: 0.5
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %x = affine.load %a[%i, %j] : memref<2x2xf32>
      vector.print %x : f32
    }
  }
  return
}
