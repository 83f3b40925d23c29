// The mean of the six neighbours of each inner point of a cube.

!cube = memref<?x?x?xf64>

func.func @kernel(%out: !cube {llvm.noalias},
                  %a: !cube {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %sixth = arith.constant 0.16666666666666666 : f64
  %n = memref.dim %out, %c0 : !cube
  oacc.parallel_loop [gang] {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        oacc.loop [vector] {
          affine.for %k = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
            %below = affine.load %a[%i - 1, %j, %k] : !cube
            %above = affine.load %a[%i + 1, %j, %k] : !cube
            %south = affine.load %a[%i, %j - 1, %k] : !cube
            %north = affine.load %a[%i, %j + 1, %k] : !cube
            %west = affine.load %a[%i, %j, %k - 1] : !cube
            %east = affine.load %a[%i, %j, %k + 1] : !cube
            %two = arith.addf %below, %above : f64
            %three = arith.addf %two, %south : f64
            %four = arith.addf %three, %north : f64
            %five = arith.addf %four, %west : f64
            %six = arith.addf %five, %east : f64
            %mean = arith.mulf %six, %sixth : f64
            affine.store %mean, %out[%i, %j, %k] : !cube
          }
        }
      }
    }
  }
  return
}
