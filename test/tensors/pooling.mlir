// An elementwise producer joins a pooling, unless the windows overlap.
// RUN: same-as-plain %s --auto
// RUN: pragmata-opt %s --pragmata-bufferize | FileCheck %s

!image = tensor<2x12x12x20xf32>
!small = tensor<2x4x4x20xf32>

// CHECK-LABEL: func.func private @apart
// CHECK: math.absf
// CHECK-NEXT: arith.maximumf
func.func private @apart(%a: !image) -> !small attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %x = math.absf %a : !image
  %e = tensor.empty() : !small
  %z = linalg.fill ins(%zero : f32) outs(%e : !small) -> !small
  %window = tensor.empty() : tensor<3x3xf32>
  %y = linalg.pooling_nhwc_max {strides = dense<3> : tensor<2xi64>} ins(%x, %window : !image, tensor<3x3xf32>) outs(%z : !small) -> !small
  return %y : !small
}

// CHECK-LABEL: func.func private @overlapping
// CHECK: math.absf
// CHECK-NEXT: linalg.yield
func.func private @overlapping(%a: !image) -> !small attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %x = math.absf %a : !image
  %e = tensor.empty() : !small
  %z = linalg.fill ins(%zero : f32) outs(%e : !small) -> !small
  %window = tensor.empty() : tensor<3x3xf32>
  %y = linalg.pooling_nhwc_max {strides = dense<[3, 2]> : tensor<2xi64>} ins(%x, %window : !image, tensor<3x3xf32>) outs(%z : !small) -> !small
  return %y : !small
}

// CHECK-LABEL: func.func private @show
func.func private @show(%t: !small) attributes {no_inline} {
  affine.for %i = 0 to 640 step 7 {
    %at:4 = affine.delinearize_index %i into (2, 4, 4, 20) : index, index, index, index
    %x = tensor.extract %t[%at#0, %at#1, %at#2, %at#3] : !small
    vector.print %x : f32
  }
  return
}

func.func @main() {
  %a = tensor.generate {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    %k = affine.apply affine_map<(n, i, j, c) -> ((n * 11 + i * 37 + j * 53 + c * 5) mod 101 - 50)>(%n, %i, %j, %c)
    %m = arith.index_cast %k : index to i32
    %x = arith.sitofp %m : i32 to f32
    tensor.yield %x : f32
  } : !image
  %0 = call @apart(%a) : (!image) -> !small
  %1 = call @overlapping(%a) : (!image) -> !small
  call @show(%0) : (!small) -> ()
  call @show(%1) : (!small) -> ()
  return
}
