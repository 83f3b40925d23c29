// A reduction is inferred on each loop that it runs through: outside, between, inside, in a callee.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --oacc-check 2>&1 >/dev/null | FileCheck %s --implicit-check-not=warning:
// DEVICE: same-on-device %s %d

func.func private @add_all(%bins: memref<4xindex>) {
  // CHECK-DAG: :[[@LINE+1]]:3: warning: a reduction by 'add' runs through this loop, which does not declare it [reduction-span]
  oacc.loop [vector] {
    affine.for %k = 0 to 100 {
      %old = affine.load %bins[%k mod 4] : memref<4xindex>
      %new = arith.addi %old, %k : index
      affine.store %new, %bins[%k mod 4] : memref<4xindex>
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %sum = memref.alloca() : memref<index>
  %bins = memref.alloca() : memref<4xindex>
  memref.store %c0, %sum[] : memref<index>
  linalg.fill ins(%c0 : index) outs(%bins : memref<4xindex>)

  // CHECK-DAG: :[[@LINE+1]]:3: warning: {{.*}} [reduction-span]
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to 20000 {
      %before = affine.load %sum[] : memref<index>
      %after = arith.addi %before, %i : index
      affine.store %after, %sum[] : memref<index>
      oacc.loop [worker, reduction(add: %sum : memref<index>)] {
        affine.for %j = 0 to 3 {
          // CHECK-DAG: :[[@LINE+1]]:11: warning: {{.*}} [reduction-span]
          oacc.loop [vector] {
            affine.for %k = 0 to 9 {
              %old = affine.load %sum[] : memref<index>
              %new = arith.addi %old, %k : index
              affine.store %new, %sum[] : memref<index>
            }
          }
        }
      }
    }
  }

  oacc.parallel [reduction(add: %bins : memref<4xindex>)] {
    oacc.loop [gang] {
      affine.for %i = 0 to 50 {
        func.call @add_all(%bins) : (memref<4xindex>) -> ()
      }
    }
  }

  %total = memref.load %sum[] : memref<index>
  %all = vector.load %bins[%c0] : memref<4xindex>, vector<4xindex>
  vector.print %total : index
  vector.print %all : vector<4xindex>
  return
}
