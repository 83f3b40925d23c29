// `capture` asks for a copy even where memory is shared, and is not dropped.
// RUN: exits 1 pragmata explain %s 2>&1 | FileCheck %s

func.func @captured(%a: memref<4xi32>) {
  // CHECK: :[[@LINE+1]]:8: error: {{.*}}the modifier 'capture'
  %d = acc.copyin varPtr(%a : memref<4xi32>) -> memref<4xi32> {modifiers = #acc<data_clause_modifier capture>}
  acc.serial dataOperands(%d : memref<4xi32>) {
    acc.yield
  }
  return
}
