// An operation on a tensor and itself folds to no constant at dynamic sizes.
// RUN: pragmata run %s | FileCheck %s

func.func private @twins(%t: tensor<?xi32>) -> tensor<?xi32> attributes {no_inline} {
  %none = arith.xori %t, %t : tensor<?xi32>
  %zero = arith.subi %t, %t : tensor<?xi32>
  %same = arith.cmpi eq, %t, %t : tensor<?xi32>
  %one = arith.extui %same : tensor<?xi1> to tensor<?xi32>
  %still = arith.addi %none, %zero : tensor<?xi32>
  %flipped = arith.xori %t, %one : tensor<?xi32>
  %r = arith.addi %still, %flipped : tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %given = arith.constant dense<[4, 6]> : tensor<2xi32>
  %t = tensor.cast %given : tensor<2xi32> to tensor<?xi32>
  %r = call @twins(%t) : (tensor<?xi32>) -> tensor<?xi32>
  %x = tensor.extract %r[%c1] : tensor<?xi32>
  // CHECK: 7
  vector.print %x : i32
  return
}
