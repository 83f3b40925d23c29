// out = a x

func.func @kernel(%out: memref<?xf64> {llvm.noalias}, %a: memref<?x?xf64> {llvm.noalias},
                  %x: memref<?xf64> {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %out, %c0 : memref<?xf64>
  oacc.parallel_loop [gang] {
    scf.for %i = %c0 to %n step %c1 {
      %row = oacc.loop [vector] -> f64 {
        %sum = scf.for %j = %c0 to %n step %c1 iter_args(%old = %zero) -> f64 {
          %left = memref.load %a[%i, %j] : memref<?x?xf64>
          %right = memref.load %x[%j] : memref<?xf64>
          %product = arith.mulf %left, %right fastmath<contract> : f64
          %new = arith.addf %old, %product fastmath<contract> : f64
          scf.yield %new : f64
        }
        oacc.yield %sum : f64
      }
      memref.store %row, %out[%i] : memref<?xf64>
    }
  }
  return
}
