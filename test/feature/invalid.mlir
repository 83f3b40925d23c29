// RUN: pragmata-opt %s --split-input-file --verify-diagnostics

func.func @f(%c: i1, %given: !feature.pred) {
  %p = feature.supports "avx2"
  // expected-error @below {{arith.select may not take a feature predicate [feature-opaque]}}
  // expected-note @below {{combine predicates with}}
  %q = arith.select %c, %p, %p : !feature.pred
  return
}

// -----

func.func @f(%c: i1, %given: !feature.pred) {
  // expected-error @below {{this predicate is not made by a feature operation}}
  // expected-note @below {{combine predicates with}}
  feature.if %given {}
  return
}

// -----

func.func @f(%c: i1, %given: !feature.pred) {
  %p = feature.supports "avx2"
  // expected-error @below {{a feature.if with results needs an 'else'}}
  %r = feature.if %p -> i1 { feature.yield %c : i1 }
  return
}

// -----

func.func @f(%c: i1, %given: !feature.pred) {
  // expected-error @below {{the question needs a name}}
  %p = feature.supports ""
  return
}

// -----

func.func @f(%c: i1, %given: !feature.pred) {
  // expected-error @below {{there is no predicate to combine}}
  %p = "feature.all"() : () -> !feature.pred
  return
}
