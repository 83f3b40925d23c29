// Cross-compiled OpenACC runs on threads, with vectors of the target's own kind.
// RUN: for file in %s %S/../oacc/gangs.mlir %S/../oacc/routines.mlir %S/../oacc/threads.mlir; do OMP_NUM_THREADS=3 pragmata run "$file" > %t.expected; \
// RUN:   pragmata build "$file" --target aarch64-linux-gnu --features=+sve -o %t; \
// RUN:   OMP_NUM_THREADS=3 emulate aarch64 max %t | diff - %t.expected; \
// RUN:   pragmata build "$file" --target riscv64-linux-gnu --features=+v -o %t; \
// RUN:   OMP_NUM_THREADS=3 emulate riscv64 rv64,v=true,vext_spec=v1.0 %t | diff - %t.expected; \
// RUN: done
// RUN: pragmata run %s | FileCheck %s

func.func @main() {
  %zero = arith.constant 0 : i32
  %total = oacc.parallel_loop [gang, vector] -> i32 {
    %sum = affine.for %i = 0 to 1001 iter_args(%old = %zero) -> i32 {
      %term = arith.index_cast %i : index to i32
      %new = arith.addi %old, %term : i32
      affine.yield %new : i32
    }
    oacc.yield %sum : i32
  }
  // CHECK: 500500
  vector.print %total : i32
  return
}
