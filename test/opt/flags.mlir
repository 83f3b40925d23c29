// RUN: pragmata-opt --help | FileCheck %s --check-prefix=HELP
// HELP: Usage: pragmata-opt
// HELP: --pragmata-to-llvm
// HELP: --pragmata-seal
// HELP: --canonicalize
// HELP: --split-input-file

// A reader that leaves early gets no complaint.
// RUN: { pragmata-opt --help 2> %t.complaint || true; } | head -1 && test ! -s %t.complaint

// RUN: pragmata-opt --show-dialects | FileCheck %s --check-prefix=DIALECTS
// DIALECTS: arith{{.*}},cache,{{.*}},feature,{{.*}},hint,{{.*}},oacc,

// With no pass the input is not sealed. With any, it is sealed first, and once.
// RUN: pragmata-opt %s | FileCheck %s --check-prefix=WRITTEN
// WRITTEN-NOT: hint.anchor
// RUN: pragmata-opt %s --cse --canonicalize --mlir-print-ir-before-all 2>&1 | FileCheck %s --check-prefix=ORDER
// RUN: pragmata-opt %s --pass-pipeline='builtin.module(pragmata-seal,func.func(cse,canonicalize))' \
// RUN:   --mlir-print-ir-after-all 2>&1 | FileCheck %s --check-prefix=ORDER
// ORDER: IR Dump {{.*}}pragmata-seal
// ORDER-NOT: pragmata-seal
// ORDER: IR Dump {{.*}}cse
// ORDER: hint.anchor
// ORDER: IR Dump {{.*}}canonicalize

// RUN: pragmata-opt %s --pragmata-to-llvm='target=aarch64-linux-gnu cpu=neoverse-n1 features=+sve,-lse tune=neoverse-v1' \
// RUN:   | FileCheck %s --check-prefix=TARGET
// TARGET: llvm.target_triple = "aarch64-unknown-linux-gnu"
// TARGET: target_cpu = "neoverse-n1", target_features = #llvm.target_features<["+neon", "+sve", "-lse"]>, tune_cpu = "neoverse-v1"

// RUN: pragmata-opt %s --cse --mlir-timing 2>&1 | FileCheck %s --check-prefix=TIME
// TIME: Execution time report
// TIME: pragmata-seal

// RUN: PRAGMATA_LOG=debug pragmata-opt %s --cse 2>&1 | FileCheck %s --check-prefix=LOG
// LOG: DEBUG pass{name="pragmata-seal"}

// RUN: echo '"other.op"() : () -> ()' > %t.other
// RUN: exits 1 pragmata-opt %t.other
// RUN: pragmata-opt %t.other --allow-unregistered-dialect --cse

// RUN: exits 2 pragmata-opt %s --canonicalise 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: pragmata-opt: error: Unknown command line argument '--canonicalise'.{{.*}}Did you mean '--canonicalize'?
// RUN: exits 2 pragmata-opt %s --pass-pipeline='builtin.module(nothing)'
// RUN: exits 2 pragmata-opt %s --pragmata-to-llvm=colour=red
// RUN: exits 1 pragmata-opt %t.absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: pragmata-opt: error: cannot read '{{.*}}absent': No such file

// A failure leaves the output as it was.
// RUN: echo earlier > %t && exits 1 pragmata-opt %t.other -o %t && grep -q earlier %t

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    hint.loop [unroll(off)]
  }
  return
}
