// A loop that fills a huge array gets a version whose stores may bypass the caches.
// RUN: same-transformed %s | FileCheck %s
//
// The vectorizer acts on the mark that this leaves. The pass skips the requests of a remainder, so the
// second run asks in place of that flag. A non-temporal store that is not aligned would fault.
// RUN: same-transformed %s '/\{loop.nontemporal\}/{n;s/loop.remainder/apply.vectorize = 4/}' \
// RUN:   | FileCheck %s --check-prefix=VECTOR

!row = memref<?xi32>
!rows = memref<?x?xi32, strided<[0, 1]>>

// The version is for an array of 48 MiB and a row of 1 KiB. Plain stores lead up to a cache line's
// boundary, and only those from there on are marked. One fence follows the whole nest.
// CHECK-LABEL: func @fill(
// CHECK-SAME: %[[A:.*]]: memref<?x?xi32, strided<[0, 1]>>, %{{.*}}: memref<?xi32>, %[[M:.*]]: index, %[[FROM:.*]]: index, %[[TO:.*]]: index
// CHECK-DAG: %[[IS_LONG:.*]] = arith.cmpi sle, %c256,
// CHECK-DAG: %[[IS_HUGE:.*]] = arith.cmpi sle, %c12582912,
// CHECK: %[[PAYS:.*]] = arith.andi %[[IS_HUGE]], %[[IS_LONG]] :
// CHECK: %[[LAST:.*]] = arith.subi %[[TO]], %c1 :
// CHECK: scf.for %[[I:.*]] = %c0 to %[[M]] step %c1 {
// CHECK: llvm.ptrtoint
// CHECK: %[[ADDRESS:.*]] = arith.index_castui
// CHECK: %[[BACK:.*]] = arith.subi %c0, %[[ADDRESS]] :
// CHECK: %[[GAP:.*]] = arith.remui %[[BACK]], %c64 :
// CHECK: %[[SKEW:.*]] = arith.remui %[[GAP]], %c4 :
// CHECK: %[[CAN_ALIGN:.*]] = arith.cmpi eq, %[[SKEW]], %c0 :
// CHECK: %[[STREAMS:.*]] = arith.andi %[[PAYS]], %[[CAN_ALIGN]] :
// CHECK: %[[PEELED:.*]] = arith.divui %[[GAP]], %c4 :
// CHECK: %[[ALIGNED:.*]] = arith.addi %[[FROM]], %[[PEELED]] :
// CHECK: scf.if %[[STREAMS]] {
// CHECK-NEXT: memref.prefetch %[[A]][%[[I]], %[[LAST]]], write
// CHECK-NEXT: scf.for %[[J:.*]] = %[[FROM]] to %[[ALIGNED]] step %c1 {
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store %{{.*}}, %[[A]][%[[I]], %[[J]]] :
// CHECK-NEXT: }
// CHECK-NEXT: scf.for %[[J:.*]] = %[[ALIGNED]] to %[[TO]] step %c1 {
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store %{{.*}}, %[[A]][%[[I]], %[[J]]] {loop.nontemporal} :
// CHECK-NEXT: } {loop.remainder}
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.for %[[J:.*]] = %[[FROM]] to %[[TO]] step %c1 {
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store %{{.*}}, %[[A]][%[[I]], %[[J]]] :
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: scf.if %[[IS_HUGE]] {
// CHECK-NEXT: llvm.fence seq_cst
// VECTOR-LABEL: func @fill(
// VECTOR-NOT: vector.store
// VECTOR: vector.store {{.*}} {alignment = 16 : i64, nontemporal = true} : {{.*}} vector<4xi32>
// VECTOR-NOT: vector.store
// VECTOR: vector.maskedstore
// VECTOR-NOT: vector.store
// VECTOR: llvm.fence seq_cst
func.func @fill(%a: !rows, %b: !row, %m: index, %from: index, %to: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %from to %to step %c1 {
      %x = memref.load %b[%j] : !row
      memref.store %x, %a[%i, %j] : !rows
    } {apply.nontemporal}
  }
  return
}

// CHECK-LABEL: func @refused_read_too(
func.func @refused_read_too(%a: !rows, %m: index, %from: index, %to: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    // expected-warning @+1 {{'nontemporal' is refused: its array is read too, or fits a cache}}
    scf.for %j = %from to %to step %c1 {
      %x = memref.load %a[%i, %j] : !rows
      %twice = arith.addi %x, %x : i32
      memref.store %twice, %a[%i, %j] : !rows
    } {apply.nontemporal}
  }
  return
}

// An array that is known to have 48 MiB is huge, and one with an element less is not.
// CHECK-LABEL: func @known_huge(
// CHECK: memref.store {{.*}} {loop.nontemporal}
// CHECK: llvm.fence seq_cst
func.func @known_huge(%a: memref<12582912xi32>, %x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %a[%i] : memref<12582912xi32>
  } {apply.nontemporal}
  return
}

// CHECK-LABEL: func @refused_small(
func.func @refused_small(%a: memref<12582911xi32>, %x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'nontemporal' is refused: its array is read too, or fits a cache}}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %a[%i] : memref<12582911xi32>
  } {apply.nontemporal}
  return
}

func.func @refused_strided(%a: !row, %x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'nontemporal' is refused: it is no innermost loop whose one store fills a long row}}
  scf.for %i = %c0 to %n step %c1 {
    %even = arith.addi %i, %i : index
    memref.store %x, %a[%even] : !row
  } {apply.nontemporal}
  return
}

// All the rows of a view are the same one, so it can be huge and take no memory.
func.func private @try(%rows: index, %from: index, %to: index) {
  %c2 = arith.constant 2 : index
  %c300 = arith.constant 300 : index
  %a = func.call @row(%c300) : (index) -> !row
  %b = func.call @row(%c300) : (index) -> !row
  %view = memref.reinterpret_cast %a to offset: [0], sizes: [%rows, %c300], strides: [0, 1] : !row to !rows
  func.call @fill(%view, %b, %c2, %from, %to) : (!rows, !row, index, index, index) -> ()
  func.call @refused_read_too(%view, %c2, %from, %to) : (!rows, index, index, index) -> ()
  func.call @show_row(%a) : (!row) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %c17 = arith.constant 17 : index
  %c299 = arith.constant 299 : index
  %many = arith.constant 100000 : index
  scf.for %from = %c0 to %c17 step %c1 {
    func.call @try(%many, %from, %c299) : (index, index, index) -> ()
    func.call @try(%many, %from, %c5) : (index, index, index) -> ()
    func.call @try(%c2, %from, %c299) : (index, index, index) -> ()
  }
  return
}
