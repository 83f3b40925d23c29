// A dense layer and a softmax, for a batch of any size. The C and the Python beside it call it as a library:
//
//   pragmata build classifier.mlir --auto --fast-math --cpu native -o libclassifier.so
//   pragmata build classifier.mlir -o classifier.h
//   cc classify.c -L. -lclassifier -Wl,-rpath,. -o classify && ./classify
//   python3 classify.py ./libclassifier.so

// RUN: mkdir %t
// RUN: pragmata build %s --auto --fast-math --cpu native -o %t/libclassifier.so
// RUN: pragmata build %s -o %t/classifier.h
// RUN: cc -Wall -Werror %S/classify.c -I %t %t/libclassifier.so -o %t/classify && %t/classify | FileCheck %s
// RUN: python3 %S/classify.py %t/libclassifier.so | FileCheck %s --check-prefix=PYTHON
// CHECK:      0.665 0.245 0.090
// CHECK-NEXT: 0.090 0.245 0.665
// PYTHON: agrees with NumPy

!matrix = tensor<?x?xf32>

func.func @classify(%x: !matrix, %weights: !matrix, %bias: tensor<?xf32>) -> !matrix {
  %c0 = arith.constant 0 : index
  %samples = tensor.dim %x, %c0 : !matrix
  %classes = tensor.dim %bias, %c0 : tensor<?xf32>
  %empty = tensor.empty(%samples, %classes) : !matrix
  %start = linalg.broadcast ins(%bias : tensor<?xf32>) outs(%empty : !matrix) dimensions = [0]
  %scores = linalg.matmul ins(%x, %weights : !matrix, !matrix) outs(%start : !matrix) -> !matrix
  %chances = linalg.softmax dimension(1) ins(%scores : !matrix) outs(%empty : !matrix) -> !matrix
  return %chances : !matrix
}
