// What cannot be taken gets an error with a location, and the way out.
// RUN: split-file %s %t
// RUN: for name in SPARSE QUANT SHAPE SILENT CUSTOM UNRANKED CLAUSE COUNT ALONE SHARED TILE; do \
// RUN:   exits 1 pragmata build %t/$name.mlir -o %t/out.o 2>&1 | FileCheck %s --check-prefix=$name; done
// RUN: pragmata explain %t/dead.mlir | FileCheck %s --check-prefix=DEAD

// SPARSE: SPARSE.mlir:2:{{.*}} cannot be compiled
// SPARSE: run --sparsifier first
// QUANT: QUANT.mlir:1:{{.*}} cannot be compiled
// QUANT: run --lower-quant-ops
// SHAPE: SHAPE.mlir:2:8: error: shape.shape_of cannot be compiled
// SHAPE: --convert-shape-to-std
// SILENT: SILENT.mlir:4:8: error: 'tosa.pad' op is rejected by MLIR's verifier
// CUSTOM: CUSTOM.mlir:2:8: error: failed to legalize operation 'tosa.custom'
// UNRANKED: UNRANKED.mlir:1:1: error: a caller could not know which buffer to pass for tensor<*xf32>
// CLAUSE: CLAUSE.mlir:2:3: error: a clause names a tensor<4xf32>
// COUNT: COUNT.mlir:2:12: error: these are 2 names, and linalg.exp has 1 loops
// ALONE: ALONE.mlir:2:8: error: no structured operation follows these names
// SHARED: SHARED.mlir:1:1: error: a function with tensors can return only those memrefs that it allocates
// TILE: TILE.mlir:3:8: error: 'tosa.reshape' op expected at most one target dimension to be -1
// DEAD: dead.mlir:4:10: refused: oacc.kernels
// DEAD: dead.mlir:12:13: refused: oacc.parallel_loop

//--- SPARSE.mlir
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @f(%t: tensor<4x4xf32, #csr>) {
  return
}

//--- QUANT.mlir
func.func @f(%t: tensor<4x!quant.uniform<i8:f32, 0.5>>) {
  return
}

//--- SHAPE.mlir
func.func @f(%t: tensor<?xf32>) -> tensor<1xindex> {
  %s = shape.shape_of %t : tensor<?xf32> -> tensor<1xindex>
  return %s : tensor<1xindex>
}

//--- SILENT.mlir
func.func @f(%t: tensor<4xf32>, %with: tensor<1xf32>) {
  %s = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %twice = tosa.add_shape %s, %s : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %r = tosa.pad %t, %twice, %with : (tensor<4xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<8xf32>
  return
}

//--- CUSTOM.mlir
func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %r = tosa.custom %t {operator_name = "a", domain_name = "b", implementation_attrs = ""} : (tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

//--- UNRANKED.mlir
func.func @f(%t: tensor<*xf32>) -> tensor<*xf32> {
  return %t : tensor<*xf32>
}

//--- CLAUSE.mlir
func.func @f(%t: tensor<4xf32>) {
  oacc.data [copyin(%t : tensor<4xf32>)] {
  }
  return
}

//--- COUNT.mlir
func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %i, %j = hint.loops
  %r = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

//--- ALONE.mlir
func.func @f() {
  %i = hint.loops
  return
}

//--- SHARED.mlir
func.func @f(%t: tensor<4xf32>, %m: memref<4xf32>) -> memref<4xf32> {
  return %m : memref<4xf32>
}

//--- dead.mlir
func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %never = arith.constant false
  %r = scf.if %never -> tensor<4xf32> {
    %s = oacc.kernels -> tensor<4xf32> {
      %u = arith.addf %t, %t : tensor<4xf32>
      oacc.yield %u : tensor<4xf32>
    }
    scf.yield %s : tensor<4xf32>
  } else {
    scf.yield %t : tensor<4xf32>
  }
  %unused = oacc.parallel_loop -> tensor<4xf32> {
    %u = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
    oacc.yield %u : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

//--- TILE.mlir
func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %m = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.tile %x, %m : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
