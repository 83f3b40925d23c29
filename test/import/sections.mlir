// What lies outside the bounds of a clause stays shared.
// RUN: for threads in 1 2 7; do OMP_NUM_THREADS=$threads pragmata run %s -O0 2>/dev/null | xargs | FileCheck %s; done
// RUN: pragmata run %s 2>/dev/null | xargs | FileCheck %s
// CHECK: 5051 3 3 1 1 40 100 1 4

!row = memref<101xi64>

acc.reduction.recipe @add : !row reduction_operator <add> init {
^bb0(%original: !row):
  %copy = memref.alloca() : !row
  acc.yield %copy : !row
} combiner {
^bb0(%into: !row, %from: !row):
  linalg.add ins(%into, %from : !row, !row) outs(%into : !row)
  acc.yield %into : !row
}

acc.private.recipe @own : !row init {
^bb0(%original: !row):
  %copy = memref.alloca() : !row
  acc.yield %copy : !row
}

acc.private.recipe @pointed : !llvm.ptr init {
^bb0(%original: !llvm.ptr):
  acc.yield %original : !llvm.ptr
}

func.func @show(%a: !row, %i: index) {
  %x = memref.load %a[%i] : !row
  vector.print %x : i64
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c40 = arith.constant 40 : index
  %c100 = arith.constant 100 : index
  %one = arith.constant 1 : i64
  %three = arith.constant 3 : i64
  %four = arith.constant 4 : i64
  %h = memref.alloc() : !row
  linalg.fill ins(%one : i64) outs(%h : !row)

  %first = acc.bounds lowerbound(%c0 : index) upperbound(%c0 : index)
  %sum = acc.reduction varPtr(%h : !row) bounds(%first) recipe(@add) -> !row
  acc.parallel reduction(%sum : !row) {
    acc.loop gang control(%i : index) = (%c1 : index) to (%c100 : index) step (%c1 : index) {
      %n = arith.index_cast %i : index to i64
      %old = affine.load %sum[0] : !row
      %new = arith.addi %old, %n : i64
      affine.store %new, %sum[0] : !row
      %x = memref.load %sum[%i] : !row
      %y = arith.muli %x, %three : i64
      memref.store %y, %sum[%i] : !row
      acc.yield
    } attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>]}
    acc.yield
  }
  func.call @show(%h, %c0) : (!row, index) -> ()
  func.call @show(%h, %c1) : (!row, index) -> ()
  func.call @show(%h, %c100) : (!row, index) -> ()

  linalg.fill ins(%one : i64) outs(%h : !row)
  %pair = acc.bounds extent(%c2 : index)
  acc.parallel {
    %own = acc.private varPtr(%h : !row) bounds(%pair) recipe(@own) -> !row
    acc.loop gang private(%own : !row) control(%i : index) = (%c2 : index) to (%c100 : index) step (%c1 : index) {
      %n = arith.index_cast %i : index to i64
      memref.store %n, %own[%c1] : !row
      %x = memref.load %own[%c1] : !row
      memref.store %x, %own[%i] : !row
      acc.yield
    } attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>]}
    acc.yield
  }
  func.call @show(%h, %c0) : (!row, index) -> ()
  func.call @show(%h, %c1) : (!row, index) -> ()
  func.call @show(%h, %c40) : (!row, index) -> ()
  func.call @show(%h, %c100) : (!row, index) -> ()

  %p = llvm.alloca %one x !llvm.array<4 x i64> : (i64) -> !llvm.ptr
  %last = llvm.getelementptr %p[0, 3] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i64>
  llvm.store %one, %p : i64, !llvm.ptr
  %q = acc.private varPtr(%p : !llvm.ptr) varType(!llvm.array<4 x i64>) bounds(%pair) recipe(@pointed) -> !llvm.ptr
  acc.serial private(%q : !llvm.ptr) {
    %end = llvm.getelementptr %q[0, 3] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i64>
    llvm.store %three, %q : i64, !llvm.ptr
    llvm.store %four, %end : i64, !llvm.ptr
    acc.yield
  }
  %inside = llvm.load %p : !llvm.ptr -> i64
  %outside = llvm.load %last : !llvm.ptr -> i64
  vector.print %inside : i64
  vector.print %outside : i64
  return
}
