// Atomics that upstream cannot lower, under contention.
// RUN: pragmata build %s -o %t && for threads in 1 2 7; do OMP_NUM_THREADS=$threads %t | FileCheck %s; done
// DEVICE: same-on-device %s %d

// CHECK: ( 0, 200000, -1, 99999 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %two = arith.constant 2.0 : f64
  %minus = arith.constant -1.0 : f64
  %start = arith.constant dense<[0.0, 0.0, -1.0, 0.0]> : vector<4xf64>
  %cells = memref.alloc() : memref<4xf64>
  vector.store %start, %cells[%c0] : memref<4xf64>, vector<4xf64>
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 100000 {
      %integer = arith.index_cast %i : index to i32
      %real = arith.sitofp %integer : i32 to f64
      memref.generic_atomic_rmw %cells[%c1] : memref<4xf64> {
      ^bb0(%old: f64):
        %new = arith.addf %old, %two : f64
        memref.atomic_yield %new : f64
      }
      memref.atomic_rmw mulf %minus, %cells[%c2] : (f64, memref<4xf64>) -> f64
      memref.atomic_rmw maximumf %real, %cells[%c3] : (f64, memref<4xf64>) -> f64
    }
  }
  %all = vector.load %cells[%c0] : memref<4xf64>, vector<4xf64>
  vector.print %all : vector<4xf64>
  return
}
