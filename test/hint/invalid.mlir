// RUN: pragmata-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{unknown clause 'unrol'; did you mean 'unroll'? [clause-unknown]}}
    hint.loop %i [unrol(4)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{did you mean 'vectorize'?}}
    hint.loop %i [vectorise]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{did you mean 'unroll(off)'?}}
    hint.loop %i [nounroll]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{unknown clause 'reverse'; use one of: unroll, jam, vectorize}}
    hint.loop %i [reverse]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{'unroll(ful)' is not a hint; write unroll, unroll(N), unroll(full) or unroll(off)}}
    hint.loop %i [unroll(ful)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{any of vectorize(width: N, scalable, predicate)}}
    hint.loop %i [vectorize(widht: 4)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{is not a hint}}
    hint.loop %i [vectorize(off, width: 4)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{is not a hint}}
    hint.loop %i [vectorize(width: 4, width: 8)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{write licm(off)}}
    hint.loop %i [licm]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{the count in 'unroll(-1)' must be from 0 to 2147483647}}
    hint.loop %i [unroll(-1)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{must be from 0 to 2147483647}}
    hint.loop %i [unroll(4294967296)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{must be from 1 to}}
    hint.loop %i [interleave(0)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{this integer does not fit in 64 bits}}
    hint.loop %i [unroll(99999999999999999999)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{takes constants in its clauses, not values}}
    hint.loop %i [unroll(%n)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{expected an integer, '*', a word, a @symbol or a %value}}
    hint.loop %i [unroll(2.5)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{'ivdep' is repeated; remove one [clause-repeated]}}
    hint.loop %i [ivdep, ivdep]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{'unroll(off)' conflicts with 'unroll(4)'; keep one [clause-conflict]}}
    hint.loop %i [unroll(4), unroll(off)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{'simd' means 'vectorize, reassociate', so write those instead}}
    hint.loop %i [simd, vectorize(width: 4)]
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{the size of a split must be from 1}}
    %o, %t = hint.split %i by 0
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{an order needs two loops or more}}
    hint.order %i
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{its 'clauses' attribute is malformed}}
    "hint.loop"(%i) <{clauses = [{args = 3}]}> : (index) -> ()
  }
  return
}

// -----

func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-note @below {{the name is made here}}
    %o, %t = hint.split %i by 4
    // expected-error @below {{only hints may use the name of a loop}}
    %x = arith.addi %o, %t : index
  }
  return
}
