// Loops that stock mlir-opt makes of a matrix product and a convolution take directives.
// RUN: run-plain %s > %t.expected
// RUN: pragmata run %s | diff %t.expected -
// RUN: for form in loops affine-loops parallel-loops; do \
// RUN:   mlir-opt %s --convert-linalg-to-$form | awk -f %S/add-directives.awk > %t.mlir; \
// RUN:   pragmata explain %t.mlir | FileCheck %s; \
// RUN:   pragmata run %t.mlir | diff %t.expected -; \
// RUN: done
// DEVICE: mlir-opt %s --convert-linalg-to-parallel-loops | awk -f %S/add-directives.awk > %t.mlir && same-on-device %t.mlir %d

// CHECK: applied: oacc.parallel_loop [gang, collapse(2)]
// CHECK: applied: hint.loop [unroll(2)]
// CHECK: applied: oacc.parallel_loop [gang, collapse(2)]

func.func @product(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

func.func @convolve(%image: memref<?x?xf32>, %filter: memref<?x?xf32>, %out: memref<?x?xf32>) {
  linalg.conv_2d ins(%image, %filter : memref<?x?xf32>, memref<?x?xf32>) outs(%out : memref<?x?xf32>)
  return
}

func.func private @matrix(%rows: index, %columns: index) -> memref<?x?xf32> {
  %matrix = memref.alloc(%rows, %columns) : memref<?x?xf32>
  linalg.map outs(%matrix : memref<?x?xf32>) (%unused: f32) {
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i, j) -> (i * 13 + j * 7)>(%i, %j)
    %integer = arith.index_cast %k : index to i32
    %real = arith.sitofp %integer : i32 to f32
    %value = math.sqrt %real : f32
    linalg.yield %value : f32
  }
  return %matrix : memref<?x?xf32>
}

func.func private @show(%matrix: memref<?x?xf32>) {
  linalg.map outs(%matrix : memref<?x?xf32>) (%value: f32) {
    %bits = arith.bitcast %value : f32 to i32
    vector.print %bits : i32
    linalg.yield %value : f32
  }
  return
}

func.func @main() {
  %c3 = arith.constant 3 : index
  %c17 = arith.constant 17 : index
  %c19 = arith.constant 19 : index
  %a = func.call @matrix(%c19, %c17) : (index, index) -> memref<?x?xf32>
  %b = func.call @matrix(%c17, %c19) : (index, index) -> memref<?x?xf32>
  %c = func.call @matrix(%c19, %c19) : (index, index) -> memref<?x?xf32>
  %filter = func.call @matrix(%c3, %c3) : (index, index) -> memref<?x?xf32>
  %out = func.call @matrix(%c17, %c17) : (index, index) -> memref<?x?xf32>
  func.call @product(%a, %b, %c) : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>) -> ()
  func.call @convolve(%c, %filter, %out) : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>) -> ()
  func.call @show(%c) : (memref<?x?xf32>) -> ()
  func.call @show(%out) : (memref<?x?xf32>) -> ()
  return
}
