// Every kind of value crosses to a kernel and back, and vectors and complex numbers work there.
// RUN: same-as-plain %s
// VULKAN: same-on-device %s vulkan
// PoCL has no f16.
// OPENCL: sed 's/arith.extf/arith.truncf/; s/f16/f64/g' %s > %t.mlir && same-on-device %t.mlir opencl

func.func @mixed(%flag: i1, %byte: i8, %half: f16, %z: complex<f32>, %v: vector<2x2xi16>) attributes {no_inline} {
  %one, %two, %three = oacc.serial -> (f32, vector<2x2xi16>, i1) {
    %square = complex.mul %z, %z : complex<f32>
    %real = complex.re %square : complex<f32>
    %wide = arith.extf %half : f16 to f32
    %small = arith.sitofp %byte : i8 to f32
    %either = arith.select %flag, %wide, %real : f32
    %product = arith.mulf %either, %real : f32
    %sum = arith.addf %product, %small : f32
    %turned = vector.transpose %v, [1, 0] : vector<2x2xi16> to vector<2x2xi16>
    oacc.yield %sum, %turned, %flag : f32, vector<2x2xi16>, i1
  }
  vector.print %one : f32
  vector.print %two : vector<2x2xi16>
  vector.print %three : i1
  return
}

func.func @vectors(%a: memref<6x7xi32>, %out: memref<6x4xi32>) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %pad = arith.constant -1 : i32
  %offsets = arith.constant dense<[3, 0, 2, 1]> : vector<4xi32>
  oacc.parallel_loop {
    affine.for %i = 0 to 6 {
      %edge = vector.transfer_read %a[%i, %c5], %pad : memref<6x7xi32>, vector<4xi32>
      %mask = vector.create_mask %i : vector<4xi1>
      %some = vector.maskedload %a[%i, %c0], %mask, %edge : memref<6x7xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
      %far = vector.gather %a[%i, %c0] [%offsets], %mask, %edge : memref<6x7xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
      %both = vector.shuffle %some, %far [7, 0, 5, 2] : vector<4xi32>, vector<4xi32>
      %at = affine.apply affine_map<(i) -> (i mod 4)>(%i)
      %x = vector.extract %far[%at] : i32 from vector<4xi32>
      %all = vector.broadcast %x : i32 to vector<4xi32>
      %sum = arith.addi %both, %all : vector<4xi32>
      %last = vector.insert %x, %sum[%at] : i32 into vector<4xi32>
      vector.store %last, %out[%i, %c0] : memref<6x4xi32>, vector<4xi32>
    }
  }
  return
}

// A memref that is chosen, carried and transposed within a kernel, and atomics narrower than a word.
func.func @views(%a: memref<6x7xi32>, %b: memref<6x7xi32>, %bytes: memref<4xi8>) {
  %three = arith.constant 3 : i8
  oacc.parallel_loop {
    affine.for %i = 0 to 6 {
      %last:2 = affine.for %round = 0 to 3 iter_args(%from = %a, %to = %b) -> (memref<6x7xi32>, memref<6x7xi32>) {
        %turned = memref.transpose %from (i, j) -> (j, i) : memref<6x7xi32> to memref<7x6xi32, strided<[1, 7]>>
        %x = affine.load %turned[%round, %i] : memref<7x6xi32, strided<[1, 7]>>
        affine.store %x, %to[%i, %round + 1] : memref<6x7xi32>
        affine.yield %to, %from : memref<6x7xi32>, memref<6x7xi32>
      }
      %at = affine.apply affine_map<(i) -> (i mod 4)>(%i)
      memref.atomic_rmw addi %three, %bytes[%at] : (i8, memref<4xi8>) -> i8
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %true = arith.constant true
  %byte = arith.constant -3 : i8
  %half = arith.constant 1.5 : f16
  %z = complex.constant [3.0 : f32, 2.0 : f32] : complex<f32>
  %v = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi16>
  func.call @mixed(%true, %byte, %half, %z, %v) : (i1, i8, f16, complex<f32>, vector<2x2xi16>) -> ()

  %a = memref.alloc() : memref<6x7xi32>
  %b = memref.alloc() : memref<6x7xi32>
  %out = memref.alloc() : memref<6x4xi32>
  %bytes = memref.alloc() : memref<4xi8>
  linalg.fill ins(%byte : i8) outs(%bytes : memref<4xi8>)
  affine.for %i = 0 to 42 {
    %x = arith.index_cast %i : index to i32
    affine.store %x, %a[%i floordiv 7, %i mod 7] : memref<6x7xi32>
  }
  func.call @views(%a, %b, %bytes) : (memref<6x7xi32>, memref<6x7xi32>, memref<4xi8>) -> ()
  func.call @vectors(%a, %out) : (memref<6x7xi32>, memref<6x4xi32>) -> ()
  affine.for %i = 0 to 6 {
    %row = vector.load %out[%i, %c0] : memref<6x4xi32>, vector<4xi32>
    vector.print %row : vector<4xi32>
  }
  %all = vector.load %bytes[%c0] : memref<4xi8>, vector<4xi8>
  vector.print %all : vector<4xi8>
  return
}
