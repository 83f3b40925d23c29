// One axis becomes several of dynamic size, on which the stock lowering crashes.
// RUN: pragmata run %s | FileCheck %s
// RUN: pragmata run %s --auto | FileCheck %s
// DEVICE: pragmata run %s --auto --device %d | FileCheck %s

func.func @sums(%tokens: tensor<?x4xi32>, %batch: index, %length: index) -> tensor<?x?xi32> attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %count = arith.muli %batch, %length : index
  %odd = tensor.extract_slice %tokens[1, 1] [%count, 3] [2, 1] : tensor<?x4xi32> to tensor<?x3xi32>
  %x = tensor.expand_shape %odd [[0, 1], [2]] output_shape [%batch, %length, 3] : tensor<?x3xi32> into tensor<?x?x3xi32>
  %e = tensor.empty(%batch, %length) : tensor<?x?xi32>
  %z = linalg.fill ins(%zero : i32) outs(%e : tensor<?x?xi32>) -> tensor<?x?xi32>
  %sums = linalg.reduce { arith.addi } ins(%x : tensor<?x?x3xi32>) outs(%z : tensor<?x?xi32>) dimensions = [2]
  return %sums : tensor<?x?xi32>
}

// The view is made within the construct.
func.func @diagonal(%all: memref<?xi32>, %out: memref<2xi32>, %m: index, %n: index) attributes {no_inline} {
  affine.for %i = 0 to 2 {
    %grid = memref.expand_shape %all [[0, 1, 2]] output_shape [%m, 2, %n] : memref<?xi32> into memref<?x2x?xi32>
    %x = memref.load %grid[%i, %i, %i] : memref<?x2x?xi32>
    memref.store %x, %out[%i] : memref<2xi32>
  }
  return
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c12 = arith.constant 12 : index
  %tokens = tensor.generate %c12 {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : tensor<?x4xi32>
  %sums = call @sums(%tokens, %c2, %c3) : (tensor<?x4xi32>, index, index) -> tensor<?x?xi32>
  // CHECK: 36
  // CHECK-NEXT: 96
  // CHECK-NEXT: 156
  // CHECK-NEXT: 216
  // CHECK-NEXT: 276
  // CHECK-NEXT: 336
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 3 {
      %x = tensor.extract %sums[%i, %j] : tensor<?x?xi32>
      vector.print %x : i32
    }
  }

  %all = memref.alloc(%c12) : memref<?xi32>
  %out = memref.alloc() : memref<2xi32>
  affine.for %i = 0 to 12 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %all[%i] : memref<?xi32>
  }
  call @diagonal(%all, %out, %c2, %c3) : (memref<?xi32>, memref<2xi32>, index, index) -> ()
  // CHECK-NEXT: 0
  // CHECK-NEXT: 10
  affine.for %i = 0 to 2 {
    %x = memref.load %out[%i] : memref<2xi32>
    vector.print %x : i32
  }
  return
}
