// Alignment peeling runs a few iterations first, so that the stores of the others start at a multiple of
// so many bytes.
// RUN: same-transformed %s | FileCheck %s

!row = memref<?xi32>

// The gap is from the address of the first store, and not of a load, up to the boundary. A row of under
// 1 KiB has none. The order is kept, so there is no alias check. Only the main loop keeps the attributes.
// CHECK-LABEL: func @add(
// CHECK-SAME: %[[A:.*]]: memref<?xi32>, %[[B:.*]]: memref<?xi32>, %[[FROM:.*]]: index, %[[TO:.*]]: index
// CHECK: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK: arith.muli %[[FROM]],
// CHECK: llvm.ptrtoint
// CHECK: %[[ADDRESS:.*]] = arith.index_castui
// CHECK: %[[BACK:.*]] = arith.subi %c0, %[[ADDRESS]] :
// CHECK: %[[GAP:.*]] = arith.remui %[[BACK]], %c32 :
// CHECK: %[[TRIPS:.*]] = arith.select {{.*}} {loop.trip_count}
// CHECK: %[[IS_LONG:.*]] = arith.cmpi sle, %c256, %[[TRIPS]] :
// CHECK: %[[BYTES:.*]] = arith.select %[[IS_LONG]], %[[GAP]], %c0 :
// CHECK: %[[PEELED:.*]] = arith.divui %[[BYTES]], %c4 :
// CHECK: %[[ALIGNED:.*]] = arith.addi %[[FROM]], %[[PEELED]] :
// CHECK-NOT: scf.if
// CHECK: scf.for %[[I:.*]] = %[[FROM]] to %[[ALIGNED]] step %c1 {
// CHECK: memref.store %{{.*}}, %[[A]][%[[I]]]
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: scf.for %[[I:.*]] = %[[ALIGNED]] to %[[TO]] step %c1 {
// CHECK: memref.store %{{.*}}, %[[A]][%[[I]]]
// CHECK-NEXT: } {loop.full_width}
// CHECK-NEXT: return
func.func @add(%a: !row, %b: !row, %from: index, %to: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %from to %to step %c1 {
    %x = memref.load %b[%i] : !row
    %y = memref.load %a[%i] : !row
    %sum = arith.addi %x, %y : i32
    memref.store %sum, %a[%i] : !row
  } {loop.full_width, apply.peel = 32}
  return
}

// CHECK-LABEL: func @refused_reduction(
func.func @refused_reduction(%a: !row, %b: !row, %from: index, %to: index) -> i32 {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  // expected-warning @+1 {{'peel' is refused: the grouping of its reduction would come to depend on an address}}
  %sum = scf.for %i = %from to %to step %c1 iter_args(%old = %zero) -> i32 {
    %x = memref.load %b[%i] : !row
    memref.store %x, %a[%i] : !row
    %new = arith.addi %old, %x : i32
    scf.yield %new : i32
  } {apply.peel = 32}
  return %sum : i32
}

func.func @refused_two_stores(%a: !row, %b: !row, %from: index, %to: index) {
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'peel' is refused: it is no innermost loop whose one store fills a long row}}
  scf.for %i = %from to %to step %c1 {
    %x = memref.load %b[%i] : !row
    %y = memref.load %a[%i] : !row
    memref.store %x, %a[%i] : !row
    memref.store %y, %b[%i] : !row
  } {apply.peel = 32}
  return
}

// A row that is known to have 1 KiB is long enough, and one with an element less is not.
// CHECK-LABEL: func @long_row(
// CHECK: scf.for %{{.*}} = %c0 to %[[ALIGNED:.*]] step %c1 {
// CHECK: scf.for %{{.*}} = %[[ALIGNED]] to %c256 step %c1 {
func.func @long_row(%a: !row, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  scf.for %i = %c0 to %c256 step %c1 {
    memref.store %x, %a[%i] : !row
  } {apply.peel = 32}
  return
}

// CHECK-LABEL: func @refused_short_row(
func.func @refused_short_row(%a: !row, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c255 = arith.constant 255 : index
  // expected-warning @+1 {{'peel' is refused: it is no innermost loop whose one store fills a long row}}
  scf.for %i = %c0 to %c255 step %c1 {
    memref.store %x, %a[%i] : !row
  } {apply.peel = 32}
  return
}

// Each start within a vector, with no trips, a few, and around the fewest that are aligned.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %c255 = arith.constant 255 : index
  %c265 = arith.constant 265 : index
  %c300 = arith.constant 300 : index
  scf.for %from = %c0 to %c9 step %c1 {
    %a = func.call @row(%c300) : (index) -> !row
    %b = func.call @row(%c300) : (index) -> !row
    func.call @add(%a, %b, %from, %c3) : (!row, !row, index, index) -> ()
    scf.for %to = %c255 to %c265 step %c1 {
      func.call @add(%a, %b, %from, %to) : (!row, !row, index, index) -> ()
    }
    func.call @show_row(%a) : (!row) -> ()
    func.call @refused_two_stores(%a, %b, %from, %c265) : (!row, !row, index, index) -> ()
    %sum = func.call @refused_reduction(%a, %b, %from, %c265) : (!row, !row, index, index) -> i32
    func.call @long_row(%a, %sum) : (!row, i32) -> ()
    func.call @refused_short_row(%b, %sum) : (!row, i32) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @show_row(%b) : (!row) -> ()
  }
  return
}
