// A tensor keeps its value when the variable that it was read from changes.
// RUN: pragmata run %s | FileCheck %s
// RUN: pragmata run %s --auto -O0 | FileCheck %s

tosa.variable @state = dense<1> : tensor<4xi32>

func.func private @swap(%new: tensor<4xi32>) -> tensor<4xi32> {
  %old = tosa.variable_read @state : tensor<4xi32>
  tosa.variable_write @state, %new : tensor<4xi32>
  %now = tosa.variable_read @state : tensor<4xi32>
  %gain = tosa.sub %now, %old : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %gain : tensor<4xi32>
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %five = arith.constant dense<5> : tensor<4xi32>
  %first = call @swap(%five) : (tensor<4xi32>) -> tensor<4xi32>
  %second = call @swap(%first) : (tensor<4xi32>) -> tensor<4xi32>
  %x = tensor.extract %first[%c2] : tensor<4xi32>
  %y = tensor.extract %second[%c2] : tensor<4xi32>
  // CHECK: 4
  // CHECK-NEXT: -1
  vector.print %x : i32
  vector.print %y : i32
  return
}
