// RUN: pragmata-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @below {{unknown clause 'num_gang'; did you mean 'num_gangs'? [clause-unknown]}}
  oacc.parallel [num_gang(2)] {}
  return
}

// -----

func.func @f(%x: i32) {
  %r = oacc.parallel -> f32 {
    // expected-error @below {{this yields (i32), but oacc.parallel returns (f32)}}
    oacc.yield %x : i32
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{unknown clause 'counter'}}
  oacc.loop [counter(from: %n, to: %n, step: %n)] {}
  return
}
