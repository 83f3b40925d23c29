// The shapes of layers that need a schedule of their own.
// RUN: same-as-plain %s --auto
// RUN: pragmata explain %s --auto --target x86_64-linux-gnu --cpu znver3 | FileCheck %s

// Each product of the batch has a private result, and is still blocked.
// CHECK: linalg.fill
// CHECK: hint.pack %{{.*}} : memref<8x20x24xi32>
func.func @batch(%a: tensor<8x12x20xi32>, %b: tensor<8x20x24xi32>) -> tensor<8x24x12xi32> attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %e = tensor.empty() : tensor<8x12x24xi32>
  %z = linalg.fill ins(%zero : i32) outs(%e : tensor<8x12x24xi32>) -> tensor<8x12x24xi32>
  %p = linalg.batch_matmul ins(%a, %b : tensor<8x12x20xi32>, tensor<8x20x24xi32>) outs(%z : tensor<8x12x24xi32>) -> tensor<8x12x24xi32>
  %f = tensor.empty() : tensor<8x24x12xi32>
  %t = linalg.transpose ins(%p : tensor<8x12x24xi32>) outs(%f : tensor<8x24x12xi32>) permutation = [0, 2, 1]
  return %t : tensor<8x24x12xi32>
}

// With few pixels, gangs take filters, and all rows of the image share a pack.
// CHECK: %late = linalg.conv_2d_nhwc_hwcf
// CHECK: each gang takes a slice
// CHECK: hint.order %[[COLUMNS:d2_[0-9]+]].o, %d0_
// CHECK-NEXT: hint.pack %{{.*}} at %[[COLUMNS]].o
func.func @late(%x: tensor<1x9x9x4xi32>, %w: tensor<3x3x4x72xi32>, %y: tensor<1x7x7x72xi32>) -> tensor<1x7x7x72xi32> attributes {no_inline} {
  %late = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x9x9x4xi32>, tensor<3x3x4x72xi32>) outs(%y : tensor<1x7x7x72xi32>) -> tensor<1x7x7x72xi32>
  return %late : tensor<1x7x7x72xi32>
}

// With more pixels than filters, they take rows.
// CHECK: %early = linalg.conv_2d_nhwc_hwcf
// CHECK-NOT: slice
// CHECK: hint.order %d2_{{[0-9]+}}.o, %d0_
func.func @early(%x: tensor<1x11x11x4xi32>, %w: tensor<3x3x4x72xi32>, %y: tensor<1x9x9x72xi32>) -> tensor<1x9x9x72xi32> attributes {no_inline} {
  %early = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x11x11x4xi32>, tensor<3x3x4x72xi32>) outs(%y : tensor<1x9x9x72xi32>) -> tensor<1x9x9x72xi32>
  return %early : tensor<1x9x9x72xi32>
}

// The lanes take every second element of a row.
// CHECK: %pooled = linalg.pooling_nchw_max
// CHECK: hint.loop %d2_{{[0-9]+}}.i [vectorize]
func.func @pool(%x: tensor<1x3x11x43xi32>, %y: tensor<1x3x5x21xi32>) -> tensor<1x3x5x21xi32> attributes {no_inline} {
  %window = tensor.empty() : tensor<3x3xi32>
  %pooled = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>} ins(%x, %window : tensor<1x3x11x43xi32>, tensor<3x3xi32>) outs(%y : tensor<1x3x5x21xi32>) -> tensor<1x3x5x21xi32>
  return %pooled : tensor<1x3x5x21xi32>
}

