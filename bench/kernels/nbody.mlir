// The potential at each of n bodies. The rows of a are x, y, z and the mass.

!line = memref<?xf32>
!bodies = memref<4x?xf32>

func.func @kernel(%out: !line {llvm.noalias},
                  %a: !bodies {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %out, %c0 : !line
  %softening = arith.constant 0.01 : f32
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[0, %i] : !bodies
      %y = affine.load %a[1, %i] : !bodies
      %z = affine.load %a[2, %i] : !bodies
      %sum = affine.for %k = 0 to %n iter_args(%old = %zero) -> f32 {
        %xk = affine.load %a[0, %k] : !bodies
        %dx = arith.subf %xk, %x : f32
        %dx2 = arith.mulf %dx, %dx fastmath<contract> : f32
        %rx = arith.addf %softening, %dx2 fastmath<contract> : f32
        %yk = affine.load %a[1, %k] : !bodies
        %dy = arith.subf %yk, %y : f32
        %dy2 = arith.mulf %dy, %dy fastmath<contract> : f32
        %ry = arith.addf %rx, %dy2 fastmath<contract> : f32
        %zk = affine.load %a[2, %k] : !bodies
        %dz = arith.subf %zk, %z : f32
        %dz2 = arith.mulf %dz, %dz fastmath<contract> : f32
        %rz = arith.addf %ry, %dz2 fastmath<contract> : f32
        %mass = affine.load %a[3, %k] : !bodies
        %distance = math.sqrt %rz : f32
        %term = arith.divf %mass, %distance : f32
        %new = arith.addf %old, %term : f32
        affine.yield %new : f32
      }
      affine.store %sum, %out[%i] : !line
    }
  }
  return
}
