// Upstream passes cannot move a sealed hint to another loop, or lose it without a word.
// RUN: pragmata-opt %s --canonicalize --cse --loop-invariant-code-motion -o %t
// RUN: pragmata explain %t | FileCheck %s
// RUN: pragmata-opt %s --lower-affine --inline --canonicalize | pragmata explain - | FileCheck %s
// RUN: pragmata-opt %t --pragmata-to-llvm | FileCheck %s --check-prefix=IR

// IR-NOT: parallelAccesses

// Folding the inner loop makes %j into %i. The promise must not pass to the outer loop.
// CHECK: hints-under-passes.mlir:[[@LINE+7]]:7: refused: hint.loop [ivdep]
// CHECK: its loop is gone
func.func @one_trip(%a: memref<?xindex>, %n: index, %from: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %from to %n step %c1 {
    %next = arith.addi %i, %c1 overflow<nsw> : index
    scf.for %j = %i to %next step %c1 {
      hint.loop %j [ivdep]
      %x = memref.load %a[%j] : memref<?xindex>
      memref.store %x, %a[%next] : memref<?xindex>
    }
  }
  return
}

// CHECK: applied: hint.loop [unroll(2)]
func.func @dead_inner_loop(%a: memref<?xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    memref.store %i, %a[%i] : memref<?xindex>
    scf.for %j = %c1 to %c1 step %c1 {
      hint.loop %i [unroll(2)]
      // CHECK: refused: hint.loop [unroll(3)]
      // CHECK: an earlier pass removed the code that it stood in
      hint.loop %j [unroll(3)]
    }
  }
  return
}

// Inlined twice, it is still one directive.
// CHECK: applied: hint.loop [unroll(4)]
// CHECK-NOT: : hint.loop [unroll(4)]
func.func private @callee(%a: memref<?xindex>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop [unroll(4)]
    affine.store %i, %a[%i] : memref<?xindex>
  }
  return
}

func.func @caller(%a: memref<?xindex>, %b: memref<?xindex>, %n: index) {
  func.call @callee(%a, %n) : (memref<?xindex>, index) -> ()
  func.call @callee(%b, %n) : (memref<?xindex>, index) -> ()
  return
}
