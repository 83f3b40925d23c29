// For a fixed number of gangs, a floating-point sum has the same bits on any number of threads.
// RUN: pragmata build %s --cpu native -o %t
// RUN: for threads in 1 2 2 2 3 7 7 7; do OMP_NUM_THREADS=$threads %t; done | uniq | wc -l | FileCheck %s
// DEVICE: for run in 1 2 3; do pragmata run %s --device %d; done | uniq | wc -l | FileCheck %s

// CHECK: {{^}}1{{$}}
func.func @main() {
  %one = arith.constant 1.0 : f32
  %in_memory = memref.alloca() : memref<f32>
  memref.store %one, %in_memory[] : memref<f32>
  %carried = oacc.parallel_loop [num_gangs(13), gang, vector, reduction(add: %in_memory : memref<f32>)] -> f32 {
    %sum = affine.for %i = 1 to 1000003 iter_args(%s = %one) -> f32 {
      %integer = arith.index_cast %i : index to i32
      %real = arith.sitofp %integer : i32 to f32
      %old = affine.load %in_memory[] : memref<f32>
      %new = arith.addf %old, %real : f32
      affine.store %new, %in_memory[] : memref<f32>
      %term = arith.divf %one, %real : f32
      %t = arith.addf %s, %term : f32
      affine.yield %t : f32
    }
    oacc.yield %sum : f32
  }
  %stored = memref.load %in_memory[] : memref<f32>
  %both = vector.from_elements %carried, %stored : vector<2xf32>
  %bits = arith.bitcast %both : vector<2xf32> to vector<2xi32>
  vector.print %bits : vector<2xi32>
  return
}
