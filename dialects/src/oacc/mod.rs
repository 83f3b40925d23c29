//! The `oacc` dialect: what its clauses mean, and its verifier.
//!
//! The verifier checks spelling and structure. OpenACC's own rules are left to `--oacc-check`,
//! which reports all errors, whereas a verifier stops at the first.

mod clauses;
mod directive;
pub mod names;
mod operator;
mod reader;
mod verify;

pub use crate::ops::oacc::*;
pub use clauses::{
    Comparison, Compute, Counter, DEVICE_TYPES, Gang, Level, Mode, OaccClause, Role, Size, Variable,
};
pub use directive::{Directive, Group, ROUTINE, Settings};
pub use operator::Operator;
pub(crate) use verify::verify;
