// A promise about a cache line may be broken by a while loop, by a quotient or by a caller's loop.
// RUN: pragmata explain %s --target spirv-opencl | grep -E 'cache.(load|call)' | grep -v '|' | FileCheck %s

!row = memref<?xf32>

func.func private @move(%from: !row, %to: !row, %i: index) {
  %x = memref.load %from[%i] : !row
  memref.store %x, %to[%i] : !row
  return
}

func.func @loops(%a: !row, %b: !row, %c: !row, %out: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  oacc.serial {
    %end:2 = scf.while (%i = %c0, %j = %c0) : (index, index) -> (index, index) {
      %more = arith.cmpi slt, %i, %n : index
      scf.condition(%more) %i, %j : index, index
    } do {
    ^bb0(%i: index, %j: index):
      // CHECK: :[[@LINE+1]]:12: refused
      %x = cache.load %a[%i] [level(0, invalidate_after_read)] : !row
      // CHECK: :[[@LINE+1]]:12: applied
      %y = cache.load %b[%j] [level(0, invalidate_after_read)] : !row
      %s = arith.addf %x, %y : f32
      memref.store %s, %out[%i] : !row
      %next = arith.addi %i, %c1 : index
      %line = arith.addi %j, %c16 : index
      scf.yield %next, %line : index, index
    }
    scf.for %i = %c0 to %n step %c1 {
      %part = arith.divui %i, %c16 : index
      // CHECK: :[[@LINE+1]]:12: refused
      %x = cache.load %c[%part] [level(0, invalidate_after_read)] : !row
      memref.store %x, %out[%i] : !row
    }
  }
  return
}

func.func @calls(%a: !row, %b: !row, %c: !row, %out: !row, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  oacc.serial {
    scf.for %i = %c0 to %n step %c1 {
      %line = arith.muli %i, %c16 : index
      // CHECK: :[[@LINE+1]]:7: refused
      cache.call @move(%a, %out, %i) [reads(0), level(0, invalidate_after_read)] : (!row, !row, index) -> ()
      // CHECK: :[[@LINE+1]]:7: applied
      cache.call @move(%b, %out, %line) [reads(0), level(0, invalidate_after_read)] : (!row, !row, index) -> ()
      // CHECK: :[[@LINE+1]]:7: refused
      cache.call @move(%c, %c, %i) [reads(0), level(0, const_cached)] : (!row, !row, index) -> ()
      // CHECK: :[[@LINE+1]]:7: applied
      cache.call @move(%a, %out, %i) [reads(0), level(1, const_cached)] : (!row, !row, index) -> ()
    }
  }
  return
}
