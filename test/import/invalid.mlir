// Imported code gets our checks, and what cannot be imported gets a located error.
// RUN: exits 1 pragmata-opt %s --split-input-file --oacc-check 2>&1 | FileCheck %s

// CHECK: error: a gang loop may not stand within a vector loop [gang-in-vector]
// CHECK-NEXT: acc.loop gang control
func.func @f(%n: index) {
  acc.parallel {
    acc.loop vector control(%i : index) = (%n : index) to (%n : index) step (%n : index) {
      acc.loop gang control(%j : index) = (%n : index) to (%n : index) step (%n : index) {
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  return
}

// -----

// CHECK: error: acc.atomic.write cannot be imported: {{.*}} i128 is given [acc-import]
func.func @f(%a: memref<i128>, %x: i128) {
  acc.atomic.write %a = %x : memref<i128>, i128
  return
}

// -----

// CHECK: error: acc.private cannot be imported: the size of what it points to is not known
acc.private.recipe @section : !llvm.ptr init {
^bb0(%original: !llvm.ptr):
  acc.yield %original : !llvm.ptr
}

func.func @f(%p: !llvm.ptr, %n: index) {
  %bounds = acc.bounds extent(%n : index)
  %own = acc.private varPtr(%p : !llvm.ptr) varType(f32) bounds(%bounds) recipe(@section) -> !llvm.ptr
  acc.parallel private(%own : !llvm.ptr) {
    acc.yield
  }
  return
}

// -----

// CHECK: error: acc.routine cannot be imported: 'bind' is not supported
acc.routine @routine func(@f) bind("g") seq
func.func private @f()
