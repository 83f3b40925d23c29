// With `self` true a construct runs on the host's memory, as it does with `if` false.
// RUN: pragmata run %s | xargs | FileCheck %s --check-prefix=CPU
// CPU: 1 2 3 4 4
// RUN: pragmata explain %s | FileCheck %s --check-prefix=REPORT
// REPORT: self: the CPU is the local device
// DEVICE: pragmata run %s --device %d | xargs | FileCheck %s
// CHECK: 1 2 2 4 4

func.func @show(%a: memref<i32>) {
  %x = memref.load %a[] : memref<i32>
  vector.print %x : i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c4 = arith.constant 4 : i32
  %yes = arith.constant true
  %no = arith.constant false
  %a = memref.alloc() : memref<i32>
  memref.store %c0, %a[] : memref<i32>
  %d = acc.copyin varPtr(%a : memref<i32>) -> memref<i32>
  acc.data dataOperands(%d : memref<i32>) {
    acc.serial self(%yes) {
      memref.store %c1, %a[] : memref<i32>
      acc.yield
    }
    func.call @show(%a) : (memref<i32>) -> ()
    acc.parallel {
      memref.store %c2, %a[] : memref<i32>
      acc.yield
    } attributes {selfAttr}
    func.call @show(%a) : (memref<i32>) -> ()
    acc.kernels self(%no) if(%yes) {
      memref.store %c3, %a[] : memref<i32>
      acc.terminator
    }
    func.call @show(%a) : (memref<i32>) -> ()
    oacc.serial [self(%yes : i1), if(%yes : i1)] {
      memref.store %c4, %a[] : memref<i32>
    }
    func.call @show(%a) : (memref<i32>) -> ()
    acc.terminator
  }
  acc.delete accPtr(%d : memref<i32>) {dataClause = #acc<data_clause acc_copyin>}
  func.call @show(%a) : (memref<i32>) -> ()
  return
}
