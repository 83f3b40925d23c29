// Interchange swaps a loop with the first loop in its body.
// RUN: same-transformed %s | FileCheck %s

!grid = memref<?x?xi32>

// The dependence has the distance (1, 1), which still points forward after the swap.
// CHECK-LABEL: func @forward(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[M:.*]]: index, %[[N:.*]]: index
// CHECK-NOT: scf.if
// CHECK: scf.for %[[J:.*]] = %c1 to %[[N]] step %c1 {
// CHECK: %[[LEFT:.*]] = arith.subi %[[J]], %c1 :
// CHECK: scf.for %[[I:.*]] = %c1 to %[[M]] step %c1 {
// CHECK: %[[UP:.*]] = arith.subi %[[I]], %c1 :
// CHECK: memref.load %[[A]][%[[UP]], %[[LEFT]]]
// CHECK: memref.store %{{.*}}, %[[A]][%[[I]], %[[J]]]
// CHECK-NOT: scf.for
func.func @forward(%a: !grid, %m: index, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %m step %c1 {
    %up = arith.subi %i, %c1 : index
    scf.for %j = %c1 to %n step %c1 {
      %left = arith.subi %j, %c1 : index
      %x = memref.load %a[%up, %left] : !grid
      memref.store %x, %a[%i, %j] : !grid
    }
  } {apply.interchange}
  return
}

// CHECK-LABEL: func @refused_backward(
func.func @refused_backward(%a: !grid, %m: index, %n: index) {
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'interchange' is refused: it would reverse a dependence: {{.*}} at distance (1, -1)}}
  scf.for %i = %c1 to %m step %c1 {
    %up = arith.subi %i, %c1 : index
    scf.for %j = %c1 to %n step %c1 {
      %right = arith.addi %j, %c1 : index
      %x = memref.load %a[%up, %right] : !grid
      memref.store %x, %a[%i, %j] : !grid
    }
  } {apply.interchange}
  return
}

// Between two arrays the same accesses need an alias check. Where it fails, the nest runs as it was.
// CHECK-LABEL: func @may_alias(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[B:.*]]: memref<?x?xi32>, %[[M:.*]]: index, %[[N:.*]]: index
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[B]]
// CHECK: %[[APART:.*]] = arith.ori
// CHECK: scf.if %[[APART]] {
// CHECK: scf.for %{{.*}} = %c1 to %[[N]]
// CHECK: scf.for %{{.*}} = %c1 to %[[M]]
// CHECK-NOT: loop.remainder
// CHECK: } else {
// CHECK: scf.for %{{.*}} = %c1 to %[[M]]
// CHECK: scf.for %{{.*}} = %c1 to %[[N]]
// CHECK-COUNT-2: } {loop.remainder}
func.func @may_alias(%a: !grid, %b: !grid, %m: index, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %m step %c1 {
    %up = arith.subi %i, %c1 : index
    scf.for %j = %c1 to %n step %c1 {
      %right = arith.addi %j, %c1 : index
      %x = memref.load %b[%up, %right] : !grid
      memref.store %x, %a[%i, %j] : !grid
    }
  } {apply.interchange}
  return
}

// Code between the loops gets a loop of its own. In a triangle, j < i becomes i > j. The promise was made
// for the iterations within one row, so it is dropped.
// CHECK-LABEL: func @triangle(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[N:.*]]: index
// CHECK: scf.for %[[I:.*]] = %c0 to %[[N]] step %c1 {
// CHECK: memref.store %{{.*}}, %[[A]][%[[I]], %[[I]]]
// CHECK-NEXT: }
// CHECK: %[[LAST:.*]] = arith.addi %c-1, %[[N]] :
// CHECK: scf.for %[[J:.*]] = %c0 to %[[LAST]] step %c1 {
// CHECK: %[[NEXT:.*]] = arith.addi %c1, %[[J]] :
// CHECK: %[[FROM:.*]] = arith.maxsi %c0, %[[NEXT]] :
// CHECK: scf.for %[[I:.*]] = %[[FROM]] to %[[N]] step %c1 {
// CHECK: memref.store %{{.*}}, %[[A]][%[[I]], %[[J]]]
// CHECK-NOT: loop.ivdep
func.func @triangle(%a: !grid, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %first = arith.index_cast %i : index to i32
    memref.store %first, %a[%i, %i] : !grid
    scf.for %j = %c0 to %i step %c1 {
      %x = memref.load %a[%i, %i] : !grid
      %y = memref.load %a[%i, %j] : !grid
      %sum = arith.addi %x, %y : i32
      memref.store %sum, %a[%i, %j] : !grid
    } {loop.ivdep}
  } {apply.interchange}
  return
}

