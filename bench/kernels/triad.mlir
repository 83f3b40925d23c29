// out = a + 3 b

func.func @kernel(%out: memref<?xf64> {llvm.noalias}, %a: memref<?xf64> {llvm.noalias},
                  %b: memref<?xf64> {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %scale = arith.constant 3.0 : f64
  %n = memref.dim %out, %c0 : memref<?xf64>
  oacc.parallel_loop [gang, vector] {
    scf.for %i = %c0 to %n step %c1 {
      %x = memref.load %a[%i] : memref<?xf64>
      %y = memref.load %b[%i] : memref<?xf64>
      %scaled = arith.mulf %scale, %y fastmath<contract> : f64
      %sum = arith.addf %x, %scaled fastmath<contract> : f64
      memref.store %sum, %out[%i] : memref<?xf64>
    }
  }
  return
}
