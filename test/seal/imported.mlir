// The sealed form holds what other front ends need: typed pointers, recipes, inclusive bounds,
// negative steps and bodies of several blocks.
// RUN: pragmata-opt %s --canonicalize --symbol-dce | pragmata run - | FileCheck %s
// RUN: OMP_NUM_THREADS=7 pragmata run %s | FileCheck %s

// A recipe for the lane-wise maximum of pairs.
func.func private @start(%copy: !llvm.ptr, %original: !llvm.ptr) {
  %zero = arith.constant dense<0> : vector<2xi32>
  llvm.store %zero, %copy {alignment = 4} : vector<2xi32>, !llvm.ptr
  return
}

func.func private @merge(%into: !llvm.ptr, %from: !llvm.ptr) {
  %a = llvm.load %into : !llvm.ptr -> vector<2xi32>
  %b = llvm.load %from : !llvm.ptr -> vector<2xi32>
  %c = arith.maxsi %a, %b : vector<2xi32>
  llvm.store %c, %into : vector<2xi32>, !llvm.ptr
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %down = arith.constant -3 : i32
  %sums = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  %digits = llvm.alloca %one x vector<2xi32> : (i32) -> !llvm.ptr
  %t = llvm.alloca %one x vector<2xi32> : (i32) -> !llvm.ptr
  func.call @start(%sums, %sums) : (!llvm.ptr, !llvm.ptr) -> ()
  func.call @start(%digits, %digits) : (!llvm.ptr, !llvm.ptr) -> ()
  oacc.launch [parallel, num_gangs(3)] {
    oacc.nest [counter(from: %ten : i32, through: %one : i32, step: %down : i32), gang, private(%t : !llvm.ptr),
               reduction(add: %sums : !llvm.ptr), reduction(init: @start, combine: @merge, %digits : !llvm.ptr)] {
    ^bb0(%i: i32, %own: !llvm.ptr, %partial: !llvm.ptr, %best: !llvm.ptr):
      %tens = arith.divsi %i, %ten : i32
      %units = arith.remsi %i, %ten : i32
      %pair = vector.from_elements %tens, %units : vector<2xi32>
      llvm.store %pair, %own : vector<2xi32>, !llvm.ptr
      func.call @merge(%best, %own) : (!llvm.ptr, !llvm.ptr) -> ()
      %odd = arith.trunci %i : i32 to i1
      cf.cond_br %odd, ^add(%one : i32), ^add(%zero : i32)
    ^add(%slot: i32):
      %at = llvm.getelementptr %partial[%slot] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %old = llvm.load %at : !llvm.ptr -> i32
      %new = arith.addi %old, %i : i32
      llvm.store %new, %at : i32, !llvm.ptr
      oacc.yield
    } {pointees = [vector<2xi32>, !llvm.array<2 x i32>, vector<2xi32>]}
    oacc.yield
  }
  // The counter takes 10, 7, 4 and 1.
  // CHECK: ( 14, 8 )
  // CHECK: ( 1, 7 )
  %s = llvm.load %sums {alignment = 4} : !llvm.ptr -> vector<2xi32>
  %d = llvm.load %digits : !llvm.ptr -> vector<2xi32>
  vector.print %s : vector<2xi32>
  vector.print %d : vector<2xi32>
  return
}
