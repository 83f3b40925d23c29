// Clauses that mean nothing where memory is shared are errors for a device, and are not dropped.
// RUN: pragmata explain %s --strict | FileCheck %s --check-prefix=CPU
// RUN: exits 1 pragmata build %s --target spirv-opencl -o %t.spv 2>&1 | FileCheck %s --implicit-check-not=error:

// CHECK: :[[@LINE+1]]:1: error: acc.declare cannot keep a global on a device
llvm.mlir.global external @level(0 : i32) {acc.declare = #acc.declare<dataClause = acc_create>} : i32

// CPU: :[[@LINE+1]]:1: applied: acc.global_ctor
acc.global_ctor @level_ctor {
  %p = llvm.mlir.addressof @level {acc.declare = #acc.declare<dataClause = acc_create>} : !llvm.ptr
  %d = acc.create varPtr(%p : !llvm.ptr) varType(i32) -> !llvm.ptr
  acc.declare_enter dataOperands(%d : !llvm.ptr)
  acc.terminator
}

func.func @f(%a: memref<4xf32>, %n: i32) {
  // CHECK: :[[@LINE+1]]:3: error: acc.set cannot choose another device
  acc.set device_num(%n : i32)
  acc.set default_async(%n : i32)
  acc.init
  %in = acc.copyin varPtr(%a : memref<4xf32>) -> memref<4xf32> {modifiers = #acc<data_clause_modifier alwaysin>}
  // CHECK: :[[@LINE+1]]:3: error: the modifier 'always' cannot move data that is present
  acc.serial dataOperands(%in : memref<4xf32>) {
    acc.yield
  }
  %out = acc.create varPtr(%a : memref<4xf32>) -> memref<4xf32> {dataClause = #acc<data_clause acc_copyout>}
  // CHECK: :[[@LINE+1]]:3: error: the modifier 'always'
  acc.data dataOperands(%out : memref<4xf32>) {
    acc.terminator
  }
  acc.copyout accPtr(%out : memref<4xf32>) to varPtr(%a : memref<4xf32>) {modifiers = #acc<data_clause_modifier always>}
  %read = acc.copyin varPtr(%a : memref<4xf32>) -> memref<4xf32> {modifiers = #acc<data_clause_modifier readonly>}
  acc.serial dataOperands(%read : memref<4xf32>) {
    acc.yield
  }
  // CHECK: :[[@LINE+1]]:3: error: acc.shutdown cannot free the data on a device
  acc.shutdown
  return
}
