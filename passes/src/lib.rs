//! Pragmata's analyses, passes and pipelines. They know nothing of files or the terminal.

mod address;
mod analysis;
mod atomic;
mod builder;
mod catalogue;
mod hint;
mod llvm;
mod oacc;
mod pipeline;
mod prepare;
mod registration;
mod report;
mod rewrite;
mod seal;

pub use catalogue::{CATALOGUE, Definition, PassOption};
pub use hint::{Optimization, Remark, settle};
pub use pipeline::Lowering;
pub use prepare::check_entry;
pub use registration::register_passes;
pub use report::{Report, Row, Status};
