// The types and shapes that the comparison with the C library leaves out.
// RUN: for level in 0 3; do pragmata run %s -O$level | FileCheck %s; done

func.func @small(%x: f64, %y: f32, %h: f16, %v: vector<2x2xf64>) attributes {no_inline} {
  // CHECK: 1e-20
  // CHECK: 1e-20
  %a = math.expm1 %x : f64
  %b = math.log1p %x : f64
  vector.print %a : f64
  vector.print %b : f64
  // CHECK: 1e-10
  // CHECK: 1e-10
  %c = math.expm1 %y : f32
  %d = math.log1p %y : f32
  vector.print %c : f32
  vector.print %d : f32
  // CHECK: 0.000244141
  %e = math.expm1 %h : f16
  %wide = arith.extf %e : f16 to f32
  vector.print %wide : f32
  // CHECK: ( ( 1e-20, -1e-30 ), ( -0, inf ) )
  %f = math.log1p %v : vector<2x2xf64>
  vector.print %f : vector<2x2xf64>
  // CHECK: ( ( 1, 1 ), ( 0, 0 ) )
  %normal = math.isnormal %v : vector<2x2xf64>
  vector.print %normal : vector<2x2xi1>

  // CHECK: 1e-20
  // CHECK: 2.15443e-07
  // CHECK: 1e-20
  %q = arith.extf %x : f64 to f128
  %g = math.expm1 %q : f128
  %root = math.cbrt %q : f128
  %sine = math.sin %q : f128
  %g64 = arith.truncf %g : f128 to f64
  %root64 = arith.truncf %root : f128 to f64
  %sine64 = arith.truncf %sine : f128 to f64
  vector.print %g64 : f64
  vector.print %root64 : f64
  vector.print %sine64 : f64

  // CHECK: 1e-20
  %zero = arith.constant 0.0 : f64
  %z = complex.create %x, %zero : complex<f64>
  %w = complex.expm1 %z : complex<f64>
  %re = complex.re %w : complex<f64>
  vector.print %re : f64
  return
}

func.func @powers(%x: vector<4xf32>, %n: vector<4xi64>, %two: f64, %k: i16) attributes {no_inline} {
  // CHECK: ( 3.29397, -8, -1, 1 )
  %p = math.fpowi %x, %n : vector<4xf32>, vector<4xi64>
  vector.print %p : vector<4xf32>
  // CHECK: 4.94066e-324
  %least = math.fpowi %two, %k : f64, i16
  vector.print %least : f64
  return
}

func.func @main() {
  %x = arith.constant 1.0e-20 : f64
  %y = arith.constant 1.0e-10 : f32
  %h = arith.constant 0.000244140625 : f16
  %v = arith.constant dense<[[1.0e-20, -1.0e-30], [-0.0, 0x7FF0000000000000]]> : vector<2x2xf64>
  call @small(%x, %y, %h, %v) : (f64, f32, f16, vector<2x2xf64>) -> ()
  %bases = arith.constant dense<[1.00000012, -2.0, -1.0, 0.0]> : vector<4xf32>
  %counts = arith.constant dense<[10000000, 3, 9007199254740993, 0]> : vector<4xi64>
  %two = arith.constant 2.0 : f64
  %k = arith.constant -1074 : i16
  call @powers(%bases, %counts, %two, %k) : (vector<4xf32>, vector<4xi64>, f64, i16) -> ()
  return
}
