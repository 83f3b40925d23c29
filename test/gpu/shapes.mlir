// The shapes of launches, the arguments of kernels, and reductions in subgroups.

// `kernels` collapses the two independent loops of a product, and not the sum.
// CUDA: LOG_CUDA=1 pragmata run %s --device cuda 2>&1 | awk '/^launch/ { print $2 * $4 }' | grep -x 65536
// VULKAN: PRAGMATA_LOG=info posing gpu pragmata run %s --device vulkan 2>&1 | grep -o '[0-9]* gangs of [0-9]*' | awk '{ print $1 * $4 }' | grep -x 65536
// DEVICE: same-on-device %s %d
//
// RUN: mkdir %t && PRAGMATA_KEEP_KERNELS=%t pragmata build %s --offload=vulkan,cuda -o %t/program
// RUN: grep -c shfl.sync.bfly %t/*.ptx && spirv-dis %t/*.spv | grep OpGroupNonUniformFAdd
//
// Hundreds of arguments travel in one buffer.
// RUN: awk -f %S/many-arrays.awk > %t.mlir && pragmata build %t.mlir --target spirv-opencl -o %t.spv && grep '"packed": true' %t.spv.json
// DEVICE: awk -f %S/many-arrays.awk > %t.mlir && same-on-device %t.mlir %d

!matrix = memref<256x256xf32>

func.func @main() {
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : !matrix
  %c = memref.alloc() : !matrix
  linalg.fill ins(%one : f32) outs(%a : !matrix)
  linalg.fill ins(%zero : f32) outs(%c : !matrix)
  oacc.kernels {
    affine.for %i = 0 to 256 {
      affine.for %j = 0 to 256 {
        affine.for %k = 0 to 256 {
          %x = affine.load %a[%i, %k] : !matrix
          %y = affine.load %a[%k, %j] : !matrix
          %old = affine.load %c[%i, %j] : !matrix
          %product = arith.mulf %x, %y : f32
          %new = arith.addf %old, %product : f32
          affine.store %new, %c[%i, %j] : !matrix
        }
      }
    }
  }
  %trace = oacc.parallel_loop [gang, vector] -> f32 {
    %sum = affine.for %i = 0 to 256 iter_args(%old = %zero) -> f32 {
      %x = affine.load %c[%i, %i] : !matrix
      %new = arith.addf %old, %x : f32
      affine.yield %new : f32
    }
    oacc.yield %sum : f32
  }
  vector.print %trace : f32
  return
}
