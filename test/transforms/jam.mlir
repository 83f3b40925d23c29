// Unroll-and-jam: the copies of an outer loop's body share their inner loops.
// RUN: same-transformed %s | FileCheck %s

!grid = memref<?x?xi32>

// The dependence has the distance (1, 1), so the second copy may follow the first at once. The inner loop
// now carries that dependence, and loses its promise.
// CHECK-LABEL: func @forward(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[M:.*]]: index, %[[N:.*]]: index
// CHECK: %[[TRIPS:.*]] = arith.select %{{.*}}, %[[M]], %c0 {loop.trip_count}
// CHECK: %[[PAIRS:.*]] = arith.divsi %[[TRIPS]], %c2 :
// CHECK-NOT: scf.if
// CHECK: scf.for %[[O:.*]] = %c0 to %[[PAIRS]] step %c1 {
// CHECK: %[[I0:.*]] = arith.muli %[[O]], %c2 :
// CHECK: %[[I1:.*]] = arith.addi %[[I0]], %c1 :
// CHECK: %[[I2:.*]] = arith.addi %[[I1]], %c1 :
// CHECK: scf.for %[[J:.*]] = %c0 to %[[N]] step %c1 {
// CHECK-NEXT: %[[RIGHT:.*]] = arith.addi %[[J]], %c1 :
// CHECK-NEXT: %[[X0:.*]] = memref.load %[[A]][%[[I0]], %[[J]]]
// CHECK-NEXT: memref.store %[[X0]], %[[A]][%[[I1]], %[[RIGHT]]]
// CHECK-NEXT: %[[X1:.*]] = memref.load %[[A]][%[[I1]], %[[J]]]
// CHECK-NEXT: memref.store %[[X1]], %[[A]][%[[I2]], %[[RIGHT]]]
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: }{{$}}
// CHECK: %[[DONE:.*]] = arith.muli %[[PAIRS]], %c2 :
// CHECK: scf.for %{{.*}} = %[[DONE]] to %[[M]] step %c1 {
// CHECK-COUNT-2: } {{.*}}loop.remainder}
func.func @forward(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    %down = arith.addi %i, %c1 : index
    scf.for %j = %c0 to %n step %c1 {
      %right = arith.addi %j, %c1 : index
      %x = memref.load %a[%i, %j] : !grid
      memref.store %x, %a[%down, %right] : !grid
    } {loop.ivdep}
  } {apply.jam = 2}
  return
}

// CHECK-LABEL: func @refused_backward(
func.func @refused_backward(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'jam' is refused: it would reverse a dependence: {{.*}} at distance (1, -1)}}
  scf.for %i = %c0 to %m step %c1 {
    %down = arith.addi %i, %c1 : index
    scf.for %j = %c0 to %n step %c1 {
      %right = arith.addi %j, %c1 : index
      %x = memref.load %a[%i, %right] : !grid
      memref.store %x, %a[%down, %j] : !grid
    } {loop.ivdep}
  } {apply.jam = 2}
  return
}

// A backward dependence over two rows does not join the rows of one pair. It does join two of three.
// CHECK-LABEL: func @distant(
// CHECK: scf.for
// CHECK: scf.for
// CHECK-COUNT-2: memref.store
// CHECK-NEXT: }{{$}}
func.func @distant(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %m step %c1 {
    %down = arith.addi %i, %c2 : index
    scf.for %j = %c0 to %n step %c1 {
      %right = arith.addi %j, %c1 : index
      %x = memref.load %a[%i, %right] : !grid
      memref.store %x, %a[%down, %j] : !grid
    }
  } {apply.jam = 2}
  return
}

// CHECK-LABEL: func @refused_within_reach(
func.func @refused_within_reach(%a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  // expected-warning-re @+1 {{'jam' is refused: it would reverse a dependence: {{.*}} at distance (2, -1)}}
  scf.for %i = %c0 to %m step %c1 {
    %down = arith.addi %i, %c2 : index
    scf.for %j = %c0 to %n step %c1 {
      %right = arith.addi %j, %c1 : index
      %x = memref.load %a[%i, %right] : !grid
      memref.store %x, %a[%down, %j] : !grid
    }
  } {apply.jam = 3}
  return
}

// The joint loop carries a value for each copy. The second copy now reads before the first has stored,
// which takes an alias check.
// CHECK-LABEL: func @row_sums(
// CHECK-SAME: %[[OUT:.*]]: memref<?x?xi32>, %[[A:.*]]: memref<?x?xi32>, %{{.*}}: index, %[[N:.*]]: index
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[OUT]]
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK: %[[APART:.*]] = arith.ori
// CHECK: scf.if %[[APART]] {
// CHECK: %[[SUMS:.*]]:2 = scf.for %{{.*}} = %c0 to %[[N]] step %c1 iter_args(%{{.*}} = %c0_i32, %{{.*}} = %c0_i32)
// CHECK-COUNT-2: memref.load %[[A]]
// CHECK: scf.yield
// CHECK: memref.store %[[SUMS]]#0, %[[OUT]]
// CHECK: memref.store %[[SUMS]]#1, %[[OUT]]
// CHECK: } else {
// CHECK-COUNT-2: } {loop.remainder}
func.func @row_sums(%out: !grid, %a: !grid, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  scf.for %i = %c0 to %m step %c1 {
    %sum = scf.for %j = %c0 to %n step %c1 iter_args(%old = %zero) -> i32 {
      %x = memref.load %a[%i, %j] : !grid
      %new = arith.addi %old, %x : i32
      scf.yield %new : i32
    }
    %down = arith.addi %i, %c1 : index
    memref.store %sum, %out[%down, %c0] : !grid
  } {apply.jam = 2}
  return
}

// CHECK-LABEL: func @refused_innermost(
func.func @refused_innermost(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'jam' is refused: the loop has no inner loop}}
  scf.for %i = %c0 to %n step %c1 {
    vector.print %i : index
  } {apply.jam = 2}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c8 = arith.constant 8 : index
  scf.for %m = %c0 to %c6 step %c1 {
    %a = func.call @grid(%c8, %c8) : (index, index) -> !grid
    %b = func.call @grid(%c8, %c8) : (index, index) -> !grid
    func.call @row_sums(%a, %b, %m, %c5) : (!grid, !grid, index, index) -> ()
    func.call @row_sums(%b, %b, %m, %c5) : (!grid, !grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @show_grid(%b) : (!grid) -> ()
    func.call @forward(%a, %m, %c5) : (!grid, index, index) -> ()
    func.call @distant(%b, %m, %c5) : (!grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @show_grid(%b) : (!grid) -> ()
    func.call @refused_backward(%a, %m, %c5) : (!grid, index, index) -> ()
    func.call @refused_within_reach(%b, %m, %c5) : (!grid, index, index) -> ()
    func.call @show_grid(%a) : (!grid) -> ()
    func.call @show_grid(%b) : (!grid) -> ()
  }
  return
}
