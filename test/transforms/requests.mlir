// What `--loop-transform` makes of the requests themselves.
// RUN: same-transformed %s | FileCheck %s
// RUN: sed 's/apply[.]split = 1024/apply.spilt = 4/' %s | exits 1 pragmata-opt --loop-transform 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN

// CHECK-LABEL: func @greatest(
// CHECK: arith.ceildivsi %{{.*}}, %c1024 :
func.func @greatest(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // UNKNOWN: :[[@LINE+1]]:3: error: {{.*}}transformation 'spilt'; did you mean 'split'?
  scf.for %i = %c0 to %n step %c1 {
    vector.print %i : index
  } {apply.split = 1024}
  return
}

// CHECK-LABEL: func @refused_numbers(
func.func @refused_numbers(%a: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{'split' is refused: it takes a number from 1 to 1024}}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %a[%i] : memref<?xindex>
  } {apply.split = 1025}
  // expected-warning @+1 {{'unroll' is refused: it takes a number from 1 to 1024}}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %a[%i] : memref<?xindex>
  } {apply.unroll = 0}
  // expected-warning @+1 {{'jam' is refused: it takes a number from 1 to 1024}}
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      memref.store %i, %a[%i] : memref<?xindex>
    }
  } {apply.jam = -2}
  // expected-warning @+1 {{'vectorize' is refused: it takes a number from 1 to 1024}}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %a[%i] : memref<?xindex>
  } {apply.vectorize}
  // expected-warning @+1 {{'peel' is refused: it takes a number from 1 to 1024}}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %i, %a[%i] : memref<?xindex>
  } {apply.peel = 0}
  return
}

// The outer request comes first. Its copies inherit the inner one, and the remainder is left as it is.
// CHECK-LABEL: func @nested(
// CHECK-NOT: apply.
// CHECK-COUNT-2: } {loop.in_block}
// CHECK-NOT: {{loop.in_block|apply[.]}}
// CHECK-COUNT-2: } {loop.remainder}
// CHECK-NEXT: return
func.func @nested(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %i step %c1 {
      vector.print %j : index
    } {apply.split = 4}
  } {apply.unroll = 2}
  return
}

func.func @main() {
  %c7 = arith.constant 7 : index
  func.call @greatest(%c7) : (index) -> ()
  func.call @nested(%c7) : (index) -> ()
  return
}
