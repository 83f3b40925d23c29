// Loops over bytes, whose vectors have many lanes.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --pragmata-to-llvm=cpu=znver4 | FileCheck %s
// RUN: pragmata explain %s | FileCheck %s --check-prefix REPORT

!grid = memref<?x?xi8>

// The sums wait in a buffer whose rows run along the lanes, though that loop is written first.
// CHECK-LABEL: func @product(
// CHECK-NOT: llvm.intr.masked.{{gather|scatter}}
// CHECK: llvm.mul {{.*}} vector<64xi8>
// CHECK-NOT: llvm.intr.masked.{{gather|scatter}}
func.func @product(%out: !grid {llvm.noalias}, %a: !grid {llvm.noalias}, %m: index, %n: index) attributes {no_inline} {
  %zero = arith.constant 0 : i8
  affine.for %j = 0 to %n {
    hint.loop %j [auto]
    affine.for %i = 0 to %m {
      %sum = affine.for %k = 0 to %m iter_args(%old = %zero) -> i8 {
        %x = affine.load %a[%i, %k] : !grid
        %y = affine.load %a[%k, %j] : !grid
        %term = arith.muli %x, %y : i8
        %new = arith.addi %old, %term : i8
        affine.yield %new : i8
      }
      affine.store %sum, %out[%i, %j] : !grid
    }
  }
  return
}

// Only the whole vectors are gathered. The last, under its mask, is a loop over the lanes.
// CHECK-LABEL: func @rows(
// CHECK: llvm.intr.masked.gather
// CHECK: llvm.insertelement {{.*}} : i64] : vector<64xi8>
// CHECK-NOT: llvm.intr.masked.gather
func.func @rows(%out: !grid {llvm.noalias}, %a: !grid {llvm.noalias}, %m: index, %n: index) attributes {no_inline} {
  %zero = arith.constant 0 : i8
  affine.for %i = 0 to %n {
    hint.loop %i [vectorize(width: 64), interleave(1)]
    %sum = affine.for %k = 0 to %m iter_args(%old = %zero) -> i8 {
      %x = affine.load %a[%i, %k] : !grid
      %new = arith.addi %old, %x : i8
      affine.yield %new : i8
    }
    affine.store %sum, %out[20, %i] : !grid
  }
  return
}

// CHECK-LABEL: func @copy(
// REPORT: adjusted: hint.loop [vectorize]
// REPORT: LLVM replaced the loop by a call to memset or memcpy
func.func @copy(%out: !grid {llvm.noalias}, %a: !grid {llvm.noalias}, %n: index) attributes {no_inline} {
  affine.for %j = 0 to %n {
    hint.loop %j [vectorize]
    %x = affine.load %a[3, %j] : !grid
    affine.store %x, %out[21, %j] : !grid
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %m = arith.constant 13 : index
  %n = arith.constant 300 : index
  %out = memref.alloc(%n, %n) : !grid
  %a = memref.alloc(%n, %n) : !grid
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %number = affine.apply affine_map<(i, j) -> ((7 * i + 3 * j) mod 101)>(%i, %j)
      %x = arith.index_cast %number : index to i8
      affine.store %x, %a[%i, %j] : !grid
      affine.store %x, %out[%j, %i] : !grid
    }
  }
  func.call @product(%out, %a, %m, %n) : (!grid, !grid, index, index) -> ()
  func.call @rows(%out, %a, %m, %n) : (!grid, !grid, index, index) -> ()
  func.call @copy(%out, %a, %n) : (!grid, !grid, index) -> ()
  affine.for %i = 0 to 22 {
    %row = vector.load %out[%i, %c0] : !grid, vector<300xi8>
    vector.print %row : vector<300xi8>
  }
  return
}
