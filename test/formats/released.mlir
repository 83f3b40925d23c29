// What a released version wrote opens whole, as text and as bytecode.
// RUN: for text in %S/*.txt; do \
// RUN:   pragmata-opt "$text" | diff "$text" -; \
// RUN:   pragmata-opt "${text%%.txt}.mlirbc" | diff "$text" -; \
// RUN: done
// RUN: pragmata explain %S/0.1-sealed.mlirbc | FileCheck %s

// CHECK: applied: oacc.routine [vector]
