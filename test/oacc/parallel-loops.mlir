// `kernels` trusts a parallel loop, and collapses a short loop with the next.
// RUN: same-as-plain %s
// RUN: pragmata explain %s | FileCheck %s
// RUN: pragmata-opt %s --pragmata-seal --oacc-to-openmp | FileCheck %s --check-prefix SHARED
// DEVICE: same-on-device %s %d

// CHECK: the loop at line [[@LINE+7]]: it is independent
// CHECK-SAME: the loop at line [[@LINE+11]]: runs in order
func.func @scatter(%a: memref<8xi64>, %places: memref<8xindex>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  oacc.kernels {
    scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
      %at = memref.load %places[%i] : memref<8xindex>
      %x = arith.index_cast %i : index to i64
      memref.store %x, %a[%at] : memref<8xi64>
    }
    scf.for %i = %c0 to %c8 step %c1 {
      %at = memref.load %places[%i] : memref<8xindex>
      %x = arith.index_cast %at : index to i64
      memref.store %x, %a[%at] : memref<8xi64>
    }
  }
  return
}

// The gangs share 200 rows, and not two planes.
// SHARED: func.func private @batch
// SHARED: arith.constant 200 : index
func.func @batch(%cube: memref<2x100x8xi64>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c100 = arith.constant 100 : index
  oacc.kernels {
    scf.for %p = %c0 to %c2 step %c1 {
      scf.for %i = %c0 to %c100 step %c1 {
        scf.for %j = %c0 to %c8 step %c1 {
          %sum = arith.addi %i, %j : index
          %x = arith.index_cast %sum : index to i64
          memref.store %x, %cube[%p, %i, %j] : memref<2x100x8xi64>
        }
      }
    }
  }
  return
}

memref.global @places : memref<8xindex> = dense<[3, 0, 7, 1, 6, 2, 5, 4]>

func.func @main() {
  %places = memref.get_global @places : memref<8xindex>
  %a = memref.alloca() : memref<8xi64>
  %cube = memref.alloc() : memref<2x100x8xi64>
  call @scatter(%a, %places) : (memref<8xi64>, memref<8xindex>) -> ()
  call @batch(%cube) : (memref<2x100x8xi64>) -> ()
  %all = affine.vector_load %a[0] : memref<8xi64>, vector<8xi64>
  %last = affine.vector_load %cube[1, 99, 0] : memref<2x100x8xi64>, vector<8xi64>
  vector.print %all : vector<8xi64>
  vector.print %last : vector<8xi64>
  memref.dealloc %cube : memref<2x100x8xi64>
  return
}
