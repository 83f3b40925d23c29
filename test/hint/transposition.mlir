// Loads across rows that are jammed form squares, which are turned over in registers. The sizes
// leave ragged tiles, squares and vectors.
// RUN: same-as-plain %s
// RUN: same-as-plain %s --features=-avx512f
// RUN: pragmata build %s --cpu x86-64-v3 --emit llvm-dialect -o - | FileCheck %s --implicit-check-not prefetch
// With AVX-512 a store fills a line, so those of later stores are prefetched.
// RUN: pragmata build %s --cpu x86-64-v4 --emit llvm-dialect -o - | grep llvm.intr.prefetch

// CHECK-LABEL: llvm.func @written
// CHECK: llvm.shufflevector {{.*}} [0, 1, 4, 5] : vector<4xf64>
func.func @written(%out: memref<?x?xf64>, %a: memref<?x?xf64>, %m: index, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %m {
    hint.loop %i [jam(8)]
    affine.for %j = 0 to %n {
      hint.loop %j [vectorize]
      %x = affine.load %a[%j, %i] : memref<?x?xf64>
      %y = affine.load %a[2 * %j + 1, %i + 3] : memref<?x?xf64>
      %z = arith.subf %x, %y : f64
      affine.store %z, %out[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// CHECK-LABEL: llvm.func @chosen
// CHECK: llvm.shufflevector {{.*}} [0, 1, 4, 5] : vector<4xf64>
func.func @chosen(%out: memref<?x?xf64>, %a: memref<?x?xf64>, %m: index, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %m {
    hint.loop %i [auto]
    affine.for %j = 0 to %n {
      %x = affine.load %a[%j, %i] : memref<?x?xf64>
      affine.store %x, %out[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

// CHECK-LABEL: llvm.func {{.*}}@tiled.gang
// CHECK: llvm.shufflevector {{.*}} [0, 1, 4, 5] : vector<4xf64>
func.func @tiled(%out: memref<?x?xf64>, %a: memref<?x?xf64>, %m: index, %n: index) attributes {no_inline} {
  oacc.parallel_loop [gang, tile(*, *)] {
    affine.for %i = 0 to %m {
      affine.for %j = 0 to %n {
        %x = affine.load %a[%j, %i] : memref<?x?xf64>
        %y = affine.load %out[%i, %j] : memref<?x?xf64>
        %z = arith.addf %x, %y : f64
        affine.store %z, %out[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return
}

func.func @digest(%a: memref<?x?xf64>) {
  %zero = arith.constant 0.0 : f64
  %decay = arith.constant 0.9999 : f64
  %sum = affine.for %k = 0 to 10000 iter_args(%old = %zero) -> f64 {
    %x = affine.load %a[%k floordiv 100, %k mod 100] : memref<?x?xf64>
    %kept = arith.mulf %old, %decay : f64
    %new = arith.addf %kept, %x : f64
    affine.yield %new : f64
  }
  %bits = arith.bitcast %sum : f64 to i64
  vector.print %bits : i64
  return
}

func.func @main() {
  %size = arith.constant 100 : index
  %m = arith.constant 75 : index
  %n = arith.constant 45 : index
  %a = memref.alloc(%size, %size) : memref<?x?xf64>
  %out = memref.alloc(%size, %size) : memref<?x?xf64>
  affine.for %k = 0 to 10000 {
    %square = arith.muli %k, %k : index
    %whole = arith.index_cast %square : index to i32
    %x = arith.sitofp %whole : i32 to f64
    affine.store %x, %a[%k floordiv 100, %k mod 100] : memref<?x?xf64>
    affine.store %x, %out[%k floordiv 100, %k mod 100] : memref<?x?xf64>
  }
  func.call @written(%out, %a, %m, %n) : (memref<?x?xf64>, memref<?x?xf64>, index, index) -> ()
  func.call @digest(%out) : (memref<?x?xf64>) -> ()
  func.call @tiled(%out, %a, %m, %n) : (memref<?x?xf64>, memref<?x?xf64>, index, index) -> ()
  func.call @digest(%out) : (memref<?x?xf64>) -> ()
  func.call @chosen(%out, %a, %n, %m) : (memref<?x?xf64>, memref<?x?xf64>, index, index) -> ()
  func.call @digest(%out) : (memref<?x?xf64>) -> ()
  // In place, each load may see an earlier store.
  func.call @written(%a, %a, %m, %n) : (memref<?x?xf64>, memref<?x?xf64>, index, index) -> ()
  func.call @chosen(%a, %a, %m, %n) : (memref<?x?xf64>, memref<?x?xf64>, index, index) -> ()
  func.call @digest(%a) : (memref<?x?xf64>) -> ()
  return
}
