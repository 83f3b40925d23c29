// out += a b

!grid = memref<?x?xf64>

func.func @kernel(%out: !grid {llvm.noalias},
                  %a: !grid {llvm.noalias},
                  %b: !grid {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %out, %c0 : !grid
  %columns = memref.dim %out, %c1 : !grid
  %depth = memref.dim %a, %c1 : !grid
  affine.for %i = 0 to %rows {
    hint.loop %i [auto]
    affine.for %j = 0 to %columns {
      affine.for %k = 0 to %depth {
        %left = affine.load %a[%i, %k] : !grid
        %right = affine.load %b[%k, %j] : !grid
        %old = affine.load %out[%i, %j] : !grid
        %product = arith.mulf %left, %right fastmath<contract> : f64
        %new = arith.addf %old, %product fastmath<contract> : f64
        affine.store %new, %out[%i, %j] : !grid
      }
    }
  }
  return
}