// CHECK-LABEL: func @refused_square_bound(
func.func @refused_square_bound(%a: !grid, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'interchange' is refused: the bounds of {{.*}} are not affine in the induction variable}}
  scf.for %i = %c0 to %n step %c1 {
    %first = arith.index_cast %i : index to i32
    %square = arith.muli %i, %i : index
    memref.store %first, %a[%i, %i] : !grid
    scf.for %j = %c0 to %square step %c1 {
      memref.store %first, %a[%i, %j] : !grid
    }
  } {apply.interchange}
  return
}

// A sum of integers may be taken in any order.
// CHECK-LABEL: func @sum(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[M:.*]]: index, %[[N:.*]]: index, %[[FIRST:.*]]: i32
// CHECK: scf.for %[[J:.*]] = %c0 to %[[N]] step %c1 iter_args(%[[OLD:.*]] = %[[FIRST]])
// CHECK-NEXT: scf.for %[[I:.*]] = %c0 to %[[M]] step %c1 iter_args(%{{.*}} = %[[OLD]])
// CHECK-NEXT: memref.load %[[A]][%[[I]], %[[J]]]
func.func @sum(%a: !grid, %m: index, %n: index, %first: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = scf.for %i = %c0 to %m step %c1 iter_args(%ahead = %first) -> i32 {
    %row = scf.for %j = %c0 to %n step %c1 iter_args(%old = %ahead) -> i32 {
      %x = memref.load %a[%i, %j] : !grid
      %new = arith.addi %old, %x : i32
      scf.yield %new : i32
    }
    scf.yield %row : i32
  } {apply.interchange}
  return %all : i32
}

// CHECK-LABEL: func @refused_recurrence(
func.func @refused_recurrence(%a: !grid, %m: index, %n: index, %first: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'interchange' is refused: each iteration {{.*}} from the one before, and that is no reduction}}
  %all = scf.for %i = %c0 to %m step %c1 iter_args(%ahead = %first) -> i32 {
    %row = scf.for %j = %c0 to %n step %c1 iter_args(%old = %ahead) -> i32 {
      %x = memref.load %a[%i, %j] : !grid
      %new = arith.subi %x, %old : i32
      scf.yield %new : i32
    }
    scf.yield %row : i32
  } {apply.interchange}
  return %all : i32
}

func.func @refused_innermost(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'interchange' is refused: it has no inner loop}}
  scf.for %i = %c0 to %n step %c1 {
    vector.print %i : index
  } {apply.interchange}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %c8 = arith.constant 8 : index
  %five = arith.constant 5 : i32
  scf.for %m = %c0 to %c8 step %c1 {
    %a = func.call @grid(%c8, %c8) : (index, index) -> !grid
    %b = func.call @grid(%c8, %c8) : (index, index) -> !grid
    func.call @forward(%a, %m, %c6) : (!grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @may_alias(%a, %b, %m, %c6) : (!grid, !grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @may_alias(%b, %b, %m, %c6) : (!grid, !grid, index, index) -> ()
    func.call @triangle(%b, %m) : (!grid, index) -> ()
    func.call @show_grid(%b) : (!grid) -> ()
    func.call @refused_backward(%b, %m, %c6) : (!grid, index, index) -> ()
    func.call @refused_square_bound(%b, %c3) : (!grid, index) -> ()
    %sum = func.call @sum(%b, %m, %c6, %five) : (!grid, index, index, i32) -> i32
    %last = func.call @refused_recurrence(%a, %m, %c6, %sum) : (!grid, index, index, i32) -> i32
    vector.print %last : i32
  }
  return
}
