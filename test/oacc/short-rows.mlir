// A short row of a collapsed nest goes to one gang whole, and so keeps its constant trip count.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --lower-affine --oacc-to-openmp --cse | FileCheck %s

!cube = memref<?x?x?xindex>

// CHECK-LABEL: func private @alone.gang
// CHECK: scf.for %{{.*}} = %c0{{[_0-9]*}} to %c4{{[_0-9]*}} step
// CHECK-NOT: scf.for
// CHECK: return
func.func @alone(%a: !cube, %m: index, %n: index) {
  oacc.parallel_loop [gang, num_gangs(7), collapse(3)] {
    affine.for %i = 0 to %m {
      affine.for %j = 0 to %n {
        affine.for %k = 0 to 4 {
          %old = affine.load %a[%i, %j, %k] : !cube
          %new = affine.apply affine_map<(i, j, k) -> (i * 100 + j * 10 + k)>(%i, %j, %k)
          %sum = arith.addi %old, %new : index
          affine.store %sum, %a[%i, %j, %k] : !cube
        }
      }
    }
  }
  return
}

// Each gang reads in the second loop what it wrote in the first, so both must be shared out alike.
// CHECK-LABEL: func private @paired.gang
// CHECK-NOT: scf.for %{{.*}} = %c0{{[_0-9]*}} to %c4{{[_0-9]*}} step
// CHECK: return
func.func @paired(%a: !cube, %m: index, %n: index, %four: index) {
  oacc.parallel [num_gangs(7)] {
    oacc.loop [gang, collapse(3)] {
      affine.for %i = 0 to %m {
        affine.for %j = 0 to %n {
          affine.for %k = 0 to 4 {
            %old = affine.load %a[%i, %j, %k] : !cube
            %new = arith.muli %old, %old : index
            affine.store %new, %a[%i, %j, %k] : !cube
          }
        }
      }
    }
    oacc.loop [gang, collapse(3)] {
      affine.for %i = 0 to %m {
        affine.for %j = 0 to %n {
          affine.for %k = 0 to %four {
            %old = affine.load %a[%i, %j, %k] : !cube
            %new = arith.addi %old, %n : index
            affine.store %new, %a[%i, %j, %k] : !cube
          }
        }
      }
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  affine.for %m = 0 to 5 {
    affine.for %n = 0 to 5 {
      %a = memref.alloc(%c4, %c4, %c4) : !cube
      linalg.fill ins(%c0 : index) outs(%a : !cube)
      func.call @alone(%a, %m, %n) : (!cube, index, index) -> ()
      func.call @paired(%a, %m, %n, %c4) : (!cube, index, index, index) -> ()
      %all = vector.transfer_read %a[%c0, %c0, %c0], %c0 : !cube, vector<4x4x4xindex>
      vector.print %all : vector<4x4x4xindex>
      memref.dealloc %a : !cube
    }
  }
  return
}
