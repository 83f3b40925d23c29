// A slice drops the axis that it names, also where an axis that it keeps turns out to have size 1.
// RUN: pragmata run %s | FileCheck %s
// RUN: pragmata run %s --auto | FileCheck %s

func.func private @head(%x: tensor<?x?x2x2xi32>) -> tensor<?x?x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = tensor.dim %x, %c0 : tensor<?x?x2x2xi32>
  %length = tensor.dim %x, %c1 : tensor<?x?x2x2xi32>
  %r = tensor.extract_slice %x[0, 0, 1, 0] [%batch, %length, 1, 2] [1, 1, 1, 1] : tensor<?x?x2x2xi32> to tensor<?x?x2xi32>
  return %r : tensor<?x?x2xi32>
}

func.func @set(%x: tensor<1x?x2x2xi32>, %y: tensor<1x?x2xi32>) -> tensor<1x?x2x2xi32> attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<1x?x2x2xi32>
  %r = tensor.insert_slice %y into %x[0, 0, %c1, 0] [1, %n, 1, 2] [1, 1, 1, 1] : tensor<1x?x2xi32> into tensor<1x?x2x2xi32>
  return %r : tensor<1x?x2x2xi32>
}

func.func @set_all(%x: tensor<1x2x2x2xi32>, %y: tensor<1x2x2xi32>) -> tensor<1x2x2x2xi32> attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %r = scf.forall (%i) in (2) shared_outs(%out = %x) -> tensor<1x2x2x2xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %out[%c0, 0, %i, 0] [1, 2, 1, 2] [1, 1, 1, 1] : tensor<1x2x2xi32> into tensor<1x2x2x2xi32>
    }
  }
  return %r : tensor<1x2x2x2xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = arith.constant dense<[[[[0, 1], [2, 3]], [[4, 5], [6, 7]]]]> : tensor<1x2x2x2xi32>
  %y = arith.constant dense<[[[30, 40], [50, 60]]]> : tensor<1x2x2xi32>

  %any = tensor.cast %x : tensor<1x2x2x2xi32> to tensor<?x?x2x2xi32>
  %head = call @head(%any) : (tensor<?x?x2x2xi32>) -> tensor<?x?x2xi32>
  %batch = tensor.dim %head, %c0 : tensor<?x?x2xi32>
  %got = tensor.extract %head[%c0, %c1, %c0] : tensor<?x?x2xi32>
  // CHECK: 1
  // CHECK-NEXT: 6
  vector.print %batch : index
  vector.print %got : i32

  %long = tensor.cast %x : tensor<1x2x2x2xi32> to tensor<1x?x2x2xi32>
  %part = tensor.cast %y : tensor<1x2x2xi32> to tensor<1x?x2xi32>
  %one = call @set(%long, %part) : (tensor<1x?x2x2xi32>, tensor<1x?x2xi32>) -> tensor<1x?x2x2xi32>
  %all = call @set_all(%x, %y) : (tensor<1x2x2x2xi32>, tensor<1x2x2xi32>) -> tensor<1x2x2x2xi32>
  %set = tensor.extract %one[%c0, %c1, %c1, %c0] : tensor<1x?x2x2xi32>
  %also = tensor.extract %all[%c0, %c1, %c0, %c1] : tensor<1x2x2x2xi32>
  // CHECK-NEXT: 50
  // CHECK-NEXT: 60
  vector.print %set : i32
  vector.print %also : i32
  return
}
