// out[p] += a[p] b[p], for each p

!stack = memref<?x?x?xf32>

func.func @kernel(%out: !stack {llvm.noalias},
                  %a: !stack {llvm.noalias},
                  %b: !stack {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %count = memref.dim %out, %c0 : !stack
  %rows = memref.dim %out, %c1 : !stack
  %columns = memref.dim %out, %c2 : !stack
  %depth = memref.dim %a, %c2 : !stack
  affine.for %p = 0 to %count {
    hint.loop %p [auto]
    affine.for %i = 0 to %rows {
      affine.for %j = 0 to %columns {
        affine.for %k = 0 to %depth {
          %left = affine.load %a[%p, %i, %k] : !stack
          %right = affine.load %b[%p, %k, %j] : !stack
          %old = affine.load %out[%p, %i, %j] : !stack
          %product = arith.mulf %left, %right fastmath<contract> : f32
          %new = arith.addf %old, %product fastmath<contract> : f32
          affine.store %new, %out[%p, %i, %j] : !stack
        }
      }
    }
  }
  return
}
