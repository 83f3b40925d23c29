// The polynomial with the coefficients b, at each point of a.

!line = memref<?xf32>

func.func @kernel(%out: !line {llvm.noalias},
                  %a: !line {llvm.noalias},
                  %b: !line {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %out, %c0 : !line
  %terms = memref.dim %b, %c0 : !line
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : !line
      %sum = affine.for %k = 0 to %terms iter_args(%old = %zero) -> f32 {
        %term = affine.load %b[%k] : !line
        %product = arith.mulf %old, %x fastmath<contract> : f32
        %new = arith.addf %term, %product fastmath<contract> : f32
        affine.yield %new : f32
      }
      affine.store %sum, %out[%i] : !line
    }
  }
  return
}
