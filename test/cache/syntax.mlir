// Every access prints as written, and survives generic text, bytecode and CSE.
// RUN: pragmata-opt %s | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --mlir-print-op-generic | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --emit-bytecode | pragmata-opt --canonicalize --cse | FileCheck %s

func.func private @use(memref<?xf32>, index)

func.func @accesses(%a: memref<?xf32>, %b: memref<?xf32>, %i: index) {
  // CHECK: %[[V:.*]] = cache.load %arg0[%arg2] [level(0, uncached), level(1, cached)] : memref<?xf32>
  %v = cache.load %a[%i] [level(0, uncached), level(1, cached)] : memref<?xf32>
  // CHECK: %[[W:.*]] = cache.load %arg0[%arg2] : memref<?xf32>
  %w = cache.load %a[%i] : memref<?xf32>
  // CHECK: cache.store %[[V]], %arg1[%arg2] [level(1, write_back)] : memref<?xf32>
  cache.store %v, %b[%i] [level(1, write_back)] : memref<?xf32>
  // CHECK: %[[X:.*]] = cache.vector_load %arg0[%arg2] [level(0, streaming)] : memref<?xf32>, vector<8xf32>
  %x = cache.vector_load %a[%i] [level(0, streaming)] : memref<?xf32>, vector<8xf32>
  // CHECK: cache.vector_store %[[X]], %arg1[%arg2] [level(0, streaming)] : memref<?xf32>, vector<8xf32>
  cache.vector_store %x, %b[%i] [level(0, streaming)] : memref<?xf32>, vector<8xf32>
  // CHECK: cache.atomic_rmw addf %[[W]], %arg1[%arg2] [level(0, uncached)] : memref<?xf32>
  %old = cache.atomic_rmw addf %w, %b[%i] [level(0, uncached)] : memref<?xf32>
  // CHECK: cache.prefetch %arg0[%arg2] [level(1, cached)] : memref<?xf32>
  cache.prefetch %a[%i] [level(1, cached)] : memref<?xf32>
  // CHECK: cache.copy %arg0, %arg1 [source, level(0, cached), target, level(0, write_through)] : memref<?xf32> to memref<?xf32>
  cache.copy %a, %b [source, level(0, cached), target, level(0, write_through)] : memref<?xf32> to memref<?xf32>
  // CHECK: cache.call @use(%arg0, %arg2) [reads(0), level(0, const_cached), writes(0), level(0, uncached)] : (memref<?xf32>, index) -> ()
  cache.call @use(%a, %i) [reads(0), level(0, const_cached), writes(0), level(0, uncached)] : (memref<?xf32>, index) -> ()
  return
}
