// Conditional sums, multiply-adds and maxima spelt as comparisons get lanes too. The numbers are
// small and whole, so any order gives the same sum; one is a NaN, which no comparison picks.
// RUN: same-as-plain %s
// RUN: pragmata explain %s --cpu x86-64-v3 | FileCheck %s
// DEVICE: same-on-device %s %d

// CHECK-COUNT-2: vector: vectorized with
func.func @in_memory(%a: memref<1001xf32>, %sum: memref<f32>, %largest: memref<f32>) {
  %zero = arith.constant 0.0 : f32
  oacc.parallel_loop [gang, vector, reduction(add: %sum : memref<f32>), reduction(max: %largest : memref<f32>)] {
    affine.for %i = 0 to 1001 {
      %x = affine.load %a[%i] : memref<1001xf32>
      %is_positive = arith.cmpf ogt, %x, %zero : f32
      scf.if %is_positive {
        %old = affine.load %sum[] : memref<f32>
        %new = arith.addf %old, %x : f32
        affine.store %new, %sum[] : memref<f32>
      }
      %so_far = affine.load %largest[] : memref<f32>
      %is_larger = arith.cmpf ogt, %x, %so_far : f32
      scf.if %is_larger {
        affine.store %x, %largest[] : memref<f32>
      }
    }
  }
  return
}

func.func @carried(%a: memref<1001xf32>, %start: f32) -> (f32, f32) {
  %both:2 = oacc.parallel_loop [gang, vector] -> (f32, f32) {
    %r:2 = affine.for %i = 0 to 1001 iter_args(%squares = %start, %least = %start) -> (f32, f32) {
      %x = affine.load %a[%i] : memref<1001xf32>
      %is_number = arith.cmpf ord, %x, %x : f32
      %more = math.fma %x, %x, %squares : f32
      %0 = arith.select %is_number, %more, %squares : f32
      %is_less = arith.cmpf olt, %x, %least : f32
      %1 = arith.select %is_less, %x, %least : f32
      affine.yield %0, %1 : f32, f32
    }
    oacc.yield %r#0, %r#1 : f32, f32
  }
  return %both#0, %both#1 : f32, f32
}

func.func @main() {
  %start = arith.constant 3.0 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %a = memref.alloc() : memref<1001xf32>
  affine.for %i = 0 to 1001 {
    %k = affine.apply affine_map<(i) -> ((i * 37) mod 41 - 20)>(%i)
    %integer = arith.index_cast %k : index to i32
    %x = arith.sitofp %integer : i32 to f32
    affine.store %x, %a[%i] : memref<1001xf32>
  }
  affine.store %nan, %a[500] : memref<1001xf32>
  %sum = memref.alloca() : memref<f32>
  %largest = memref.alloca() : memref<f32>
  memref.store %start, %sum[] : memref<f32>
  memref.store %start, %largest[] : memref<f32>
  func.call @in_memory(%a, %sum, %largest) : (memref<1001xf32>, memref<f32>, memref<f32>) -> ()
  %0 = memref.load %sum[] : memref<f32>
  %1 = memref.load %largest[] : memref<f32>
  %2, %3 = func.call @carried(%a, %start) : (memref<1001xf32>, f32) -> (f32, f32)
  %all = vector.from_elements %0, %1, %2, %3 : vector<4xf32>
  vector.print %all : vector<4xf32>
  return
}
