//! The `oacc` dialect: what its clauses mean, and its verifier.
//!
//! The verifier checks spelling and structure. OpenACC's own rules are the business of
//! `--oacc-check`, which reports all faults in one run, where a verifier stops at the first.

mod clauses;
mod directive;
pub mod names;
mod operator;
mod reader;
mod verify;

pub use clauses::{Comparison, Counter, Gang, Level, Mode, OaccClause, Role, Size, Variable};
pub use directive::{Compute, DEVICE_TYPES, Directive, Group, Settings};
pub use operator::Operator;
pub(crate) use verify::verify;

/// The attribute of a function that holds the clauses of its sealed `oacc.routine`.
pub const ROUTINE: &str = "oacc.routine";
