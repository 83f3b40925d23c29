//! Typed views of operations, with the class names and the operand names that they have in MLIR's C++.
//!
//! The build generates them from the dialects' ODS, so `cargo doc -p pragmata-dialects` lists them.
//! A name such as `memref::LoadOp` is both a view and, as a value, the opcode:
//!
//! ```text
//! matches!(op.opcode(), memref::LoadOp | memref::StoreOp)
//! op.dyn_cast::<memref::LoadOp>()?.indices()
//! builder.op(memref::LoadOp::with(memref, &indices)).value(element)
//! ```

mod generated;
pub mod interfaces;
pub mod view;

pub use generated::*;
