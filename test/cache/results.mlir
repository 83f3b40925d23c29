// No policy changes a result, in host code, in a kernel or in a private array.
// RUN: pragmata run %s 2>/dev/null | FileCheck %s
// DEVICE: same-on-device %s %d

func.func private @double(%a: memref<8xi32>, %i: index) {
  %x = memref.load %a[%i] : memref<8xi32>
  %y = arith.addi %x, %x : i32
  memref.store %y, %a[%i] : memref<8xi32>
  return
}

memref.global constant @table : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>

// A signed and an unsigned extremum differ where the signs do. Each update returns what was there before.
func.func private @extrema() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %starts = arith.constant dense<5> : vector<4xi32>
  %negative = arith.constant -7 : i32
  %four = arith.constant 4 : i32
  %a = memref.alloc() : memref<4xi32>
  vector.store %starts, %a[%c0] : memref<4xi32>, vector<4xi32>
  %old0 = cache.atomic_rmw maxs %negative, %a[%c0] [level(0, uncached)] : memref<4xi32>
  %old1 = cache.atomic_rmw maxu %negative, %a[%c1] [level(0, uncached)] : memref<4xi32>
  %old2 = cache.atomic_rmw mins %negative, %a[%c2] [level(0, uncached)] : memref<4xi32>
  %old3 = cache.atomic_rmw minu %negative, %a[%c3] [level(0, uncached)] : memref<4xi32>
  // CHECK: ( 5, 5, 5, 5 )
  // CHECK-NEXT: ( 5, -7, -7, 5 )
  %old = vector.from_elements %old0, %old1, %old2, %old3 : vector<4xi32>
  %new = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %old : vector<4xi32>
  vector.print %new : vector<4xi32>

  // Of the numbers from -4 to 11, each kind finds another.
  vector.store %starts, %a[%c0] : memref<4xi32>, vector<4xi32>
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 16 {
      %count = arith.index_cast %i : index to i32
      %x = arith.subi %count, %four : i32
      cache.atomic_rmw maxs %x, %a[%c0] [level(0, uncached)] : memref<4xi32>
      cache.atomic_rmw maxu %x, %a[%c1] [level(0, uncached)] : memref<4xi32>
      cache.atomic_rmw mins %x, %a[%c2] [level(0, uncached)] : memref<4xi32>
      cache.atomic_rmw minu %x, %a[%c3] [level(0, uncached)] : memref<4xi32>
    }
  }
  // CHECK-NEXT: ( 11, -1, -4, 0 )
  %all = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}

func.func @main() {
  func.call @extrema() : () -> ()
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %table = memref.get_global @table : memref<8xi32>
  %out = memref.alloc() : memref<8xi32>
  %sum = memref.alloca() : memref<i32>
  cache.store %zero, %sum[] [level(0, streaming)] : memref<i32>
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 8 {
      %own = memref.alloca() : memref<8xi32>
      cache.prefetch %table[%i] [level(0, cached)] : memref<8xi32>
      cache.copy %table, %own [source, level(0, const_cached), target, level(0, write_back)] : memref<8xi32> to memref<8xi32>
      cache.call @double(%own, %i) [reads(0), level(0, uncached), level(1, cached)] : (memref<8xi32>, index) -> ()
      %all = cache.vector_load %own[%c0] [level(1, streaming)] : memref<8xi32>, vector<8xi32>
      %x = vector.reduction <add>, %all : vector<8xi32> into i32
      cache.store %x, %out[%i] [level(0, streaming), level(1, uncached)] : memref<8xi32>
      cache.atomic_rmw addi %x, %sum[] [level(0, uncached)] : memref<i32>
    }
  }
  // CHECK: ( 37, 38, 39, 40, 41, 42, 43, 44 )
  // CHECK: 324
  %all = cache.vector_load %out[%c0] [level(0, streaming)] : memref<8xi32>, vector<8xi32>
  %total = cache.load %sum[] [level(0, uncached)] : memref<i32>
  vector.print %all : vector<8xi32>
  vector.print %total : i32
  return
}
