//! From the LLVM dialect to machine code: optimization, emission, linking and a JIT.
//!
//! This crate knows nothing of clauses. It knows a hinted loop by the number on its back edge,
//! and hands back what LLVM said about each number.

mod error;
mod jit;
mod libraries;
mod link;
mod lists;
mod loop_ids;
mod module;
mod remarks;
mod scratch;

pub use error::Error;
pub use jit::{Loaded, load};
pub use link::{Linkage, link};
pub use module::{Format, LlvmModule, on_fatal_error};
pub use remarks::Remark;
pub use scratch::Scratch;
