// A last register block keeps its sums in registers too, and a pack that goes across rows
// moves square blocks.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --hint-resolve --lower-affine --hint-reshape=cpu=x86-64-v3 | FileCheck %s

!grid = memref<?x?xi32>

// CHECK-LABEL: func.func @product
// CHECK: vector.shuffle
// CHECK-DAG: arith.cmpi eq, %[[ROWS:.*]], %c6
// CHECK-DAG: arith.cmpi eq, %[[ROWS]], %c5
// CHECK-DAG: arith.cmpi eq, %[[ROWS]], %c4
func.func @product(%c: !grid, %a: !grid, %b: !grid, %m: index, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %n {
        %io, %ii = hint.split %i by 6
        %jo, %ji = hint.split %j by 16
        hint.order %jo, %io, %k, %ii, %ji
        hint.pack %b at %jo : !grid
        hint.loop %ii [unroll(full)]
        hint.loop %ji [vectorize]
        %x = affine.load %a[%i, %k] : !grid
        %y = affine.load %b[%j, %k] : !grid
        %old = affine.load %c[%i, %j] : !grid
        %term = arith.muli %x, %y : i32
        %new = arith.addi %old, %term : i32
        affine.store %new, %c[%i, %j] : !grid
      }
    }
  }
  return
}

// Here the rows hold no sums, and the pack goes along the rows.
// CHECK-LABEL: func.func @outer
// CHECK-NOT: vector.shuffle
// CHECK: arith.cmpi eq, %{{.*}}, %c6
// CHECK-NOT: arith.cmpi eq, %{{.*}}, %c4
// CHECK-LABEL: func.func @main
func.func @outer(%c: !grid, %b: !grid, %m: index, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %io, %ii = hint.split %i by 6
      hint.order %io, %j, %ii
      hint.pack %b at %io : !grid
      hint.loop %ii [unroll(full)]
      %y = affine.load %b[%j, %i] : !grid
      %old = affine.load %c[%i, %j] : !grid
      %new = arith.addi %old, %y : i32
      affine.store %new, %c[%i, %j] : !grid
    }
  }
  return
}

func.func @main() {
  %n = arith.constant 27 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloc(%n, %n) : !grid
  %b = memref.alloc(%n, %n) : !grid
  %c = memref.alloc(%n, %n) : !grid
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %cell = affine.apply affine_map<(i, j) -> ((i * 41 + j * 3) mod 23)>(%i, %j)
      %x = arith.index_cast %cell : index to i32
      affine.store %x, %a[%i, %j] : !grid
      affine.store %x, %b[%i, %j] : !grid
      affine.store %zero, %c[%i, %j] : !grid
    }
  }
  affine.for %m = 0 to 14 {
    func.call @product(%c, %a, %b, %m, %n) : (!grid, !grid, !grid, index, index) -> ()
    func.call @outer(%c, %b, %m, %n) : (!grid, !grid, index, index) -> ()
  }
  affine.for %i = 0 to 14 {
    affine.for %j = 0 to %n {
      %x = affine.load %c[%i, %j] : !grid
      vector.print %x : i32
    }
  }
  return
}
