// Vectorization runs one iteration in each lane, all in lockstep. The number is the width.
// RUN: same-transformed %s 's/\{loop.id = 1 : i64/&, apply.vectorize = 4/' | FileCheck %s

!row = memref<?xi32>
!grid = memref<?x?xi32>

// Whole vectors come first, and then the rest in one step under a mask. The arrays may overlap, and where
// they do, the loop runs as it was.
// CHECK-LABEL: func @shift(
// CHECK-SAME: %[[A:.*]]: memref<?xi32>, %[[B:.*]]: memref<?xi32>, %[[N:.*]]: index
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[A]]
// CHECK-DAG: memref.extract_aligned_pointer_as_index %[[B]]
// CHECK: %[[APART:.*]] = arith.ori
// CHECK: scf.if %[[APART]] {
// CHECK: %[[TRIPS:.*]] = arith.select %{{.*}}, %[[N]], %c0 {loop.trip_count}
// CHECK: %[[ROUNDS:.*]] = arith.divsi %[[TRIPS]], %c4 :
// CHECK: scf.for %[[O:.*]] = %c0 to %[[ROUNDS]] step %c1 {
// CHECK-NEXT: %[[I:.*]] = arith.muli %[[O]], %c4 :
// CHECK-NEXT: %[[X:.*]] = vector.load %[[B]][%[[I]]] : memref<?xi32>, vector<4xi32>
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %c1, %[[I]] :
// CHECK-NEXT: vector.store %[[X]], %[[A]][%[[NEXT]]] : memref<?xi32>, vector<4xi32>
// CHECK-NEXT: }
// CHECK: %[[DONE:.*]] = arith.muli %[[ROUNDS]], %c4 :
// CHECK: %[[LEFT:.*]] = arith.subi %[[TRIPS]], %[[DONE]] :
// CHECK: %[[IS_NEEDED:.*]] = arith.cmpi slt, %c0, %[[LEFT]] :
// CHECK: %[[MASK:.*]] = arith.cmpi slt, {{.*}} : vector<4xi32>
// CHECK: scf.if %[[IS_NEEDED]] {
// CHECK-NEXT: %[[X:.*]] = vector.maskedload %[[B]][%[[DONE]]], %[[MASK]], %{{.*}} {loop.ignores_inactive_lanes}
// CHECK-NEXT: vector.maskedstore %[[A]][%{{.*}}], %[[MASK]], %[[X]] {loop.ignores_inactive_lanes}
// CHECK: scf.for %{{.*}} = %c0 to %[[N]] step %c1 {
// CHECK-NOT: vector
// CHECK: } {loop.remainder}
func.func @shift(%a: !row, %b: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %b[%i] : !row
    %next = arith.addi %i, %c1 : index
    memref.store %x, %a[%next] : !row
  } {apply.vectorize = 4}
  return
}

// CHECK-LABEL: func @refused_recurrence(
func.func @refused_recurrence(%a: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'vectorize' is refused: it would reverse a dependence: {{.*}} at distance (1)}}
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    %next = arith.addi %i, %c1 : index
    memref.store %x, %a[%next] : !row
  } {apply.vectorize = 4}
  return
}

// A dependence over two iterations leaves two lanes.
// CHECK-LABEL: func @distant(
// CHECK-NOT: vector<4x
// CHECK: vector.store {{.*}} vector<2xi32>
// CHECK-NOT: vector<4x
func.func @distant(%a: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : !row
    %next = arith.addi %i, %c2 : index
    memref.store %x, %a[%next] : !row
  } {apply.vectorize = 4}
  return
}

// An indirect update needs the promise that no two iterations meet. Then nothing is checked.
// CHECK-LABEL: func @promised(
// CHECK-NOT: memref.extract_aligned_pointer_as_index
// CHECK: scf.for
// CHECK: %[[AT:.*]] = arith.index_cast %{{.*}} : vector<4xi32> to vector<4xindex>
// CHECK: vector.gather %arg0[%c0] [%[[AT]]]
// CHECK: vector.scatter %arg0[%c0] [%[[AT]]]
// CHECK-NEXT: } {loop.ivdep, loop_annotation
func.func @promised(%a: !row, %keys: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %key = memref.load %keys[%i] : !row
    %at = arith.index_cast %key : i32 to index
    %x = memref.load %a[%at] : !row
    %sum = arith.addi %x, %key : i32
    memref.store %sum, %a[%at] : !row
  } {loop.ivdep, apply.vectorize = 4}
  return
}

