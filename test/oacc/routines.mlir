// An orphaned loop is shared among the gangs of its caller, and runs once however it is reached.
// RUN: same-as-plain %s
// RUN: pragmata explain %s | FileCheck %s
// DEVICE: not pragmata run %s --device %d 2>&1 | FileCheck %s --check-prefix=RECURSIVE
// DEVICE: sed '/call @count_often(%%a, %%fewer)/d' %s > %t.mlir && same-on-device %t.mlir %d

func.func @count(%a: memref<100xi64>) {
  %one = arith.constant 1 : i64
  oacc.routine [gang]
  oacc.loop [gang] {
    affine.for %i = 0 to 100 {
      memref.atomic_rmw addi %one, %a[%i] : (i64, memref<100xi64>) -> i64
    }
  }
  return
}

// An implicit routine of several blocks.
func.func private @count_if(%a: memref<100xi64>, %wanted: i1) -> i1 {
  cf.cond_br %wanted, ^yes, ^no
^yes:
  func.call @count(%a) : (memref<100xi64>) -> ()
  return %wanted : i1
^no:
  return %wanted : i1
}

func.func private @count_often(%a: memref<100xi64>, %times: index) {
  %c1 = arith.constant 1 : index
  func.call @count(%a) : (memref<100xi64>) -> ()
  %again = arith.cmpi sgt, %times, %c1 : index
  scf.if %again {
    %fewer = arith.subi %times, %c1 : index
    // RECURSIVE: :[[@LINE+1]]:5: error: a kernel has no stack for this recursive call of @count_often
    func.call @count_often(%a, %fewer) : (memref<100xi64>, index) -> ()
  }
  return
}

func.func private @add_up(%a: memref<100xi64>, %sum: memref<i64>) {
  oacc.routine [vector]
  oacc.loop [vector, reduction(add: %sum : memref<i64>)] {
    affine.for %i = 0 to 100 {
      %x = affine.load %a[%i] : memref<100xi64>
      %old = affine.load %sum[] : memref<i64>
      %new = arith.addi %old, %x : i64
      affine.store %new, %sum[] : memref<i64>
    }
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %true = arith.constant true
  %c3 = arith.constant 3 : index
  %a = memref.alloc() : memref<100xi64>
  %sum = memref.alloca() : memref<i64>
  linalg.fill ins(%zero : i64) outs(%a : memref<100xi64>)
  memref.store %zero, %sum[] : memref<i64>

  func.call @count(%a) : (memref<100xi64>) -> ()
  // CHECK: applied: oacc.parallel [num_gangs(5)]
  oacc.parallel [num_gangs(5)] {
    func.call @count_if(%a, %true) : (memref<100xi64>, i1) -> i1
  }
  // CHECK: adjusted: oacc.parallel [num_gangs(6)]
  // CHECK: one gang, since a gang routine that it calls is recursive
  oacc.parallel [num_gangs(6)] {
    func.call @count_often(%a, %c3) : (memref<100xi64>, index) -> ()
  }
  // CHECK: adjusted: oacc.parallel [num_gangs(7)]
  %pointer = func.constant @count : (memref<100xi64>) -> ()
  oacc.parallel [num_gangs(7)] {
    func.call_indirect %pointer(%a) : (memref<100xi64>) -> ()
  }
  oacc.parallel_loop [gang, reduction(add: %sum : memref<i64>)] {
    affine.for %i = 0 to 9 {
      func.call @add_up(%a, %sum) : (memref<100xi64>, memref<i64>) -> ()
    }
  }
  %total = memref.load %sum[] : memref<i64>
  vector.print %total : i64
  return
}
