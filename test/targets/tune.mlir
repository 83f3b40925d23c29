// Directives change the assembly, from the command line and from an attribute.
// RUN: changes() { asm() { pragmata build %s --emit asm -o - --target $1-linux-gnu "${@:2}"; }; \
// RUN:   asm $1 $2 --tune "$3:" > %t.before; asm $1 $2 --tune "$3:$4" > %t.after; \
// RUN:   echo "$4" && test "$(grep -c "$5" %t.before)" != "$(grep -c "$5" %t.after)"; }; \
// RUN: changes x86_64 --cpu=znver4 znver4 prefer-256-bit zmm; \
// RUN: changes x86_64 --cpu=skylake-avx512 skylake-avx512 prefer-256-bit zmm; \
// RUN: changes x86_64 --cpu=haswell haswell prefer-128-bit ymm; \
// RUN: changes x86_64 --cpu=haswell haswell slow-incdec 'inc[lq]'; \
// RUN: changes x86_64 -O3 generic no-idivq-to-divl divl; \
// RUN: changes aarch64 -O3 generic disable-ldp ldp; \
// RUN: changes aarch64 -O3 generic disable-stp stp; \
// RUN: changes riscv64 -O3 '' prefer-w-inst addw; \
// RUN: changes riscv64 -O3 sifive-7-series no-short-forward-branch-ialu 'beqz\|bnez'; \
// RUN: changes riscv64 -O3 '' no-default-unroll sw
//
// A gang's function has the attributes of the one that it came from.
// RUN: sed 's/@scale(\(.*\)) {/@scale(\1) attributes {pragmata.tune = "znver4:prefer-256-bit"} {/' %s > %t.mlir
// RUN: pragmata build %t.mlir --cpu znver4 --emit asm -o - | FileCheck %s --implicit-check-not=zmm
// RUN: pragmata build %s --target riscv64-linux-gnu --tune :prefer-w-inst --emit llvm-ir -o - | grep -o '"target-features"="[^"]*"' | sort -u | count 1
// RUN: sed s/prefer-256/prefer-265/ %t.mlir | exits 1 pragmata build - -o %t.o 2>&1 | FileCheck %s --check-prefix=ATTRIBUTE
//
// RUN: for tune in sifive-x280:bogus sifive-x280:prefer-w-inst sifive-x390:full-vec-fp64,full-vec-fp64 rocket:bogus \
// RUN:     :short-forward-branch-imul,no-short-forward-branch-ialu :prefer-ascending-load-store; do \
// RUN:   exits 2 pragmata build %s --target riscv64-linux-gnu --tune $tune -o %t.o 2>&1; \
// RUN: done | FileCheck %s --check-prefix=WRONG
//
// The first colon ends the processor's name, and either side of it may be empty.
// RUN: asm() { pragmata build %s --emit asm -o - "$@" 2>&1; }; \
// RUN: diff <(asm --tune native:) <(asm --tune native); diff <(asm --tune :) <(asm); \
// RUN: for tune in :x native:x; do { asm --tune $tune || true; } | grep "unknown tune directive 'x'"; done

// CHECK: ymm
// ATTRIBUTE: <stdin>:{{[0-9]+}}:1: error: unknown tune directive 'prefer-265-bit' {{.*}}did you mean 'prefer-256-bit'?
// WRONG: unknown tune directive 'bogus'
// WRONG: 'sifive-x280' does not take the tune directive 'prefer-w-inst'
// WRONG: 'full-vec-fp64' is repeated
// WRONG: 'rocket' takes no tune directives
// WRONG: both add and remove short-forward-branch-ialu, short-forward-branch-imul
// WRONG: LLVM 22 lacks the tuning feature 'prefer-ascending-load-store'

func.func @scale(%a: memref<?xi32>, %n: index, %k: i32) {
  oacc.parallel_loop [num_gangs(4), gang, vector] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xi32>
      %y = arith.addi %x, %k : i32
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

func.func @pick(%a: i64, %b: i64, %c: i1) -> i64 {
  %sum = arith.addi %a, %b : i64
  %r = arith.select %c, %sum, %a : i64
  %q = arith.divui %r, %b : i64
  return %q : i64
}