// CHECK-LABEL: func @refused_indirect(
func.func @refused_indirect(%a: !row, %keys: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning-re @+1 {{'vectorize' is refused: it may reverse a dependence: {{.*}} 'ivdep' on the loop {{.*}} would allow it}}
  scf.for %i = %c0 to %n step %c1 {
    %key = memref.load %keys[%i] : !row
    %at = arith.index_cast %key : i32 to index
    %x = memref.load %a[%at] : !row
    %sum = arith.addi %x, %key : i32
    memref.store %sum, %a[%at] : !row
  } {apply.vectorize = 4}
  return
}

// Each lane has a sum of its own, and the first starts with the first value. Floats must allow
// reassociation for that. These sums are exact in any order.
// CHECK-LABEL: func @sum(
// CHECK: %[[NEUTRAL:.*]] = arith.constant -0.0{{.*}} : f64
// CHECK: %[[ZEROS:.*]] = vector.broadcast %[[NEUTRAL]] : f64 to vector<4xf64>
// CHECK: %[[FIRST:.*]] = vector.insert %arg2, %[[ZEROS]] [0]
// CHECK: %[[MAIN:.*]] = scf.for {{.*}} iter_args(%[[OLD:.*]] = %[[FIRST]]) -> (vector<4xf64>)
// CHECK: arith.addf %[[OLD]], {{.*}} : vector<4xf64>
// CHECK: %[[SUMS:.*]] = scf.if
// CHECK: vector.maskedload %{{.*}}], %[[MASK:[^,]*]],
// CHECK: %[[NEW:.*]] = arith.addf %[[MAIN]],
// CHECK: arith.select %[[MASK]], %[[NEW]], %[[MAIN]] :
// CHECK: vector.shuffle %[[SUMS]], %[[SUMS]] [2, 3, 0, 1]
// CHECK: vector.shuffle {{.*}} [1, 0, 3, 2]
// CHECK-NEXT: %[[ALL:.*]] = arith.addf
// CHECK-NEXT: %[[SUM:.*]] = vector.extract %[[ALL]][0]
// CHECK-NEXT: return %[[SUM]]
func.func @sum(%a: !row, %n: index, %first: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> f64 {
    %whole = memref.load %a[%i] : !row
    %x = arith.sitofp %whole : i32 to f64
    %new = arith.addf %old, %x fastmath<reassoc> : f64
    scf.yield %new : f64
  } {apply.vectorize = 4}
  return %sum : f64
}

// CHECK-LABEL: func @refused_strict_sum(
func.func @refused_strict_sum(%a: !row, %n: index, %first: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'vectorize' is refused: it would reorder a floating-point reduction}}
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> f64 {
    %whole = memref.load %a[%i] : !row
    %x = arith.sitofp %whole : i32 to f64
    %new = arith.addf %old, %x : f64
    scf.yield %new : f64
  } {apply.vectorize = 4}
  return %sum : f64
}

// The lanes of an outer loop go through its inner loop together, which may be a recurrence.
// CHECK-LABEL: func @outer(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32>, %[[M:.*]]: index
// CHECK: scf.for %[[O:.*]] = %c0 to %c2 step %c1 {
// CHECK: %[[J:.*]] = arith.muli %[[O]], %c4 :
// CHECK: scf.for %[[I:.*]] = %c1 to %[[M]] step %c1 {
// CHECK-COUNT-2: vector.load %[[A]][%{{.*}}, %[[J]]] : memref<?x?xi32>, vector<4xi32>
// CHECK: vector.store %{{.*}}, %[[A]][%[[I]], %[[J]]] : memref<?x?xi32>, vector<4xi32>
// CHECK-NEXT: } {loop_annotation = #{{.*}}}
// CHECK-NEXT: } {loop_annotation = #{{.*}}}
// CHECK-NEXT: return
func.func @outer(%a: !grid, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %j = %c0 to %c8 step %c1 {
    scf.for %i = %c1 to %m step %c1 {
      %up = arith.subi %i, %c1 : index
      %x = memref.load %a[%up, %j] : !grid
      %y = memref.load %a[%i, %j] : !grid
      %sum = arith.addi %x, %y : i32
      memref.store %sum, %a[%i, %j] : !grid
    }
  } {apply.vectorize = 4}
  return
}

