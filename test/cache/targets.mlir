// What each target makes of each kind of access.
// OPENCL: pragmata build %s --target spirv-opencl --strict -o %t && valid-spirv %t opencl
// OPENCL: spirv-dis --raw-id %t | FileCheck %s --check-prefix=BINARY --implicit-check-not=CacheControl
// OPENCL: pragmata build %s --target spirv64 --strict -o %t && valid-spirv %t opencl
// OPENCL: spirv-dis --raw-id %t | FileCheck %s --check-prefix=BINARY --implicit-check-not=CacheControl
// RUN: pragmata-opt %s --inline --canonicalize --cse --pragmata-to-spirv --cse | FileCheck %s --check-prefix=DIALECT
// RUN: pragmata build %s --target spirv64 --emit llvm-ir -o - | FileCheck %s --check-prefix=IR
// RUN: pragmata build %s -O0 --emit llvm-ir -o - 2>/dev/null | FileCheck %s --check-prefix=CPU --implicit-check-not=nontemporal
// RUN: pragmata build %s --target amdgcn-amd-amdhsa --cpu gfx90a --emit asm -o - 2>/dev/null | FileCheck %s --check-prefix=AMD
// RUN: pragmata explain %s | FileCheck %s --check-prefix=REPORT
// RUN: sed '/@external/d' %s > %t.mlir && pragmata explain %t.mlir --target spirv-vulkan | FileCheck %s --check-prefix=NONE
// RUN: pragmata build %t.mlir --target spirv-vulkan --emit spirv-dialect -o - 2>/dev/null | not grep -i cache_control

// BINARY: OpCapability CacheControlsINTEL
// BINARY: OpExtension "SPV_INTEL_cache_controls"
// BINARY: OpDecorate [[X:%[0-9]+]] CacheControlLoadINTEL 0 UncachedINTEL
// BINARY: OpDecorate [[X]] CacheControlLoadINTEL 1 CachedINTEL
// BINARY: OpDecorate [[X]] CacheControlLoadINTEL 2 StreamingINTEL
// BINARY: OpDecorate [[Y:%[0-9]+]] CacheControlLoadINTEL 0 ConstCachedINTEL
// BINARY: OpDecorate [[T:%[0-9]+]] CacheControlStoreINTEL 0 StreamingINTEL
// BINARY: OpDecorate {{%[0-9]+}} CacheControlLoadINTEL 1 CachedINTEL
// BINARY: OpDecorate {{%[0-9]+}} CacheControlLoadINTEL 0 InvalidateAfterReadINTEL
// BINARY: OpDecorate {{%[0-9]+}} CacheControlStoreINTEL 1 WriteThroughINTEL
// BINARY: OpDecorate [[N:%[0-9]+]] CacheControlStoreINTEL 0 UncachedINTEL
// BINARY: OpDecorate [[SOURCE:%[0-9]+]] CacheControlLoadINTEL 3 StreamingINTEL
// BINARY: OpDecorate [[TARGET:%[0-9]+]] CacheControlStoreINTEL 4 WriteBackINTEL
// BINARY: OpDecorate {{%[0-9]+}} CacheControlLoadINTEL 5 UncachedINTEL
// BINARY: OpDecorate {{%[0-9]+}} CacheControlStoreINTEL 6 StreamingINTEL
// BINARY: OpDecorate [[PASSED:%[0-9]+]] CacheControlLoadINTEL 7 CachedINTEL
// BINARY: OpDecorate [[PASSED]] CacheControlStoreINTEL 8 UncachedINTEL
// BINARY-DAG: OpLoad {{%[0-9]+}} [[X]] Aligned
// BINARY-DAG: OpLoad {{%[0-9]+}} [[Y]] Aligned
// BINARY-DAG: OpStore [[T]] %
// BINARY-DAG: OpAtomicIAdd {{%[0-9]+}} [[N]] %
// BINARY-DAG: OpLoad {{%[0-9]+}} [[SOURCE]] Aligned
// BINARY-DAG: OpStore [[TARGET]] %

