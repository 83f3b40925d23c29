// What only sealing can tell. One run reports it all.
// RUN: pragmata-opt %s --pragmata-seal --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @below {{this hint stands in no loop [hint-needs-loop]}}
  // expected-note @below {{move it into the body}}
  hint.loop [unroll]
  %r = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index {
    // expected-error @below {{names a value that is no induction variable}}
    // expected-note @below {{name an induction variable}}
    hint.loop %x [unroll]
    // expected-error @below {{names a loop twice}}
    // expected-note @below {{name it once}}
    hint.order %i, %i
    // expected-note @below {{the loop has 'unroll(2)' here}}
    hint.loop %i [unroll(2)]
    // expected-error @below {{'unroll(4)' conflicts with 'unroll(2)'}}
    hint.loop [unroll(4)]
    hint.loop [ivdep]
    scf.yield %x : index
  }
  return
}
