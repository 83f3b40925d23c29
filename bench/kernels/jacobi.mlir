// One Jacobi sweep for Poisson's equation, from u and the source f.

func.func @kernel(%out: memref<?x?xf64> {llvm.noalias}, %u: memref<?x?xf64> {llvm.noalias},
                  %f: memref<?x?xf64> {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %quarter = arith.constant 0.25 : f64
  %n = memref.dim %out, %c0 : memref<?x?xf64>
  %last = arith.subi %n, %c1 : index
  oacc.parallel_loop [gang] {
    scf.for %i = %c1 to %last step %c1 {
      oacc.loop [vector] {
        scf.for %j = %c1 to %last step %c1 {
          %above = arith.subi %i, %c1 : index
          %below = arith.addi %i, %c1 : index
          %left = arith.subi %j, %c1 : index
          %right = arith.addi %j, %c1 : index
          %north = memref.load %u[%above, %j] : memref<?x?xf64>
          %south = memref.load %u[%below, %j] : memref<?x?xf64>
          %west = memref.load %u[%i, %left] : memref<?x?xf64>
          %east = memref.load %u[%i, %right] : memref<?x?xf64>
          %source = memref.load %f[%i, %j] : memref<?x?xf64>
          %two = arith.addf %north, %south : f64
          %three = arith.addf %two, %west : f64
          %four = arith.addf %three, %east : f64
          %five = arith.addf %four, %source : f64
          %mean = arith.mulf %quarter, %five : f64
          memref.store %mean, %out[%i, %j] : memref<?x?xf64>
        }
      }
    }
  }
  return
}
