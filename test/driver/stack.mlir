// A variable of a loop's body ends with its iteration, even if a function without a body has seen it.
// RUN: ulimit -s 8192 && for level in 0 3; do pragmata run %s -O$level | FileCheck %s; done
// CHECK: 1000000

func.func private @rtclock(memref<?xi64>) -> f64

func.func @main() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %length = arith.constant 100 : index
  %count = affine.for %i = 0 to 1000000 iter_args(%so_far = %zero) -> i64 {
    %fixed = memref.alloca() : memref<100xi64>
    %sized = memref.alloca(%length) : memref<?xi64>
    %view = memref.cast %fixed : memref<100xi64> to memref<?xi64>
    affine.store %one, %fixed[99] : memref<100xi64>
    func.call @rtclock(%view) : (memref<?xi64>) -> f64
    func.call @rtclock(%sized) : (memref<?xi64>) -> f64
    %x = affine.load %fixed[99] : memref<100xi64>
    %next = arith.addi %so_far, %x : i64
    affine.yield %next : i64
  }
  vector.print %count : i64
  return
}
