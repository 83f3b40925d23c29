// Code without directives keeps LLVM's width, and gathers only where that is fast or asked for.
// RUN: count() { pragmata build %s --target x86_64-linux-gnu --emit asm -o - "${@:2}" | { grep -c "$1" || true; }; }; \
// RUN: test $(count 'ups.*zmm' --cpu skylake-avx512) = 0; \
// RUN: test $(count 'ups.*zmm' --cpu skylake-avx512 --tune :no-prefer-256-bit) != 0; \
// RUN: for slow in skylake skx icelake-server icelake_client; do test $(count vgather --cpu $slow) = 0; done; \
// RUN: test $(count vgather --cpu sapphirerapids) != 0; \
// RUN: test $(count vgather --cpu sapphirerapids --tune cascadelake) = 0; \
// RUN: test $(count vgather --cpu cascadelake --tune sapphirerapids) != 0; \
// RUN: test $(count vgather --cpu cascadelake --tune :prefer-gather) != 0

func.func @look_up(%out: memref<?xf32> {llvm.noalias}, %table: memref<?xf32>, %keys: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %key = affine.load %keys[%i] : memref<?xi32>
    %at = arith.index_cast %key : i32 to index
    %x = memref.load %table[%at] : memref<?xf32>
    affine.store %x, %out[%i] : memref<?xf32>
  }
  return
}
