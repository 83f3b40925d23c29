// A printed schedule calls each loop by its own counter, whatever form the loop has.
// RUN: split-file %s %t
// RUN: cd %t && for form in parallel forall collapsed numbered; do \
// RUN:   sed -e '/BODY/r body' $form.mlir | sed "$(sed -n 's|^// NAMES ||p' $form.mlir)" > auto.mlir; \
// RUN:   pragmata explain auto.mlir -O0 --cpu x86-64-v3 2> /dev/null | grep '^        .*hint\.' | tee hints; \
// RUN:   sed -e '/BODY/r hints' -e '/\[auto\]/d' auto.mlir | pragmata build - -O0 --emit llvm-dialect -o pasted.mlir; \
// RUN: done | FileCheck %s

//--- body
hint.loop %i [auto]
%x = memref.load %a[%i, %k] : memref<?x?xi32>
%y = memref.load %a[%k, %j] : memref<?x?xi32>
%old = memref.load %c[%i, %j] : memref<?x?xi32>
%term = arith.muli %x, %y : i32
%new = arith.addi %old, %term : i32
memref.store %new, %c[%i, %j] : memref<?x?xi32>

//--- parallel.mlir
// CHECK: hint.order %j.oo, %k.o, %i.o, %j.oi, %k.i, %i.i, %j.i
func.func @f(%c: memref<?x?xi32>, %a: memref<?x?xi32>, %n: index) {
  affine.parallel (%i, %j) = (0, 0) to (symbol(%n), symbol(%n)) {
    affine.for %k = 0 to %n {
      // BODY
    }
  }
  return
}

//--- forall.mlir
// CHECK: hint.order %j.oo, %k.o, %i.o, %j.oi, %k.i, %i.i, %j.i
func.func @f(%c: memref<?x?xi32>, %a: memref<?x?xi32>, %n: index) {
  scf.forall (%i, %j) in (%n, %n) {
    affine.for %k = 0 to %n {
      // BODY
    }
  }
  return
}

//--- collapsed.mlir
// CHECK: hint.order %k, %i, %j
func.func @f(%c: memref<?x?xi32>, %a: memref<?x?xi32>, %n: index) {
  oacc.parallel_loop [gang, collapse(2)] {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        affine.for %k = 0 to %n {
          // BODY
        }
      }
    }
  }
  return
}

//--- numbered.mlir
// NAMES s/%j\b/%0/g
// CHECK: %_0.o, %_0.i = hint.split %0 by 16
// CHECK: %_k.o, %_k.i = hint.split %k by
func.func @f(%c: memref<?x?xi32>, %a: memref<?x?xi32>, %k.o: index) {
  affine.for %i = 0 to %k.o {
    affine.for %j = 0 to %k.o {
      affine.for %k = 0 to %k.o {
        // BODY
      }
    }
  }
  return
}
