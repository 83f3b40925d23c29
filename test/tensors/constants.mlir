// A constant keeps its value when a global that started with the same one changes.
// RUN: pragmata run %s | FileCheck %s --check-prefix=RUNS
// RUN: pragmata-opt %s --pragmata-bufferize | FileCheck %s

// Equal constants share a global, and globals are numbered in the order of the text.
// CHECK:      memref.global "private" constant @__constant_1 {{.*}} dense<[3, 4]>
// CHECK-NEXT: memref.global "private" constant @__constant_0 {{.*}} dense<[1, 2]>
// CHECK-NOT:  memref.global "private" constant
memref.global "private" @counts : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}

func.func private @first(%at: index) -> i32 attributes {no_inline} {
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %element = tensor.extract %table[%at] : tensor<2xi32>
  return %element : i32
}

func.func private @second(%at: index) -> i32 attributes {no_inline} {
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %other = arith.constant dense<[3, 4]> : tensor<2xi32>
  %x = tensor.extract %table[%at] : tensor<2xi32>
  %y = tensor.extract %other[%at] : tensor<2xi32>
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %counts = memref.get_global @counts : memref<2xi32>
  memref.store %nine, %counts[%c1] : memref<2xi32>
  %x = call @first(%c1) : (index) -> i32
  %y = call @second(%c1) : (index) -> i32
  // RUNS:      2
  // RUNS-NEXT: 6
  vector.print %x : i32
  vector.print %y : i32
  return
}
