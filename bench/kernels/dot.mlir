// out[0] = a . b

func.func @kernel(%out: memref<?xf64> {llvm.noalias}, %a: memref<?xf64> {llvm.noalias},
                  %b: memref<?xf64> {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %a, %c0 : memref<?xf64>
  %sum = memref.alloca() : memref<f64>
  memref.store %zero, %sum[] : memref<f64>
  oacc.parallel_loop [gang, vector, reduction(add: %sum : memref<f64>)] {
    scf.for %i = %c0 to %n step %c1 {
      %x = memref.load %a[%i] : memref<?xf64>
      %y = memref.load %b[%i] : memref<?xf64>
      %product = arith.mulf %x, %y fastmath<contract> : f64
      %old = memref.load %sum[] : memref<f64>
      %new = arith.addf %old, %product fastmath<contract> : f64
      memref.store %new, %sum[] : memref<f64>
    }
  }
  %total = memref.load %sum[] : memref<f64>
  memref.store %total, %out[%c0] : memref<?xf64>
  return
}