// Four neighbours in each of four rows form a square. It is loaded row by row and transposed in registers,
// in two rounds of shuffles. The rest is left to a scalar loop.
// CHECK-LABEL: func @square(
// CHECK-SAME: %[[OUT:.*]]: memref<?x?xi32> {llvm.noalias}, %[[A:.*]]: memref<?x?xi32> {llvm.noalias}, %[[N:.*]]: index
// CHECK: scf.for
// CHECK: %[[J0:.*]] = arith.muli %{{.*}}, %c4 :
// CHECK: %[[R0:.*]] = vector.load %[[A]][%[[J0]], %c0]
// CHECK: %[[J1:.*]] = arith.addi %[[J0]], %c1 :
// CHECK: %[[R1:.*]] = vector.load %[[A]][%[[J1]], %c0]
// CHECK: %[[J2:.*]] = arith.addi %[[J0]], %c2 :
// CHECK: %[[R2:.*]] = vector.load %[[A]][%[[J2]], %c0]
// CHECK: %[[J3:.*]] = arith.addi %[[J0]], %c3 :
// CHECK: %[[R3:.*]] = vector.load %[[A]][%[[J3]], %c0]
// CHECK-DAG: %[[T0:.*]] = vector.shuffle %[[R0]], %[[R1]] [0, 4, 2, 6]
// CHECK-DAG: %[[T1:.*]] = vector.shuffle %[[R0]], %[[R1]] [1, 5, 3, 7]
// CHECK-DAG: %[[T2:.*]] = vector.shuffle %[[R2]], %[[R3]] [0, 4, 2, 6]
// CHECK-DAG: %[[T3:.*]] = vector.shuffle %[[R2]], %[[R3]] [1, 5, 3, 7]
// CHECK-DAG: %[[C0:.*]] = vector.shuffle %[[T0]], %[[T2]] [0, 1, 4, 5]
// CHECK-DAG: %[[C1:.*]] = vector.shuffle %[[T1]], %[[T3]] [0, 1, 4, 5]
// CHECK-DAG: %[[C2:.*]] = vector.shuffle %[[T0]], %[[T2]] [2, 3, 6, 7]
// CHECK-DAG: %[[C3:.*]] = vector.shuffle %[[T1]], %[[T3]] [2, 3, 6, 7]
// CHECK: vector.store %[[C0]], %[[OUT]][%c0, %[[J0]]]
// CHECK-NEXT: vector.store %[[C1]], %[[OUT]][%c1, %[[J0]]]
// CHECK-NEXT: vector.store %[[C2]], %[[OUT]][%c2, %[[J0]]]
// CHECK-NEXT: vector.store %[[C3]], %[[OUT]][%c3, %[[J0]]]
// CHECK-NEXT: }
// CHECK-NEXT: %[[DONE:.*]] = arith.muli %{{.*}}, %c4 :
// CHECK-NEXT: scf.for %{{.*}} = %[[DONE]] to %[[N]] step %c1 {
// CHECK-NOT: vector
// CHECK: } {loop.remainder, loop_annotation
func.func @square(%out: !grid {llvm.noalias}, %a: !grid {llvm.noalias}, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.for %j = %c0 to %n step %c1 {
    %x0 = memref.load %a[%j, %c0] : !grid
    %x1 = memref.load %a[%j, %c1] : !grid
    %x2 = memref.load %a[%j, %c2] : !grid
    %x3 = memref.load %a[%j, %c3] : !grid
    memref.store %x0, %out[%c0, %j] : !grid
    memref.store %x1, %out[%c1, %j] : !grid
    memref.store %x2, %out[%c2, %j] : !grid
    memref.store %x3, %out[%c3, %j] : !grid
  } {apply.vectorize = 4}
  return
}

