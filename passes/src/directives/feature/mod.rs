//! Feature predicates, each answered at the earliest point where the answer is certain.
//!
//! `resolve` folds what the target settles, and leaves each other guard as an `scf.if` on a
//! `feature.to_i1`. On a CPU, `guards` then gives its code the features that it proves, and `probes`
//! tests the processor at run time. In SPIR-V it becomes a specialization constant.

pub mod check;
pub mod predicate;
pub mod resolve;
