// RUN: pragmata explain %s | FileCheck %s
// RUN: same-as-plain %s

// CHECK: applied: hint.loop [jam(2), unroll(2)]
// CHECK: jammed by 2; unroll(2): unrolled by 2
func.func @independent(%a: memref<41x41xi64> {llvm.noalias}, %sums: memref<41xi64> {llvm.noalias}) {
  %zero = arith.constant 0 : i64
  affine.for %i = 0 to 41 {
    hint.loop %i [jam(2), unroll(2)]
    %sum = affine.for %j = 0 to 41 iter_args(%s = %zero) -> i64 {
      hint.loop %j [vectorize(off), interleave(1), unroll(off)]
      %x = affine.load %a[%i, %j] : memref<41x41xi64>
      %t = arith.addi %s, %x : i64
      affine.yield %t : i64
    }
    affine.store %sum, %sums[%i] : memref<41xi64>
  }
  return
}

// Jamming would read a[i-1][j+1] before it is written.
// CHECK: refused: hint.loop [jam(2)]
func.func @dependent(%a: memref<41x41xi64>) {
  affine.for %i = 1 to 41 {
    hint.loop %i [jam(2)]
    affine.for %j = 0 to 40 {
      hint.loop %j [vectorize(off), interleave(1), unroll(off)]
      %x = affine.load %a[%i - 1, %j + 1] : memref<41x41xi64>
      affine.store %x, %a[%i, %j] : memref<41x41xi64>
    }
  }
  return
}

// CHECK: applied: hint.loop [distribute, vectorize(width: 4)]
func.func @two_statements(%a: memref<?xi64> {llvm.noalias}, %b: memref<?xi64> {llvm.noalias},
                          %c: memref<?xi64> {llvm.noalias}, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [distribute, vectorize(width: 4)]
    %x = affine.load %a[%i] : memref<?xi64>
    %y = affine.load %b[%i] : memref<?xi64>
    %z = arith.muli %x, %y : i64
    affine.store %z, %a[%i + 3] : memref<?xi64>
    %w = affine.load %a[%i + 1] : memref<?xi64>
    affine.store %w, %a[%i + 2] : memref<?xi64>
    %u = affine.load %c[%i] : memref<?xi64>
    %v = arith.muli %u, %u : i64
    affine.store %v, %c[%i] : memref<?xi64>
  }
  return
}

func.func @main() {
  %a = memref.alloc() : memref<41x41xi64>
  %sums = memref.alloc() : memref<41xi64>
  affine.for %i = 0 to 41 {
    affine.for %j = 0 to 41 {
      %k = affine.apply affine_map<(i, j) -> (i * 100 + j)>(%i, %j)
      %x = arith.index_cast %k : index to i64
      affine.store %x, %a[%i, %j] : memref<41x41xi64>
    }
  }
  func.call @dependent(%a) : (memref<41x41xi64>) -> ()
  func.call @independent(%a, %sums) : (memref<41x41xi64>, memref<41xi64>) -> ()
  affine.for %i = 0 to 41 {
    %x = affine.load %sums[%i] : memref<41xi64>
    vector.print %x : i64
  }
  return
}
