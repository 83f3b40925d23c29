// Strip-mining keeps the order of the iterations, so only a bad size refuses it.
// RUN: same-transformed %s | FileCheck %s

!row = memref<?xi32>

// The blocks cover the trips from the lower bound on, and the last may be short. Only the inner loop is
// marked as a block. A recurrence is no obstacle, and needs no alias check.
// CHECK-LABEL: func @unknown_trips(
// CHECK-SAME: %[[A:.*]]: memref<?xi32>, %[[B:.*]]: memref<?xi32>, %[[FROM:.*]]: index, %[[TO:.*]]: index
// CHECK-DAG: %[[RUNS:.*]] = arith.cmpi slt, %[[FROM]], %[[TO]] :
// CHECK-DAG: %[[SPAN:.*]] = arith.subi %[[TO]], %[[FROM]] :
// CHECK: %[[TRIPS:.*]] = arith.select %[[RUNS]], %[[SPAN]], %c0 {loop.trip_count}
// CHECK: %[[BLOCKS:.*]] = arith.ceildivsi %[[TRIPS]], %c4 :
// CHECK-NOT: scf.if
// CHECK: scf.for %[[O:.*]] = %c0 to %[[BLOCKS]] step %c1 {
// CHECK: %[[START:.*]] = arith.muli %[[O]], %c4 :
// CHECK-DAG: %[[REST:.*]] = arith.subi %[[TRIPS]], %[[START]] :
// CHECK-DAG: %[[LENGTH:.*]] = arith.minsi %c4, %[[REST]] :
// CHECK-DAG: %[[FIRST:.*]] = arith.addi %[[FROM]], %[[START]] :
// CHECK: scf.for %[[I:.*]] = %c0 to %[[LENGTH]] step %c1 {
// CHECK: %[[AT:.*]] = arith.addi %[[FIRST]], %[[I]] :
// CHECK: memref.load %[[B]][%[[AT]]]
// CHECK: memref.store
// CHECK-NEXT: } {loop.in_block}
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: return
func.func @unknown_trips(%a: !row, %b: !row, %from: index, %to: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %from to %to step %c1 {
    %x = memref.load %b[%i] : !row
    %next = arith.addi %i, %c1 : index
    %y = memref.load %a[%next] : !row
    %sum = arith.addi %x, %y : i32
    memref.store %sum, %a[%next] : !row
  } {apply.split = 4}
  return
}

// CHECK-LABEL: func @refused_size(
func.func @refused_size(%a: !row, %b: !row, %from: index, %to: index) {
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'split' is refused: it takes a number from 1 to 1024}}
  scf.for %i = %from to %to step %c1 {
    %x = memref.load %b[%i] : !row
    memref.store %x, %a[%i] : !row
  } {apply.split = 0}
  return
}

// Where the size divides the trip count, all blocks are full. Both loops inherit a promise, and a carried
// value goes through both.
// CHECK-LABEL: func @full_blocks(
// CHECK: %[[ALL:.*]] = scf.for %{{.*}} = %c0 to %c3 step %c1 iter_args(%[[OLD:.*]] = %arg1)
// CHECK-NOT: arith.minsi
// CHECK: %[[BLOCK:.*]] = scf.for %{{.*}} = %c0 to %c4 step %c1 iter_args(%{{.*}} = %[[OLD]])
// CHECK: } {loop.in_block, loop.ivdep}
// CHECK-NEXT: scf.yield %[[BLOCK]]
// CHECK-NEXT: } {loop.ivdep}
// CHECK-NEXT: return %[[ALL]]
func.func @full_blocks(%a: !row, %first: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %last = scf.for %i = %c0 to %c12 step %c1 iter_args(%old = %first) -> i32 {
    %x = memref.load %a[%i] : !row
    %new = arith.subi %x, %old : i32
    scf.yield %new : i32
  } {loop.ivdep, apply.split = 4}
  return %last : i32
}

// The size counts iterations, whatever the step and the type of the counter. Here there are 29.
// CHECK-LABEL: func @narrow_counter(
// CHECK: scf.for %{{.*}} = %c0 to %c8 step %c1
// CHECK: %[[REST:.*]] = arith.subi %c29,
// CHECK: %[[LENGTH:.*]] = arith.minsi %c4, %[[REST]] :
// CHECK: scf.for %{{.*}} = %c0 to %[[LENGTH]] step %c1
// CHECK: } {loop.in_block}
func.func @narrow_counter() {
  %from = arith.constant -100 : i8
  %to = arith.constant 100 : i8
  %step = arith.constant 7 : i8
  scf.for %i = %from to %to step %step : i8 {
    vector.print %i : i8
  } {apply.split = 4}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c20 = arith.constant 20 : index
  %five = arith.constant 5 : i32
  %a = func.call @row(%c20) : (index) -> !row
  %b = func.call @row(%c20) : (index) -> !row
  scf.for %to = %c0 to %c20 step %c1 {
    func.call @unknown_trips(%a, %b, %c3, %to) : (!row, !row, index, index) -> ()
    func.call @unknown_trips(%a, %a, %c0, %to) : (!row, !row, index, index) -> ()
    func.call @refused_size(%b, %a, %c3, %to) : (!row, !row, index, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
  }
  %last = func.call @full_blocks(%a, %five) : (!row, i32) -> i32
  vector.print %last : i32
  func.call @narrow_counter() : () -> ()
  return
}
