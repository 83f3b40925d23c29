// Every name that is listed is accepted back.
// RUN: names() { pragmata targets $1 | sed -n "/^$2:/,/^[a-z]/s/^  \([^ ]*\).*/\1/p"; }; \
// RUN: for target in $(names '' targets); do \
// RUN:   { names $target features | sed 's/.*/feature.supports "&"/'; \
// RUN:     names $target 'processors.*' | sed 's/.*/feature.processor_is "&"/'; } > %t.mlir; \
// RUN:   test "$(wc -l < %t.mlir)" -ge 10 && pragmata-opt %t.mlir --pragmata-seal -o /dev/null; \
// RUN:   passes=$( { names $target processors | sed 's/^/cpu=/'; names $target features | sed 's/^/features=+/'; \
// RUN:     names $target 'processors for --tune alone' | sed 's/^/tune=/'; names $target 'tune directives' | sed 's/^/tune=:/'; } | \
// RUN:     sed "s/.*/feature-resolve{target=$target &}/" | paste -sd,); \
// RUN:   pragmata-opt %s --pass-pipeline="builtin.module($passes)" -o /dev/null; \
// RUN: done
// RUN: pragmata targets x86_64-linux-gnu haswell | FileCheck %s --implicit-check-not=avx512
// RUN: pragmata targets riscv64-linux-gnu sifive-x280 | FileCheck %s --check-prefix=X280 --implicit-check-not=prefer-w-inst
// RUN: exits 2 pragmata targets amdgcn-amd-amdhsa gfx94 2>&1 | grep "did you mean 'gfx9"

// CHECK: features:
// CHECK: avx2 {{.*}}(implies avx,
// CHECK: tune directives:
// CHECK: prefer-256-bit

// X280: tune directives:
// X280: full-vec-fp64
