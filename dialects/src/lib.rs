//! Pragmata's four dialects: their operations, the meaning of their clauses and their verifiers.
//!
//! The syntax is defined in `ods/`. This crate does not depend on the passes.

pub mod cache;
pub mod clause;
pub mod diagnostic;
pub mod feature;
pub mod hint;
pub mod ir;
pub mod oacc;
pub mod ops;
pub mod prelude;
mod registration;

pub use registration::{handles, observe_verification, registry};