// DIALECT: spirv.module {{.*}}CacheControlsINTEL{{.*}}SPV_INTEL_cache_controls
// DIALECT: cache_level = 0, load_cache_control = Uncached{{.*}}cache_level = 1{{.*}}cache_level = 2
// DIALECT: cache_level = 0, load_cache_control = ConstCached

// IR: load float, ptr addrspace(1) [[A:%[0-9]+]], align 4, !spirv.DecorationCacheControlINTEL [[X:![0-9]+]]
// IR: load float, ptr addrspace(1) [[A]], align 4, !spirv.DecorationCacheControlINTEL [[Y:![0-9]+]]
// IR: load float, ptr addrspace(1) [[A]], align 4{{$}}
// IR: [[X]] = !{[[X0:![0-9]+]], !{{[0-9]+}}, !{{[0-9]+}}}
// IR: [[X0]] = !{i32 6442, i32 0, i32 0, i32 0}
// IR: [[Y]] = !{[[Y0:![0-9]+]]}
// IR: [[Y0]] = !{i32 6442, i32 0, i32 4, i32 0}
// IR: !{i32 6443, i32 0, i32 3, i32 1}

// CPU-LABEL: @scale.cache0(
// CPU: load float{{.*}} !nontemporal
// CPU: store float{{.*}} !nontemporal
// CPU-LABEL: @twice(
// CPU: load float{{.*}} !nontemporal
// CPU: store float{{.*}} !nontemporal
// CPU-LABEL: @kinds(
// CPU: call void @llvm.prefetch.p0(ptr %{{[0-9]+}}, i32 0, i32 2, i32 1)
// CPU: load float{{.*}} !nontemporal

// AMD: global_store_dword {{.*}} glc slc
// AMD: global_load_dword {{.*}} glc slc

// REPORT: adjusted: cache.load [level(0, uncached)
// REPORT: non-temporal at every level
// REPORT: adjusted: cache.load [level(0, const_cached)]
// REPORT: applied: cache.store
// REPORT: applied: cache.prefetch
// REPORT: locality 2 of 3
// REPORT: refused: cache.vector_store
// REPORT: refused: cache.atomic_rmw
// REPORT: applied: cache.copy
// REPORT: reads: non-temporal; writes: that is what a plain access does
// REPORT: applied: cache.call
// REPORT: refused: cache.call

// NONE-COUNT-9: Vulkan has no cache controls

func.func private @external(memref<?xf32>, index)

func.func private @scale(%from: memref<?xf32>, %into: memref<?xf32>, %i: index) {
  %x = memref.load %from[%i] : memref<?xf32>
  memref.store %x, %into[%i] : memref<?xf32>
  return
}

func.func @twice(%a: memref<?xf32>, %b: memref<?xf32>, %i: index) {
  %x = cache.load %a[%i] [level(0, uncached), level(1, cached), level(2, streaming)] : memref<?xf32>
  %y = cache.load %a[%i] [level(0, const_cached)] : memref<?xf32>
  %z = memref.load %a[%i] : memref<?xf32>
  %s = arith.addf %x, %y : f32
  %t = arith.addf %s, %z : f32
  cache.store %t, %b[%i] [level(0, streaming)] : memref<?xf32>
  return
}

func.func @kinds(%a: memref<?xf32>, %b: memref<?xf32>, %n: memref<i32>, %i: index, %one: i32) {
  cache.prefetch %a[%i] [level(1, cached)] : memref<?xf32>
  %v = cache.vector_load %a[%i] [level(0, invalidate_after_read)] : memref<?xf32>, vector<4xf32>
  cache.vector_store %v, %b[%i] [level(1, write_through)] : memref<?xf32>, vector<4xf32>
  %old = cache.atomic_rmw addi %one, %n[] [level(0, uncached)] : memref<i32>
  cache.copy %a, %b [source, level(3, streaming), target, level(4, write_back)] : memref<?xf32> to memref<?xf32>
  cache.call @scale(%a, %b, %i) [reads(0), level(5, uncached), writes(1), level(6, streaming)] : (memref<?xf32>, memref<?xf32>, index) -> ()
  cache.call @external(%a, %i) [reads(0), level(7, cached), writes(0), level(8, uncached)] : (memref<?xf32>, index) -> ()
  return
}
