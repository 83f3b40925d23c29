// A hint reaches its own back edge from every form of loop, at any depth, and LLVM obeys it.
// RUN: pragmata-opt %s --pragmata-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s
// RUN: pragmata-opt %s --canonicalize --cse --lower-affine --canonicalize --pragmata-to-llvm=strict \
// RUN:   | mlir-translate --mlir-to-llvmir | FileCheck %s
// RUN: pragmata build %s -o - --emit llvm-ir --strict | FileCheck %s --check-prefix=DONE

func.func private @step(index)

// CHECK-LABEL: @for
// CHECK: call void @step
// CHECK: br {{.*}} !llvm.loop ![[TWO:[0-9]+]]
// CHECK: br {{.*}} !llvm.loop ![[OFF:[0-9]+]]
// DONE-LABEL: @for
// DONE-COUNT-2: call void @step
func.func @for(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      hint.loop %i [unroll(off)]
      hint.loop %j [unroll(2)]
      func.call @step(%j) : (index) -> ()
    }
  }
  return
}

// CHECK-LABEL: @affine
// CHECK: br {{.*}} !llvm.loop ![[THREE:[0-9]+]]
// DONE-LABEL: @affine
// DONE-COUNT-3: call void @step
func.func @affine(%n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [unroll(3)]
    func.call @step(%i) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @parallel
// CHECK: br {{.*}} !llvm.loop ![[TWO]]
// CHECK: br {{.*}} !llvm.loop ![[OFF]]
func.func @parallel(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) init (%c0) -> index {
    hint.loop %j [unroll(2)]
    hint.loop %i [unroll(off)]
    func.call @step(%j) : (index) -> ()
    scf.reduce(%i : index) {
    ^bb0(%x: index, %y: index):
      %z = arith.addi %x, %y : index
      scf.reduce.return %z : index
    }
  }
  return %sum : index
}

// CHECK-LABEL: @forall
// CHECK: br {{.*}} !llvm.loop ![[THREE]]
// CHECK: br {{.*}} !llvm.loop ![[OFF]]
func.func @forall(%n: index) {
  scf.forall (%i, %j) in (100, %n) {
    hint.loop [unroll(3)]
    hint.loop %i [unroll(off)]
    func.call @step(%j) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @while
// CHECK: br {{.*}} !llvm.loop ![[TWO]]
func.func @while(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    hint.loop [unroll(2)]
    func.call @step(%i) : (index) -> ()
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return
}

// With nothing in its second region, the back edge is a conditional branch.
// CHECK-LABEL: @do_while
// CHECK: br i1 {{.*}} !llvm.loop ![[THREE]]
// DONE-LABEL: @do_while
// DONE-COUNT-3: call void @step
func.func @do_while(%n: index) {
  %c1 = arith.constant 1 : index
  scf.while (%i = %c1) : (index) -> index {
    hint.loop [unroll(3)]
    func.call @step(%i) : (index) -> ()
    %next = arith.addi %i, %c1 : index
    %more = arith.cmpi slt, %next, %n : index
    scf.condition(%more) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return
}

// Four trips and a conditional body: control-flow clean-up must not lose "do not unroll".
// CHECK-LABEL: @kept_rolled
// DONE-LABEL: @kept_rolled
// DONE: call void @step
// DONE-NOT: call void @step
// DONE: ret void
func.func @kept_rolled(%n: index) {
  affine.for %i = 0 to 4 {
    hint.loop %i [unroll(off)]
    %wanted = arith.cmpi ne, %i, %n : index
    scf.if %wanted {
      func.call @step(%i) : (index) -> ()
    }
  }
  return
}

// CHECK-DAG: ![[TWO]] = distinct !{![[TWO]], ![[BY_TWO:[0-9]+]]}
// CHECK-DAG: ![[BY_TWO]] = !{!"llvm.loop.unroll.count", i32 2}
// CHECK-DAG: ![[OFF]] = distinct !{![[OFF]], ![[DISABLE:[0-9]+]]}
// CHECK-DAG: ![[DISABLE]] = !{!"llvm.loop.unroll.disable"}
// CHECK-DAG: ![[THREE]] = distinct !{![[THREE]], ![[BY_THREE:[0-9]+]]}
// CHECK-DAG: ![[BY_THREE]] = !{!"llvm.loop.unroll.count", i32 3}
