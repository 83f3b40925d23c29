// Packing copies what one iteration uses of a memref into a dense buffer. The number is the position of
// the memref among the function's arguments.
// RUN: same-transformed %s | FileCheck %s

!grid = memref<?x?xi32>

// The column is copied once, if there are rows to read it. The buffer has no dimension for those, and
// nothing is copied back. A store to the other array could change the column, hence the alias check.
// CHECK-LABEL: func @column(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[B:.*]]: memref<?x?xi32>, %[[M:.*]]: index, %[[N:.*]]: index
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[B]]
// CHECK: %[[APART:.*]] = arith.ori
// CHECK: scf.if %[[APART]] {
// CHECK: %[[HAS_ROWS:.*]] = arith.cmpi slt, %c0, %[[M]] :
// CHECK: scf.for %[[J:.*]] = %c0 to %[[N]] step %c1 {
// CHECK-NEXT: %[[BUFFER:.*]] = memref.alloca() {{.*}}: memref<6xi32>
// CHECK-NEXT: scf.if %[[HAS_ROWS]] {
// CHECK-NEXT: scf.for %[[K:.*]] = %c0 to %c6 step %c1 {
// CHECK-NEXT: %[[X:.*]] = memref.load %[[B]][%[[K]], %[[J]]]
// CHECK-NEXT: memref.store %[[X]], %[[BUFFER]][%[[K]]]
// CHECK: scf.for %{{.*}} = %c0 to %[[M]] step %c1 {
// CHECK-NEXT: scf.for %[[K:.*]] = %c0 to %c6 step %c1 {
// CHECK-NEXT: memref.load %[[BUFFER]][%[[K]]]
// CHECK-NOT: %[[B]][
// CHECK: } else {
// CHECK-NOT: memref.alloca
// CHECK: memref.load %[[B]]
// CHECK-COUNT-3: } {loop.remainder}
func.func @column(%a: !grid, %b: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.for %j = %c0 to %n step %c1 {
    scf.for %i = %c0 to %m step %c1 {
      scf.for %k = %c0 to %c6 step %c1 {
        %x = memref.load %b[%k, %j] : !grid
        %twice = arith.addi %x, %x : i32
        memref.store %twice, %a[%i, %k] : !grid
      }
    }
  } {apply.pack = 1}
  return
}

// CHECK-LABEL: func @refused_overwritten(
func.func @refused_overwritten(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  // expected-warning-re @+1 {{'pack' is refused: {{.*}} may touch one element within an iteration, and a copy would miss the write}}
  scf.for %j = %c0 to %n step %c1 {
    scf.for %i = %c0 to %m step %c1 {
      scf.for %k = %c0 to %c6 step %c1 {
        %x = memref.load %a[%k, %j] : !grid
        %twice = arith.addi %x, %x : i32
        memref.store %twice, %a[%i, %k] : !grid
      }
    }
  } {apply.pack = 0}
  return
}

// What is written is copied back at the end of the iteration. A buffer of unknown size is on the heap.
// CHECK-LABEL: func @written(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[M:.*]]: index, %[[N:.*]]: index
// CHECK: %[[SPAN:.*]] = arith.subi %[[M]], %c1 :
// CHECK: %[[TRIPS:.*]] = arith.select %{{.*}}, %[[SPAN]], %c0 {loop.trip_count}
// CHECK: %[[HEAP:.*]] = memref.alloc(%[[TRIPS]])
// CHECK: %[[BUFFER:.*]] = hint.scratch %[[HEAP]]
// CHECK: scf.for %[[J:.*]] = %c0 to %[[N]] step %c1 {
// CHECK-NEXT: scf.for %[[K:.*]] = %c1 to %[[M]] step %c1 {
// CHECK-NEXT: %[[AT:.*]] = arith.subi %[[K]], %c1 :
// CHECK-NEXT: %[[X:.*]] = memref.load %[[A]][%[[K]], %[[J]]]
// CHECK-NEXT: memref.store %[[X]], %[[BUFFER]][%[[AT]]]
// CHECK: scf.for %[[K:.*]] = %c1 to %[[M]] step %c1 {
// CHECK-NEXT: %[[AT:.*]] = arith.subi %[[K]], %c1 :
// CHECK-NEXT: memref.load %[[BUFFER]][%[[AT]]]
// CHECK-NEXT: %[[TWICE:.*]] = arith.addi
// CHECK-NEXT: memref.store %[[TWICE]], %[[BUFFER]][%[[AT]]]
// CHECK: scf.for %[[K:.*]] = %c1 to %[[M]] step %c1 {
// CHECK-NEXT: %[[AT:.*]] = arith.subi %[[K]], %c1 :
// CHECK-NEXT: %[[X:.*]] = memref.load %[[BUFFER]][%[[AT]]]
// CHECK-NEXT: memref.store %[[X]], %[[A]][%[[K]], %[[J]]]
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %[[HEAP]]
func.func @written(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %j = %c0 to %n step %c1 {
    scf.for %k = %c1 to %m step %c1 {
      %x = memref.load %a[%k, %j] : !grid
      %twice = arith.addi %x, %x : i32
      memref.store %twice, %a[%k, %j] : !grid
    }
  } {apply.pack = 0}
  return
}

// CHECK-LABEL: func @refused_partly_written(
func.func @refused_partly_written(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  // expected-warning @+1 {{'pack' is refused: it writes only some of the elements, so the buffer could not be copied back}}
  scf.for %j = %c0 to %n step %c1 {
    scf.for %k = %c1 to %m step %c1 {
      %x = memref.load %a[%k, %j] : !grid
      %is_negative = arith.cmpi slt, %x, %zero : i32
      scf.if %is_negative {
        memref.store %zero, %a[%k, %j] : !grid
      }
    }
  } {apply.pack = 0}
  return
}

func.func @refused_no_such_argument(%a: !grid, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'pack' is refused: the loop accesses no such argument}}
  scf.for %j = %c0 to %n step %c1 {
    %x = memref.load %a[%c0, %j] : !grid
    memref.store %x, %a[%c1, %j] : !grid
  } {apply.pack = 2}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  scf.for %m = %c0 to %c8 step %c1 {
    %a = func.call @grid(%c8, %c8) : (index, index) -> !grid
    %b = func.call @grid(%c8, %c8) : (index, index) -> !grid
    func.call @column(%a, %b, %m, %c5) : (!grid, !grid, index, index) -> ()
    func.call @column(%b, %b, %m, %c5) : (!grid, !grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @show_grid(%b) : (!grid) -> ()
    func.call @written(%a, %m, %c5) : (!grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @refused_partly_written(%a, %m, %c5) : (!grid, index, index) -> ()
    func.call @refused_overwritten(%b, %m, %c5) : (!grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @show_grid(%b) : (!grid) -> ()
  }
  return
}
