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

func.func @main() {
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
