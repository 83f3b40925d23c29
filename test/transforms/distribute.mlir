// Distribution makes a loop for each strongly connected component of the dependence graph.
// RUN: same-transformed %s | FileCheck %s

!row = memref<?xi32>

// The second statement writes what the first reads one iteration later, so its loop comes first.
// CHECK-LABEL: func @reordered(
// CHECK-SAME: %[[A:.*]]: memref<?xi32> {llvm.noalias}, %[[B:.*]]: memref<?xi32> {llvm.noalias}, %[[N:.*]]: index
// CHECK-NOT: scf.if
// CHECK: scf.for %[[I:.*]] = %c1 to %[[N]] step %c1 {
// CHECK-NEXT: %[[Y:.*]] = arith.index_cast %[[I]]
// CHECK-NEXT: memref.store %[[Y]], %[[B]][%[[I]]]
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %[[I:.*]] = %c1 to %[[N]] step %c1 {
// CHECK-NEXT: %[[BEFORE:.*]] = arith.subi %[[I]], %c1 :
// CHECK-NEXT: %[[X:.*]] = memref.load %[[B]][%[[BEFORE]]]
// CHECK-NEXT: memref.store %[[X]], %[[A]][%[[I]]]
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @reordered(%a: !row {llvm.noalias}, %b: !row {llvm.noalias}, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %before = arith.subi %i, %c1 : index
    %x = memref.load %b[%before] : !row
    memref.store %x, %a[%i] : !row
    %y = arith.index_cast %i : index to i32
    memref.store %y, %b[%i] : !row
  } {apply.distribute}
  return
}

// Here each statement needs the other.
// CHECK-LABEL: func @refused_cycle(
func.func @refused_cycle(%a: !row {llvm.noalias}, %b: !row {llvm.noalias}, %n: index) {
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'distribute' is refused: it would reverse a dependence: {{.*}} at distance (1)}}
  scf.for %i = %c1 to %n step %c1 {
    %before = arith.subi %i, %c1 : index
    %x = memref.load %b[%before] : !row
    memref.store %x, %a[%i] : !row
    %y = memref.load %a[%i] : !row
    memref.store %y, %b[%i] : !row
  } {apply.distribute}
  return
}

// A recurrence stays in one loop. The arrays may overlap, and where they do, the loop runs as it was.
// CHECK-LABEL: func @may_alias(
// CHECK-SAME: %[[A:.*]]: memref<?xi32>, %[[B:.*]]: memref<?xi32>, %[[N:.*]]: index
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[B]]
// CHECK: %[[APART:.*]] = arith.ori
// CHECK: scf.if %[[APART]] {
// CHECK-NEXT: scf.for %{{.*}} = %c1 to %[[N]] step %c1 {
// CHECK-NOT: scf.for
// CHECK: memref.load %[[A]]
// CHECK-NOT: scf.for
// CHECK: memref.store %{{.*}}, %[[A]]
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: scf.for %{{.*}} = %c1 to %[[N]] step %c1 {
// CHECK: memref.store %{{.*}}, %[[B]]
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for
// CHECK-NOT: scf.for
// CHECK: } {loop.remainder}
// CHECK-NOT: scf.for
func.func @may_alias(%a: !row, %b: !row, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %before = arith.subi %i, %c1 : index
    %x = memref.load %a[%before] : !row
    %twice = arith.addi %x, %x : i32
    memref.store %twice, %a[%i] : !row
    %next = arith.addi %i, %c1 : index
    %y = arith.index_cast %i : index to i32
    memref.store %y, %b[%next] : !row
  } {apply.distribute}
  return
}

// A value that a later loop needs is kept in an array, with an element for each iteration. Both loops
// inherit the promise.
// CHECK-LABEL: func @expanded(
// CHECK-SAME: %[[A:.*]]: memref<?xi32> {llvm.noalias}, %[[B:.*]]: memref<?xi32> {llvm.noalias}, %[[N:.*]]: index
// CHECK: %[[TRIPS:.*]] = arith.select %{{.*}}, %[[N]], %c0 {loop.trip_count}
// CHECK: %[[HEAP:.*]] = memref.alloc(%[[TRIPS]])
// CHECK: %[[KEPT:.*]] = hint.scratch %[[HEAP]]
// CHECK: scf.for %[[I:.*]] = %c0 to %[[N]] step %c1 {
// CHECK-NEXT: %[[X:.*]] = memref.load %[[A]][%[[I]]]
// CHECK-NEXT: memref.store %[[X]], %[[KEPT]][%[[I]]]
// CHECK: memref.store %{{.*}}, %[[A]][%[[I]]]
// CHECK-NEXT: } {loop.ivdep}
// CHECK-NEXT: scf.for %[[I:.*]] = %c0 to %[[N]] step %c1 {
// CHECK-NEXT: %[[X:.*]] = memref.load %[[KEPT]][%[[I]]]
// CHECK-NEXT: memref.store %[[X]], %[[B]][%[[I]]]
// CHECK-NEXT: } {loop.ivdep}
// CHECK-NEXT: memref.dealloc %[[HEAP]]
func.func @expanded(%a: !row {llvm.noalias}, %b: !row {llvm.noalias}, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    %twice = arith.addi %x, %x : i32
    memref.store %twice, %a[%i] : !row
    memref.store %x, %b[%i] : !row
  } {loop.ivdep, apply.distribute}
  return
}

// CHECK-LABEL: func @refused_one_statement(
func.func @refused_one_statement(%a: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'distribute' is refused: the loop has just one statement}}
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    %twice = arith.addi %x, %x : i32
    memref.store %twice, %a[%i] : !row
  } {apply.distribute}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %n = %c0 to %c8 step %c1 {
    %a = func.call @row(%c8) : (index) -> !row
    %b = func.call @row(%c8) : (index) -> !row
    func.call @expanded(%a, %b, %n) : (!row, !row, index) -> ()
    func.call @show_row(%b) : (!row) -> ()
    func.call @refused_one_statement(%a, %n) : (!row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @reordered(%a, %b, %n) : (!row, !row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @refused_cycle(%a, %b, %n) : (!row, !row, index) -> ()
    func.call @show_row(%b) : (!row) -> ()
    func.call @may_alias(%a, %b, %n) : (!row, !row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @may_alias(%b, %b, %n) : (!row, !row, index) -> ()
    func.call @show_row(%b) : (!row) -> ()
  }
  return
}