// These are called with few rows and few columns, on both sides of each test of their sizes.
func.func @products(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %t: tensor<?x?xi32>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> attributes {no_inline} {
  %p = linalg.matmul ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  %q = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %t : tensor<?x?xi32>, tensor<?x?xi32>) outs(%p : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %q : tensor<?x?xi32>
}

func.func private @numbers(%count: index) -> tensor<?xi32> {
  %all = tensor.generate %count {
  ^bb0(%i: index):
    %n = affine.apply affine_map<(i) -> (i * 37 mod 101 - 50)>(%i)
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : tensor<?xi32>
  return %all : tensor<?xi32>
}

func.func private @matrix(%m: index, %n: index) -> tensor<?x?xi32> {
  %rows = tensor.generate %m, %n {
  ^bb0(%i: index, %j: index):
    %cell = affine.apply affine_map<(i, j) -> ((i * 53 + j * 37) mod 101 - 50)>(%i, %j)
    %x = arith.index_cast %cell : index to i32
    tensor.yield %x : i32
  } : tensor<?x?xi32>
  return %rows : tensor<?x?xi32>
}

// Where it is inlined into a loop, its count is no affine symbol.
func.func private @show(%all: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %prime = arith.constant 31 : i32
  %count = tensor.dim %all, %c0 : tensor<?xi32>
  %hash = affine.for %i = 0 to %count iter_args(%old = %zero) -> i32 {
    %x = tensor.extract %all[%i] : tensor<?xi32>
    %scaled = arith.muli %old, %prime : i32
    %new = arith.addi %scaled, %x : i32
    affine.yield %new : i32
  }
  vector.print %hash : i32
  return
}

func.func @main() {
  %count = arith.constant 6000 : index
  %all = call @numbers(%count) : (index) -> tensor<?xi32>

  %batch_flat0 = tensor.extract_slice %all[0] [1920] [1] : tensor<?xi32> to tensor<1920xi32>
  %batch0 = tensor.expand_shape %batch_flat0 [[0, 1, 2]] output_shape [8, 12, 20] : tensor<1920xi32> into tensor<8x12x20xi32>
  %batch_flat1 = tensor.extract_slice %all[1] [3840] [1] : tensor<?xi32> to tensor<3840xi32>
  %batch1 = tensor.expand_shape %batch_flat1 [[0, 1, 2]] output_shape [8, 20, 24] : tensor<3840xi32> into tensor<8x20x24xi32>
  %batch = call @batch(%batch0, %batch1) : (tensor<8x12x20xi32>, tensor<8x20x24xi32>) -> tensor<8x24x12xi32>
  %batch_flat = tensor.collapse_shape %batch [[0, 1, 2]] : tensor<8x24x12xi32> into tensor<2304xi32>
  %batch_all = tensor.cast %batch_flat : tensor<2304xi32> to tensor<?xi32>
  call @show(%batch_all) : (tensor<?xi32>) -> ()

  %late_flat0 = tensor.extract_slice %all[0] [324] [1] : tensor<?xi32> to tensor<324xi32>
  %late0 = tensor.expand_shape %late_flat0 [[0, 1, 2, 3]] output_shape [1, 9, 9, 4] : tensor<324xi32> into tensor<1x9x9x4xi32>
  %late_flat1 = tensor.extract_slice %all[1] [2592] [1] : tensor<?xi32> to tensor<2592xi32>
  %late1 = tensor.expand_shape %late_flat1 [[0, 1, 2, 3]] output_shape [3, 3, 4, 72] : tensor<2592xi32> into tensor<3x3x4x72xi32>
  %late_flat2 = tensor.extract_slice %all[2] [3528] [1] : tensor<?xi32> to tensor<3528xi32>
  %late2 = tensor.expand_shape %late_flat2 [[0, 1, 2, 3]] output_shape [1, 7, 7, 72] : tensor<3528xi32> into tensor<1x7x7x72xi32>
  %late = call @late(%late0, %late1, %late2) : (tensor<1x9x9x4xi32>, tensor<3x3x4x72xi32>, tensor<1x7x7x72xi32>) -> tensor<1x7x7x72xi32>
  %late_flat = tensor.collapse_shape %late [[0, 1, 2, 3]] : tensor<1x7x7x72xi32> into tensor<3528xi32>
  %late_all = tensor.cast %late_flat : tensor<3528xi32> to tensor<?xi32>
  call @show(%late_all) : (tensor<?xi32>) -> ()

  %early_flat0 = tensor.extract_slice %all[0] [484] [1] : tensor<?xi32> to tensor<484xi32>
  %early0 = tensor.expand_shape %early_flat0 [[0, 1, 2, 3]] output_shape [1, 11, 11, 4] : tensor<484xi32> into tensor<1x11x11x4xi32>
  %early_flat1 = tensor.extract_slice %all[1] [2592] [1] : tensor<?xi32> to tensor<2592xi32>
  %early1 = tensor.expand_shape %early_flat1 [[0, 1, 2, 3]] output_shape [3, 3, 4, 72] : tensor<2592xi32> into tensor<3x3x4x72xi32>
  %early_flat2 = tensor.extract_slice %all[2] [5832] [1] : tensor<?xi32> to tensor<5832xi32>
  %early2 = tensor.expand_shape %early_flat2 [[0, 1, 2, 3]] output_shape [1, 9, 9, 72] : tensor<5832xi32> into tensor<1x9x9x72xi32>
  %early = call @early(%early0, %early1, %early2) : (tensor<1x11x11x4xi32>, tensor<3x3x4x72xi32>, tensor<1x9x9x72xi32>) -> tensor<1x9x9x72xi32>
  %early_flat = tensor.collapse_shape %early [[0, 1, 2, 3]] : tensor<1x9x9x72xi32> into tensor<5832xi32>
  %early_all = tensor.cast %early_flat : tensor<5832xi32> to tensor<?xi32>
  call @show(%early_all) : (tensor<?xi32>) -> ()

  %pool_flat0 = tensor.extract_slice %all[0] [1419] [1] : tensor<?xi32> to tensor<1419xi32>
  %pool0 = tensor.expand_shape %pool_flat0 [[0, 1, 2, 3]] output_shape [1, 3, 11, 43] : tensor<1419xi32> into tensor<1x3x11x43xi32>
  %pool_flat1 = tensor.extract_slice %all[1] [315] [1] : tensor<?xi32> to tensor<315xi32>
  %pool1 = tensor.expand_shape %pool_flat1 [[0, 1, 2, 3]] output_shape [1, 3, 5, 21] : tensor<315xi32> into tensor<1x3x5x21xi32>
  %pool = call @pool(%pool0, %pool1) : (tensor<1x3x11x43xi32>, tensor<1x3x5x21xi32>) -> tensor<1x3x5x21xi32>
  %pool_flat = tensor.collapse_shape %pool [[0, 1, 2, 3]] : tensor<1x3x5x21xi32> into tensor<315xi32>
  %pool_all = tensor.cast %pool_flat : tensor<315xi32> to tensor<?xi32>
  call @show(%pool_all) : (tensor<?xi32>) -> ()

  affine.for %m = 1 to 14 {
    affine.for %n = 1 to 40 step 3 {
      affine.for %k = 21 to 42 step 20 {
        %a = func.call @matrix(%m, %k) : (index, index) -> tensor<?x?xi32>
        %b = func.call @matrix(%k, %n) : (index, index) -> tensor<?x?xi32>
        %t = func.call @matrix(%n, %k) : (index, index) -> tensor<?x?xi32>
        %c = func.call @matrix(%m, %n) : (index, index) -> tensor<?x?xi32>
        %r = func.call @products(%a, %b, %t, %c) : (tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
        %flat = tensor.collapse_shape %r [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
        func.call @show(%flat) : (tensor<?xi32>) -> ()
      }
    }
  }
  return
}
