// A recipe that moves or skips elements is run, though it has only the operations of a plain one.
// RUN: pragmata run %s | xargs | FileCheck %s
// CHECK: 3 2 1 0 300 301 2 3

!row = memref<4xi32>

acc.firstprivate.recipe @reversed : !row init {
^bb0(%original: !row):
  %copy = memref.alloca() : !row
  acc.yield %copy : !row
} copy {
^bb0(%original: !row, %copy: !row):
  affine.for %i = 0 to 4 {
    %x = affine.load %original[3 - %i] : !row
    affine.store %x, %copy[%i] : !row
  }
  acc.terminator
}

acc.reduction.recipe @first_half : !row reduction_operator <add> init {
^bb0(%original: !row):
  %copy = memref.alloca() : !row
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%copy : !row)
  acc.yield %copy : !row
} combiner {
^bb0(%into: !row, %from: !row):
  affine.for %i = 0 to 2 {
    %x = affine.load %into[%i] : !row
    %y = affine.load %from[%i] : !row
    %sum = arith.addi %x, %y : i32
    affine.store %sum, %into[%i] : !row
  }
  acc.yield %into : !row
}

func.func @show(%a: !row) {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : !row
    vector.print %x : i32
  }
  return
}

memref.global @numbers : !row = dense<[0, 1, 2, 3]>

func.func @main() {
  %a = memref.get_global @numbers : !row
  %own = acc.firstprivate varPtr(%a : !row) recipe(@reversed) -> !row
  acc.serial firstprivate(%own : !row) {
    func.call @show(%own) : (!row) -> ()
    acc.yield
  }
  %gangs = arith.constant 3 : index
  %hundred = arith.constant 100 : i32
  %sums = acc.reduction varPtr(%a : !row) recipe(@first_half) -> !row
  acc.parallel num_gangs({%gangs : index}) reduction(%sums : !row) {
    affine.for %i = 0 to 4 {
      %x = affine.load %sums[%i] : !row
      %y = arith.addi %x, %hundred : i32
      affine.store %y, %sums[%i] : !row
    }
    acc.yield
  }
  call @show(%a) : (!row) -> ()
  return
}
