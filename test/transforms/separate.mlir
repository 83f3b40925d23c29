// The full blocks of a split get a version with a constant trip count.
// RUN: same-transformed %s '/func @after_split/,/^  }/s/\{loop.in_block/&, apply.separate/' | FileCheck %s

!row = memref<?xi32>

// One branch encloses both loops that use the length, and hands on what they compute. The last block is
// marked, so that later steps spend nothing on it.
// CHECK-LABEL: func @two_users(
// CHECK: scf.for
// CHECK: %[[LENGTH:.*]] = arith.minsi %c4,
// CHECK: %[[IS_FULL:.*]] = arith.cmpi eq, %[[LENGTH]], %c4 :
// CHECK: %[[EITHER:.*]] = scf.if %[[IS_FULL]] -> (i32) {
// CHECK-NEXT: scf.for %{{.*}} = %c0 to %c4 step %c1 {
// CHECK: memref.store
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: %[[FULL:.*]] = scf.for %{{.*}} = %c0 to %c4 step %c1 iter_args
// CHECK: scf.yield
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: scf.yield %[[FULL]]
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for %{{.*}} = %c0 to %[[LENGTH]] step %c1 {
// CHECK: } {loop.partial_block, loop.remainder}
// CHECK-NEXT: %[[PARTIAL:.*]] = scf.for %{{.*}} = %c0 to %[[LENGTH]] step %c1 iter_args
// CHECK: } {loop.partial_block, loop.remainder}
// CHECK-NEXT: scf.yield %[[PARTIAL]]
// CHECK-NEXT: }
// CHECK-NEXT: vector.print %[[EITHER]]
func.func @two_users(%a: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  scf.for %start = %c0 to %n step %c4 {
    %rest = arith.subi %n, %start : index
    %length = arith.minsi %c4, %rest : index
    scf.for %i = %c0 to %length step %c1 {
      %at = arith.addi %start, %i : index
      %x = memref.load %a[%at] : !row
      %twice = arith.addi %x, %x : i32
      memref.store %twice, %a[%at] : !row
    } {apply.separate}
    %last = scf.for %i = %c0 to %length step %c1 iter_args(%old = %zero) -> i32 {
      %at = arith.addi %start, %i : index
      %x = memref.load %a[%at] : !row
      %new = arith.subi %x, %old : i32
      scf.yield %new : i32
    }
    vector.print %last : i32
  }
  return
}

// No constant limits these blocks.
// CHECK-LABEL: func @refused_unknown_size(
func.func @refused_unknown_size(%a: !row, %n: index, %size: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %start = %c0 to %n step %size {
    %rest = arith.subi %n, %start : index
    %length = arith.minsi %size, %rest : index
    // expected-warning @+1 {{'separate' is refused: it does not run through a block that may be incomplete}}
    scf.for %i = %c0 to %length step %c1 {
      %at = arith.addi %start, %i : index
      %x = memref.load %a[%at] : !row
      %twice = arith.addi %x, %x : i32
      memref.store %twice, %a[%at] : !row
    } {apply.separate}
  }
  return
}

// The second run of the pass separates the loop that the first has marked as a block.
// CHECK-LABEL: func @after_split(
// CHECK: scf.for
// CHECK: %[[LENGTH:.*]] = arith.minsi %c8,
// CHECK: %[[IS_FULL:.*]] = arith.cmpi eq, %[[LENGTH]], %c8 :
// CHECK: scf.if %[[IS_FULL]] {
// CHECK-NEXT: scf.for %{{.*}} = %c0 to %c8 step %c1 {
// CHECK: } {loop.in_block}
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for %{{.*}} = %c0 to %[[LENGTH]] step %c1 {
// CHECK: } {loop.in_block, loop.partial_block, loop.remainder}
func.func @after_split(%a: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    %y = arith.index_cast %i : index to i32
    %sum = arith.addi %x, %y : i32
    memref.store %sum, %a[%i] : !row
  } {apply.split = 8}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c20 = arith.constant 20 : index
  scf.for %n = %c0 to %c20 step %c1 {
    %a = func.call @row(%c20) : (index) -> !row
    func.call @two_users(%a, %n) : (!row, index) -> ()
    func.call @refused_unknown_size(%a, %n, %c4) : (!row, index, index) -> ()
    func.call @after_split(%a, %n) : (!row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
  }
  return
}
