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

// CHECK: error: acc.loop cannot be imported: its results are used
func.func @f(%n: index) -> index {
  %r = acc.loop (index) control(%i : index) = (%n : index) to (%n : index) step (%n : index) {
    acc.yield %i : index
  } attributes {seq = [#acc.device_type<none>]}
  return %r : index
}
