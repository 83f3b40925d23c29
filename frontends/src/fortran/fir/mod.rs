//! FIR, which we read in its generic form.

pub mod build;
mod operations;
mod variables;

pub use self::operations::*;
pub use self::variables::*;
