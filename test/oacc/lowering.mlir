// Gangs become OpenMP threads, and vector loops become SIMD code.
// RUN: pragmata-opt %s --pragmata-to-llvm | FileCheck %s --implicit-check-not=oacc. --implicit-check-not=hint. \
// RUN:   --implicit-check-not=pragmata.
// RUN: pragmata-opt %s --pragmata-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=STOCK
// RUN: pragmata-opt %s --oacc-import --hint-resolve --lower-affine --oacc-to-openmp | FileCheck %s --check-prefix=OPENMP
// RUN: pragmata build %s --cpu x86-64-v3 -o - --emit llvm-ir | FileCheck %s --check-prefix=IR

// CHECK: llvm.func @dot(%arg0: !llvm.ptr, %arg1: !llvm.ptr {llvm.noalias},
// CHECK: llvm.mlir.addressof @dot.gang0
// CHECK: llvm.call @__pragmata_fork13
// The outlined function knows that the array is still reached in one way only.
// CHECK: llvm.func internal @dot.gang0({{.*}}llvm.noalias
// OPENMP: omp.parallel if(
// OPENMP-NEXT: omp.wsloop
// OPENMP-NEXT: omp.loop_nest
// OPENMP-NEXT: call @dot.gang0
// STOCK: __kmpc_fork_call
// IR: fmul <8 x float>
// IR: fadd reassoc <8 x float>
// IR: __kmpc_fork_call
func.func @dot(%a: memref<?xf32> {llvm.noalias}, %sum: memref<f32>, %n: index) {
  oacc.parallel_loop [gang, vector, reduction(add: %sum : memref<f32>)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf32>
      %square = arith.mulf %x, %x : f32
      %old = affine.load %sum[] : memref<f32>
      %new = arith.addf %old, %square : f32
      affine.store %new, %sum[] : memref<f32>
    }
  }
  return
}

// With no gang loop there is one gang, and so no thread to start.
// CHECK-LABEL: llvm.func @lanes_only(
// CHECK-NOT: _fork
// CHECK: llvm.func internal @__pragmata_fork13
// CHECK: omp.parallel
func.func @lanes_only(%a: memref<?xindex>, %n: index) {
  oacc.parallel [vector_length(4)] {
    oacc.loop [vector] {
      affine.for %i = 0 to %n {
        affine.store %i, %a[%i] : memref<?xindex>
      }
    }
  }
  return
}
