// A construct survives the user's own bufferization, also in a file that has no hint.
// RUN: pragmata-opt %s --one-shot-bufferize=bufferize-function-boundaries | pragmata explain - | FileCheck %s

// CHECK: applied: oacc.parallel_loop [gang]
// CHECK: the gangs share the iterations
func.func @f(%t: tensor<256xf32>) -> tensor<256xf32> {
  %r = oacc.parallel_loop [gang] -> tensor<256xf32> {
    %s = scf.forall (%i) = (0) to (256) step (64) shared_outs(%o = %t) -> tensor<256xf32> {
      %p = tensor.extract_slice %o[%i] [64] [1] : tensor<256xf32> to tensor<64xf32>
      %q = linalg.exp ins(%p : tensor<64xf32>) outs(%p : tensor<64xf32>) -> tensor<64xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %q into %o[%i] [64] [1] : tensor<64xf32> into tensor<256xf32>
      }
    }
    oacc.yield %s : tensor<256xf32>
  }
  return %r : tensor<256xf32>
}
