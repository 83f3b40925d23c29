// out = the transpose of a

!grid = memref<?x?xf64>

func.func @kernel(%out: !grid {llvm.noalias},
                  %a: !grid {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %out, %c0 : !grid
  oacc.parallel_loop [gang, tile(*, *)] {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %x = affine.load %a[%j, %i] : !grid
        affine.store %x, %out[%i, %j] : !grid
      }
    }
  }
  return
}
