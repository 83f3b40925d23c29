// Scalar replacement keeps an element in a stack slot throughout a loop in which its address is invariant.
// RUN: same-transformed %s | FileCheck %s

!row = memref<?xi32>

// The element is loaded ahead of the loop and stored after it, but only if the loop runs. It may be one
// of those that are summed, so there is an alias check.
// CHECK-LABEL: func @sum(
// CHECK-SAME: %[[OUT:.*]]: memref<?xi32>, %[[A:.*]]: memref<?xi32>, %[[AT:.*]]: index, %[[N:.*]]: index
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[OUT]]
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK: %[[APART:.*]] = arith.ori
// CHECK: scf.if %[[APART]] {
// CHECK-DAG: %[[SLOT:.*]] = memref.alloca() : memref<i32>
// CHECK-DAG: %[[RUNS:.*]] = arith.cmpi slt, %c0, %[[N]] :
// CHECK: %[[FIRST:.*]] = scf.if %[[RUNS]] -> (i32) {
// CHECK-NEXT: memref.load %[[OUT]][%[[AT]]]
// CHECK: memref.store %[[FIRST]], %[[SLOT]][]
// CHECK-NEXT: scf.for %[[K:.*]] = %c0 to %[[N]] step %c1 {
// CHECK-NEXT: memref.load %[[A]][%[[K]]]
// CHECK-NEXT: memref.load %[[SLOT]][]
// CHECK-NEXT: %[[NEW:.*]] = arith.addi
// CHECK-NEXT: memref.store %[[NEW]], %[[SLOT]][]
// CHECK-NEXT: }
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK-NEXT: %[[LAST:.*]] = memref.load %[[SLOT]][]
// CHECK-NEXT: memref.store %[[LAST]], %[[OUT]][%[[AT]]]
// CHECK: scf.for
// CHECK: memref.load %[[OUT]][%[[AT]]]
// CHECK: memref.store %{{.*}}, %[[OUT]][%[[AT]]]
// CHECK-NEXT: } {loop.remainder}
func.func @sum(%out: !row, %a: !row, %at: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %k = %c0 to %n step %c1 {
    %x = memref.load %a[%k] : !row
    %old = memref.load %out[%at] : !row
    %new = arith.addi %old, %x : i32
    memref.store %new, %out[%at] : !row
  } {apply.replace_scalars}
  return
}

// CHECK-LABEL: func @refused_same_array(
func.func @refused_same_array(%a: !row, %at: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'replace_scalars' is refused: no element at an invariant address is safe from other accesses}}
  scf.for %k = %c0 to %n step %c1 {
    %x = memref.load %a[%k] : !row
    %old = memref.load %a[%at] : !row
    %new = arith.addi %old, %x : i32
    memref.store %new, %a[%at] : !row
  } {apply.replace_scalars}
  return
}

// The bounds keep the stores from the first element, and the loop is known to run, so nothing is checked.
// An element that is only read is not stored.
// CHECK-LABEL: func @only_read(
// CHECK-SAME: %[[A:.*]]: memref<?xi32>
// CHECK-NOT: scf.if
// CHECK: %[[FIRST:.*]] = memref.load %[[A]][%c0]
// CHECK-NEXT: memref.store %[[FIRST]], %[[SLOT:.*]][]
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load %[[SLOT]][]
// CHECK: memref.store
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @only_read(%a: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %k = %c1 to %c8 step %c1 {
    %first = memref.load %a[%c0] : !row
    %x = memref.load %a[%k] : !row
    %sum = arith.addi %first, %x : i32
    memref.store %sum, %a[%k] : !row
  } {apply.replace_scalars}
  return
}

// CHECK-LABEL: func @refused_first_written(
func.func @refused_first_written(%a: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-warning @+1 {{'replace_scalars' is refused: no element at an invariant address is safe from other accesses}}
  scf.for %k = %c0 to %c8 step %c1 {
    %first = memref.load %a[%c0] : !row
    %x = memref.load %a[%k] : !row
    %sum = arith.addi %first, %x : i32
    memref.store %sum, %a[%k] : !row
  } {apply.replace_scalars}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %far = arith.constant 0x100000000000 : index
  scf.for %n = %c0 to %c8 step %c1 {
    %a = func.call @row(%c8) : (index) -> !row
    %b = func.call @row(%c8) : (index) -> !row
    func.call @sum(%a, %b, %c2, %n) : (!row, !row, index, index) -> ()
    func.call @sum(%b, %b, %c2, %n) : (!row, !row, index, index) -> ()
    // A loop with no trips must not touch the element, which here does not exist.
    func.call @sum(%a, %b, %far, %c0) : (!row, !row, index, index) -> ()
    func.call @only_read(%a) : (!row) -> ()
    func.call @refused_same_array(%b, %c2, %n) : (!row, index, index) -> ()
    func.call @refused_first_written(%b) : (!row) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @show_row(%b) : (!row) -> ()
  }
  return
}
