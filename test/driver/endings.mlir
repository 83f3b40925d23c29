// However a build ends, the earlier output is whole and no temporary file is left. A stand-in for the
// linker picks the moment.
// RUN: mkdir -p %t/tmp %t/out && cd %t && export TMPDIR=$PWD/tmp && echo earlier > out/program && \
// RUN: linker() { printf '#!/bin/sh\n%%s\n' "$1" > linker && chmod +x linker; }; \
// RUN: ends() { CC=$PWD/linker exits "$1" pragmata build %s -o out/program 2> log; }; \
// RUN: untouched() { [ "$(cat out/program) $(ls -A out) $(ls -A tmp)" = "earlier program " ]; }; \
// RUN: linker 'echo no room >&2; exit 1'; ends 1; grep 'no room' log; untouched; \
// RUN: linker 'kill -TERM $PPID; sleep 2'; ends 143; untouched; \
// RUN: (ulimit -f 0; exits 1 pragmata build %s --emit asm -o out/program 2>&1) | grep "cannot write 'out/program'"; untouched; \
// RUN: linker 'kill -SEGV $PPID; sleep 2'; ends 70; FileCheck %s --check-prefix=BUG < log; \
// RUN: sh tmp/pragmata-bug-*/again.sh && tmp/pragmata-bug-*/output | FileCheck %s; \
// RUN: rm -r tmp/pragmata-bug-*; untouched

// BUG: internal error: the compiler crashed with signal 11
// BUG: note: this is a bug in Pragmata; please report it with the directory of {{.*}}again.sh

// A full disk is an error, and a closed pipe is quiet.
// RUN: exits 1 pragmata build %s --emit asm -o /dev/full 2>&1 | FileCheck %s --check-prefix=FULL
// RUN: for command in 'pragmata explain' 'pragmata --help' 'pragmata --version' pragmata-opt; do exits 1 $command %s 2>&1 > /dev/full | FileCheck %s --check-prefix=FULL; done
// RUN: exec 3> >(:) && wait $! && for command in 'pragmata explain' 'pragmata run' 'pragmata --help' pragmata-opt; do \
// RUN:   [ -z "$($command %s 2>&1 >&3 || true)" ]; done
// FULL: error: cannot write {{.*}}: No space left on device

// The same input gives the same bytes.
// RUN: for ending in mlir ll o so exe spv; do for name in one two; do mkdir -p $name; \
// RUN:   pragmata build %s -g -o $name/out.$ending; done; done; diff -r one two

// RUN: saved-any-way %s

// CHECK: 4950
func.func @main() {
  %zero = arith.constant 0 : index
  %total = oacc.parallel_loop [gang, vector] -> index {
    %sum = affine.for %i = 0 to 100 iter_args(%s = %zero) -> index {
      %next = arith.addi %s, %i : index
      affine.yield %next : index
    }
    oacc.yield %sum : index
  }
  vector.print %total : index
  return
}
