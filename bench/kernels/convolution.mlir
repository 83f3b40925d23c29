// out += the convolution of a with the 7 by 7 weights b

!grid = memref<?x?xf32>
!weights = memref<7x7xf32>

func.func @kernel(%out: !grid {llvm.noalias},
                  %a: !grid {llvm.noalias},
                  %b: !weights {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %out, %c0 : !grid
  %columns = memref.dim %out, %c1 : !grid
  %height = memref.dim %b, %c0 : !weights
  %width = memref.dim %b, %c1 : !weights
  affine.for %i = 0 to %rows {
    hint.loop %i [auto]
    affine.for %j = 0 to %columns {
      affine.for %r = 0 to %height {
        affine.for %s = 0 to %width {
          %left = affine.load %a[%i + %r, %j + %s] : !grid
          %right = affine.load %b[%r, %s] : !weights
          %old = affine.load %out[%i, %j] : !grid
          %product = arith.mulf %left, %right fastmath<contract> : f32
          %new = arith.addf %old, %product fastmath<contract> : f32
          affine.store %new, %out[%i, %j] : !grid
        }
      }
    }
  }
  return
}
