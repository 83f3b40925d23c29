//! Feature predicates, each answered at the earliest point where the answer is certain.
//!
//! `resolve` folds what the target settles, and leaves each other guard as an `scf.if` on a
//! `feature.to_i1`. On a CPU, `guards` then gives its code the features that it proves, and `probes`
//! tests the processor at run time. In SPIR-V it becomes a specialization constant.

mod check;
mod clones;
mod functions;
mod guards;
mod predicate;
mod probes;
mod resolve;

pub use check::{intrinsic, unknown_names};
pub use clones::clone_entries;
pub use functions::{are_alike, inherit, remove_attributes, target_of};
pub use guards::outline_guards;
pub use predicate::{copy as copy_predicate, evaluate, formula_of, remove_unused};
pub use probes::to_probes;
pub use resolve::{Resolution, resolve};
