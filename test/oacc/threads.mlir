// Gangs really run on threads of their own.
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
  return
}
