// Gangs really run on threads of their own, and so do the workers of a single gang.
// RUN: OMP_NUM_THREADS=2 pragmata run %s | FileCheck %s

// CHECK: ( 0, 0, 1, 1 )
func.func private @omp_get_thread_num() -> i32

func.func @main() {
  %c0 = arith.constant 0 : index
  %who = memref.alloca() : memref<4xi32>
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to 4 {
      %thread = func.call @omp_get_thread_num() : () -> i32
      affine.store %thread, %who[%i] : memref<4xi32>
    }
  }
  %all = vector.load %who[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>

  // They finish before their gang goes on.
  // CHECK: ( 0, 0, 1, 1 )
  // CHECK: 2
  oacc.parallel [num_workers(4)] {
    %own = memref.alloca() : memref<4xi32>
    %zero = arith.constant 0 : i32
    %sum = oacc.loop [worker] -> i32 {
      %r = affine.for %i = 0 to 4 iter_args(%s = %zero) -> i32 {
        %thread = func.call @omp_get_thread_num() : () -> i32
        affine.store %thread, %own[%i] : memref<4xi32>
        %t = arith.addi %s, %thread : i32
        affine.yield %t : i32
      }
      oacc.yield %r : i32
    }
    %workers = vector.load %own[%c0] : memref<4xi32>, vector<4xi32>
    vector.print %workers : vector<4xi32>
    vector.print %sum : i32
  }
  return
}