// With a gap among them they form none, and each is gathered.
// CHECK-LABEL: func @no_square(
// CHECK-NOT: vector.shuffle
// CHECK-COUNT-4: vector.gather
// CHECK-NOT: vector.shuffle
func.func @no_square(%out: !grid {llvm.noalias}, %a: !grid {llvm.noalias}, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  scf.for %j = %c0 to %n step %c1 {
    %x0 = memref.load %a[%j, %c0] : !grid
    %x1 = memref.load %a[%j, %c1] : !grid
    %x2 = memref.load %a[%j, %c2] : !grid
    %x3 = memref.load %a[%j, %c4] : !grid
    memref.store %x0, %out[%c0, %j] : !grid
    memref.store %x1, %out[%c1, %j] : !grid
    memref.store %x2, %out[%c2, %j] : !grid
    memref.store %x3, %out[%c3, %j] : !grid
  } {apply.vectorize = 4}
  return
}

// Unroll-and-jam makes such a square of a plain transposition. The second run of the pass finds the joint
// loop by its number.
// CHECK-LABEL: func @after_jam(
// CHECK-NOT: vector.gather
// CHECK-COUNT-4: vector.load
// CHECK-COUNT-8: vector.shuffle
// CHECK-COUNT-4: vector.store
// CHECK-NOT: vector.gather
// CHECK-LABEL: func @main(
func.func @after_jam(%out: !grid, %a: !grid, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %a[%j, %i] : !grid
      memref.store %x, %out[%i, %j] : !grid
    } {loop.id = 1}
  } {apply.jam = 4}
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c11 = arith.constant 11 : index
  %c12 = arith.constant 12 : index
  %five = arith.constant 5.0 : f64
  %keys = func.call @row(%c12) : (index) -> !row
  affine.for %i = 0 to 12 {
    %at = affine.apply affine_map<(i) -> (i * 5 mod 12)>(%i)
    %key = arith.index_cast %at : index to i32
    memref.store %key, %keys[%i] : !row
  }
  scf.for %n = %c0 to %c11 step %c1 {
    %a = func.call @row(%c12) : (index) -> !row
    %b = func.call @row(%c12) : (index) -> !row
    %some = func.call @sum(%a, %n, %five) : (!row, index, f64) -> f64
    %all = func.call @refused_strict_sum(%b, %n, %some) : (!row, index, f64) -> f64
    %exact = arith.fptosi %all : f64 to i64
    vector.print %exact : i64
    func.call @shift(%a, %b, %n) : (!row, !row, index) -> ()
    func.call @promised(%a, %keys, %n) : (!row, !row, index) -> ()
    func.call @refused_indirect(%a, %keys, %n) : (!row, !row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @distant(%a, %n) : (!row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @refused_recurrence(%a, %n) : (!row, index) -> ()
    func.call @shift(%b, %b, %n) : (!row, !row, index) -> ()
    func.call @show_row(%a) : (!row) -> ()
    func.call @show_row(%b) : (!row) -> ()

    %in = func.call @grid(%c12, %c12) : (index, index) -> !grid
    %out = func.call @grid(%c12, %c12) : (index, index) -> !grid
    func.call @outer(%in, %n) : (!grid, index) -> ()
    func.call @square(%out, %in, %n) : (!grid, !grid, index) -> ()
    func.call @show_grid(%out) : (!grid) -> ()
    func.call @no_square(%out, %in, %n) : (!grid, !grid, index) -> ()
    func.call @show_grid(%out) : (!grid) -> ()
    func.call @after_jam(%out, %in, %n) : (!grid, !grid, index) -> ()
    func.call @after_jam(%in, %in, %n) : (!grid, !grid, index) -> ()
    func.call @show_grid(%out) : (!grid) -> ()
    func.call @show_grid(%in) : (!grid) -> ()
  }
  return
}
