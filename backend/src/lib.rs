//! From the LLVM dialect to machine code: optimization, emission, linking and a JIT.
//!
//! This crate does not read clauses. It identifies a hinted loop by the number on its back edge,
//! and returns LLVM's remarks for each number.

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
pub use module::{Format, LlvmModule, link_bitcode, on_fatal_error};
pub use remarks::{Remark, place_remarks};
pub use scratch::Scratch;
