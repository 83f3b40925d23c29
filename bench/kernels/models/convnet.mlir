// Two convolutions with rectifiers and pooling, and a dense layer, on a batch of images. It is in tosa.

func.func @kernel(%x: tensor<?x32x32x3xf32>, %w1: tensor<32x3x3x3xf32>, %b1: tensor<32xf32>,
                  %w2: tensor<64x3x3x32xf32>, %b2: tensor<64xf32>,
                  %w3: tensor<10x8x8x64xf32>, %b3: tensor<10xf32>) -> tensor<?x1x1x10xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>

  %c1 = tosa.conv2d %x, %w1, %b1, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<?x32x32x3xf32>, tensor<32x3x3x3xf32>, tensor<32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x32x32x32xf32>
  %r1 = tosa.clamp %c1 {min_val = 0.0 : f32, max_val = 0x7F800000 : f32}
      : (tensor<?x32x32x32xf32>) -> tensor<?x32x32x32xf32>
  %p1 = tosa.max_pool2d %r1 {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<?x32x32x32xf32>) -> tensor<?x16x16x32xf32>

  %c2 = tosa.conv2d %p1, %w2, %b2, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<?x16x16x32xf32>, tensor<64x3x3x32xf32>, tensor<64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x16x16x64xf32>
  %r2 = tosa.clamp %c2 {min_val = 0.0 : f32, max_val = 0x7F800000 : f32}
      : (tensor<?x16x16x64xf32>) -> tensor<?x16x16x64xf32>
  %p2 = tosa.max_pool2d %r2 {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}
      : (tensor<?x16x16x64xf32>) -> tensor<?x8x8x64xf32>

  %y = tosa.conv2d %p2, %w3, %b3, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<?x8x8x64xf32>, tensor<10x8x8x64xf32>, tensor<10xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x1x1x10xf32>
  return %y : tensor<?x1x1x10xf32>
}
