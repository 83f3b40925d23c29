//! From the LLVM dialect to machine code: optimization, emission, linking and a JIT.
//!
//! This crate knows nothing of clauses. It knows a hinted loop by the number on its back edge,
//! and hands back what LLVM said about each number.

mod jit;
mod libraries;
mod link;
mod loop_ids;
mod module;
mod remarks;
mod scratch;

pub use jit::{Loaded, load};
pub use link::{Linkage, link};
pub use module::{Format, LlvmModule, on_fatal_error};
pub use remarks::Remark;
pub use scratch::Scratch;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// MLIR has reported why, as a diagnostic.
    #[error("the module cannot be translated to LLVM IR")]
    Translation,
    #[error("LLVM refused the program: {0}")]
    Llvm(String),
    /// What we made fails LLVM's verifier.
    #[error("the LLVM IR is invalid: {0}")]
    Invalid(String),
    #[error("nothing defines {}", .0.join(", "))]
    Undefined(Vec<String>),
    #[error("cannot load {name}: {reason}")]
    Library { name: String, reason: String },
    #[error("cannot link: {0}")]
    Link(String),
}
