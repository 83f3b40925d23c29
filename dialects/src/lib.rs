//! Pragmata's four dialects: their operations, the meaning of their clauses and their verifiers.
//!
//! The syntax is defined in `ods/`. This crate knows nothing of passes.

pub mod cache;
pub mod clause;
pub mod diagnostic;
pub mod feature;
pub mod hint;
pub mod ir;
pub mod oacc;
mod registration;

pub use registration::{handles, observe_verification, registry};

/// Typed views and builders, generated from the ODS files.
#[allow(clippy::all, reason = "generated code")]
pub mod ods {
    macro_rules! dialects {
        ($($name:literal in $file:literal),*) => {$(
            melior::dialect! {
                name: $name,
                files: [$file],
                include_directory_env_vars: ["PRAGMATA_ODS"],
            }
        )*};
    }

    dialects!("hint" in "Hint.td", "oacc" in "Oacc.td");
    dialects!("cache" in "Cache.td", "feature" in "Feature.td");
}
