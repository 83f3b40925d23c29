//! Feature predicates, each answered at the earliest point where the answer is certain.
//!
//! `resolve` folds those that the target decides, and leaves each other guard as an `scf.if` on a
//! `feature.to_i1`. On a CPU, `lowering::feature` then compiles its code with the features that it
//! proves, and tests the processor at run time. In SPIR-V it becomes a specialization constant.

pub mod check;
pub mod predicate;
pub mod resolve;
