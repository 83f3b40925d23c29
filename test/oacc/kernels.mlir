// `kernels` shares out what it can prove or test to be independent, and keeps the rest in order.
// RUN: same-as-plain %s
// RUN: pragmata explain %s | FileCheck %s
// DEVICE: same-on-device %s %d

!view = memref<?xi64, strided<[?], offset: ?>>

// CHECK: applied: oacc.kernels
// CHECK: the loop at line [[@LINE+4]]: it is independent, so gangs share it
// CHECK-SAME: the loop at line {{[0-9]+}}: runs in order
func.func @shift(%to: !view, %from: !view, %n: index) attributes {no_inline} {
  oacc.kernels {
    affine.for %i = 0 to %n {
      %x = affine.load %from[%i] : !view
      %y = arith.addi %x, %x : i64
      affine.store %y, %to[%i] : !view
    }
    affine.for %i = 1 to %n {
      %x = affine.load %to[%i - 1] : !view
      %y = affine.load %to[%i] : !view
      %z = arith.xori %x, %y : i64
      affine.store %z, %to[%i] : !view
    }
  }
  return
}

// An `auto` loop that cannot be shared must still run once, not once in each gang.
// CHECK: adjusted: oacc.loop [gang, auto]
func.func @prefix(%a: memref<4000xi64>) {
  oacc.parallel [num_gangs(4)] {
    oacc.loop [gang, auto] {
      affine.for %i = 1 to 4000 {
        %x = affine.load %a[%i - 1] : memref<4000xi64>
        %y = affine.load %a[%i] : memref<4000xi64>
        %z = arith.addi %x, %y : i64
        affine.store %z, %a[%i] : memref<4000xi64>
      }
    }
  }
  return
}

// Every gang would need all of its own table, so there is but one.
// CHECK: adjusted: oacc.parallel [num_gangs(4)]
// CHECK: one gang, since an 'auto' loop writes a variable that each gang has for itself
func.func @own_table(%a: memref<4000xi64>) {
  oacc.parallel [num_gangs(4)] {
    %table = memref.alloca() : memref<8xi64>
    oacc.loop [auto] {
      affine.for %i = 0 to 8 {
        %x = arith.index_cast %i : index to i64
        affine.store %x, %table[%i] : memref<8xi64>
      }
    }
    oacc.loop [gang] {
      affine.for %i = 0 to 1000 {
        %x = affine.load %table[%i mod 8] : memref<8xi64>
        affine.store %x, %a[%i] : memref<4000xi64>
      }
    }
  }
  return
}

func.func private @try(%a: memref<4000xi64>, %to: index, %from: index, %stride: index) {
  %n = arith.constant 1500 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %x = memref.reinterpret_cast %a to offset: [%to], sizes: [%n], strides: [%c1] : memref<4000xi64> to !view
  %y = memref.reinterpret_cast %a to offset: [%from], sizes: [%n], strides: [%stride] : memref<4000xi64> to !view
  func.call @shift(%x, %y, %n) : (!view, !view, index) -> ()
  %sum = affine.for %i = 0 to 4000 iter_args(%s = %zero) -> i64 {
    %v = affine.load %a[%i] : memref<4000xi64>
    %t = arith.addi %s, %v : i64
    affine.yield %t : i64
  }
  vector.print %sum : i64
  return
}

func.func @main() {
  %a = memref.alloc() : memref<4000xi64>
  affine.for %i = 0 to 4000 {
    %x = arith.index_cast %i : index to i64
    affine.store %x, %a[%i] : memref<4000xi64>
  }
  func.call @own_table(%a) : (memref<4000xi64>) -> ()
  func.call @prefix(%a) : (memref<4000xi64>) -> ()
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %back = arith.constant -1 : index
  %far = arith.constant 2000 : index
  // Apart, then one element behind, then running backwards into the target.
  func.call @try(%a, %c0, %far, %c1) : (memref<4000xi64>, index, index, index) -> ()
  func.call @try(%a, %c1, %c0, %c1) : (memref<4000xi64>, index, index, index) -> ()
  func.call @try(%a, %c0, %far, %back) : (memref<4000xi64>, index, index, index) -> ()
  return
}
