// The angle of a zero that is known early, and the small parts of a complex sine.
// RUN: for level in 0 3; do pragmata run %s -O$level | xargs | FileCheck %s; done
// CHECK: 0 3.14159 -3.14159 0.785398 0 0 1e-08 -8.41471e-09

func.func @main() {
  %zero = arith.constant 0.0 : f64
  %minus = arith.constant -0.0 : f64
  %one = arith.constant 1.0 : f64
  %a = math.atan2 %zero, %zero : f64
  %b = math.atan2 %zero, %minus : f64
  %c = math.atan2 %minus, %minus : f64
  %d = math.atan2 %one, %one : f64
  %origin = complex.create %zero, %zero : complex<f64>
  %e = complex.angle %origin : complex<f64>
  %log = complex.log %origin : complex<f64>
  %f = complex.im %log : complex<f64>
  %small = complex.constant [0.0 : f32, 1.0e-8 : f32] : complex<f32>
  %near = complex.constant [1.0 : f32, 1.0e-8 : f32] : complex<f32>
  %sin = complex.sin %small : complex<f32>
  %cos = complex.cos %near : complex<f32>
  %g = complex.im %sin : complex<f32>
  %h = complex.im %cos : complex<f32>
  vector.print %a : f64
  vector.print %b : f64
  vector.print %c : f64
  vector.print %d : f64
  vector.print %e : f64
  vector.print %f : f64
  vector.print %g : f32
  vector.print %h : f32
  return
}
