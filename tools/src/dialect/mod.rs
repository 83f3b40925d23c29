//! Builders for the four dialects, in the manner of melior's own.
//!
//! The context must have been given to [`register`](crate::register). A builder takes any clauses;
//! verifying and compiling say what is wrong with them.

pub mod cache;
pub mod feature;
pub mod hint;
pub mod oacc;
mod parts;
