// Unrolling keeps the order of the iterations, so only the limits on growth refuse it.
// RUN: same-transformed %s | FileCheck %s

!row = memref<?xi32>

// Each copy is whole before the next starts, so there is no alias check. The remainder goes on from
// where the copies stop.
// CHECK-LABEL: func @by_three(
// CHECK-SAME: %[[A:.*]]: memref<?xi32>, %[[B:.*]]: memref<?xi32>, %[[N:.*]]: index, %[[FIRST:.*]]: i32
// CHECK: %[[TRIPS:.*]] = arith.select %{{.*}}, %[[N]], %c0 {loop.trip_count}
// CHECK: %[[ROUNDS:.*]] = arith.divsi %[[TRIPS]], %c3 :
// CHECK-NOT: scf.if
// CHECK: %[[MAIN:.*]] = scf.for %[[O:.*]] = %c0 to %[[ROUNDS]] step %c1 iter_args(%[[OLD:.*]] = %[[FIRST]])
// CHECK-NEXT: %[[I0:.*]] = arith.muli %[[O]], %c3 :
// CHECK-NEXT: %[[X0:.*]] = memref.load %[[B]][%[[I0]]]
// CHECK-NEXT: %[[NEW0:.*]] = arith.subi %[[X0]], %[[OLD]] :
// CHECK-NEXT: memref.store %[[NEW0]], %[[A]][%[[I0]]]
// CHECK-NEXT: %[[I1:.*]] = arith.addi %[[I0]], %c1 :
// CHECK-NEXT: %[[X1:.*]] = memref.load %[[B]][%[[I1]]]
// CHECK-NEXT: %[[NEW1:.*]] = arith.subi %[[X1]], %[[NEW0]] :
// CHECK-NEXT: memref.store %[[NEW1]], %[[A]][%[[I1]]]
// CHECK-NEXT: %[[I2:.*]] = arith.addi %[[I0]], %c2 :
// CHECK-NEXT: %[[X2:.*]] = memref.load %[[B]][%[[I2]]]
// CHECK-NEXT: %[[NEW2:.*]] = arith.subi %[[X2]], %[[NEW1]] :
// CHECK-NEXT: memref.store %[[NEW2]], %[[A]][%[[I2]]]
// CHECK-NEXT: scf.yield %[[NEW2]]
// CHECK-NEXT: }{{$}}
// CHECK: %[[DONE:.*]] = arith.muli %[[ROUNDS]], %c3 :
// CHECK: %[[LAST:.*]] = scf.for %{{.*}} = %[[DONE]] to %[[N]] step %c1 iter_args(%{{.*}} = %[[MAIN]])
// CHECK: } {loop.remainder}
// CHECK-NEXT: return %[[LAST]]
func.func @by_three(%a: !row, %b: !row, %n: index, %first: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> i32 {
    %x = memref.load %b[%i] : !row
    %new = arith.subi %x, %old : i32
    memref.store %new, %a[%i] : !row
    scf.yield %new : i32
  } {apply.unroll = 3}
  return %last : i32
}

// With no number, no loop is left.
// CHECK-LABEL: func @fully(
// CHECK-NOT: scf.for
// CHECK: vector.print
// CHECK-NOT: scf.for
// CHECK: vector.print
// CHECK-NOT: scf.for
// CHECK: vector.print
// CHECK-NEXT: return
func.func @fully() {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c2 to %c10 step %c3 {
    vector.print %i : index
  } {apply.unroll}
  return
}

// CHECK-LABEL: func @refused_unknown_trips(
func.func @refused_unknown_trips(%n: index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  // expected-warning @+1 {{'unroll' is refused: the trip count is not a constant, or is above the limit of 4096}}
  scf.for %i = %c2 to %n step %c3 {
    vector.print %i : index
  } {apply.unroll}
  return
}

// CHECK-LABEL: func @no_trips(
// CHECK-NOT: scf.for
// CHECK-NOT: vector.print
// CHECK: return %arg0
func.func @no_trips(%first: index) -> index {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c10 = arith.constant 10 : index
  %last = scf.for %i = %c10 to %c2 step %c1 iter_args(%old = %first) -> index {
    vector.print %old : index
    scf.yield %i : index
  } {apply.unroll}
  return %last : index
}

// Each copy has variables of its own, which must fit the stack. The loop is made normal before that is
// known, so the refusal has something to undo.
// CHECK-LABEL: func @refused_large_variables(
func.func @refused_large_variables(%n: index) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  // expected-warning @+1 {{'unroll' is refused: the copies of its variables would take more than 1048576 bytes of the stack}}
  scf.for %i = %c2 to %n step %c3 {
    %table = memref.alloca() : memref<1024xindex>
    memref.store %i, %table[%i] : memref<1024xindex>
    %x = memref.load %table[%i] : memref<1024xindex>
    vector.print %x : index
  } {apply.unroll = 256}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %five = arith.constant 5 : i32
  scf.for %n = %c0 to %c10 step %c1 {
    %a = func.call @row(%c10) : (index) -> !row
    %b = func.call @row(%c10) : (index) -> !row
    %last = func.call @by_three(%a, %b, %n, %five) : (!row, !row, index, i32) -> i32
    vector.print %last : i32
    func.call @show_row(%a) : (!row) -> ()
  }
  func.call @fully() : () -> ()
  func.call @refused_unknown_trips(%c10) : (index) -> ()
  %same = func.call @no_trips(%c1) : (index) -> index
  vector.print %same : index
  func.call @refused_large_variables(%c10) : (index) -> ()
  return
}
