// out = A x, for a matrix in compressed rows

!reals = memref<?xf64>
!numbers = memref<?xi32>

func.func @kernel(%out: !reals {llvm.noalias},
                  %x: !reals {llvm.noalias},
                  %values: !reals {llvm.noalias},
                  %columns: !numbers {llvm.noalias},
                  %starts: !numbers {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %out, %c0 : !reals
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to %n {
      %first = affine.load %starts[%i] : !numbers
      %last = affine.load %starts[%i + 1] : !numbers
      %from = arith.index_cast %first : i32 to index
      %to = arith.index_cast %last : i32 to index
      %row = oacc.loop [vector] -> f64 {
        %sum = scf.for %k = %from to %to step %c1 iter_args(%old = %zero) -> f64 {
          %column = memref.load %columns[%k] : !numbers
          %j = arith.index_cast %column : i32 to index
          %left = memref.load %values[%k] : !reals
          %right = memref.load %x[%j] : !reals
          %product = arith.mulf %left, %right fastmath<contract> : f64
          %new = arith.addf %old, %product fastmath<contract> : f64
          scf.yield %new : f64
        }
        oacc.yield %sum : f64
      }
      affine.store %row, %out[%i] : !reals
    }
  }
  return
}
