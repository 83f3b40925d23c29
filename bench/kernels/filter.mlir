// A convolution of a with the 64 weights b.

!line = memref<?xf32>

func.func @kernel(%out: !line {llvm.noalias},
                  %a: !line {llvm.noalias},
                  %b: memref<64xf32> {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %out, %c0 : !line
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %sum = affine.for %k = 0 to 64 iter_args(%old = %zero) -> f32 {
        %x = affine.load %a[%i + %k] : !line
        %weight = affine.load %b[%k] : memref<64xf32>
        %product = arith.mulf %x, %weight fastmath<contract> : f32
        %new = arith.addf %old, %product fastmath<contract> : f32
        affine.yield %new : f32
      }
      affine.store %sum, %out[%i] : !line
    }
  }
  return
}
