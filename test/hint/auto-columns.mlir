// Where sums go down the columns of a matrix that is read once, auto streams its rows.
// RUN: same-as-plain %s
// RUN: pragmata explain %s --cpu znver3 | FileCheck %s

// CHECK: applied: hint.loop [auto]
// CHECK: scheduled as if
// CHECK-NEXT: hint.order %i, %j
// CHECK-NEXT: hint.loop %i [jam(4)]
// CHECK-NEXT: hint.loop %j [vectorize]
func.func @column_sums(%sums: memref<?xi64>, %a: memref<?x?xi64>, %m: index, %n: index) attributes {no_inline} {
  affine.for %j = 0 to %n {
    hint.loop %j [auto]
    affine.for %i = 0 to %m {
      %x = affine.load %a[%i, %j] : memref<?x?xi64>
      %old = affine.load %sums[%j] : memref<?xi64>
      %new = arith.addi %old, %x : i64
      affine.store %new, %sums[%j] : memref<?xi64>
    }
  }
  return
}

// A few rows stay in the cache however they are walked, so the sums are kept in registers.
// CHECK: applied: hint.loop [auto]
// CHECK: hint.split %column by
// CHECK-NOT: jam
func.func @few_rows(%sums: memref<?xi64>, %a: memref<?x?xi64>, %n: index) attributes {no_inline} {
  affine.for %column = 0 to %n {
    hint.loop %column [auto]
    affine.for %row = 0 to 8 {
      %x = affine.load %a[%row, %column] : memref<?x?xi64>
      %old = affine.load %sums[%column] : memref<?xi64>
      %new = arith.addi %old, %x : i64
      affine.store %new, %sums[%column] : memref<?xi64>
    }
  }
  return
}

func.func @main() {
  %m = arith.constant 43 : index
  %n = arith.constant 37 : index
  %a = memref.alloc(%m, %n) : memref<?x?xi64>
  %sums = memref.alloc(%n) : memref<?xi64>
  affine.for %j = 0 to %n {
    %first = arith.index_cast %j : index to i64
    affine.store %first, %sums[%j] : memref<?xi64>
    affine.for %i = 0 to %m {
      %cell = affine.apply affine_map<(i, j) -> (i * 41 + j * 3)>(%i, %j)
      %x = arith.index_cast %cell : index to i64
      affine.store %x, %a[%i, %j] : memref<?x?xi64>
    }
  }
  call @column_sums(%sums, %a, %m, %n) : (memref<?xi64>, memref<?x?xi64>, index, index) -> ()
  call @few_rows(%sums, %a, %n) : (memref<?xi64>, memref<?x?xi64>, index) -> ()
  affine.for %j = 0 to %n {
    %sum = affine.load %sums[%j] : memref<?xi64>
    vector.print %sum : i64
  }
  return
}
