//! Pragmata's analyses, passes and pipelines. They know nothing of files or the terminal.

mod address;
mod analysis;
mod atomic;
mod builder;
mod cache;
mod catalogue;
mod feature;
pub mod fortran;
mod hint;
mod kernel;
mod llvm;
mod math;
mod oacc;
mod outline;
mod pipeline;
mod prepare;
mod real;
mod registration;
mod report;
mod reshape;
mod rewrite;
mod seal;

pub use catalogue::{CATALOGUE, Definition, PassOption};
pub use hint::{Optimization, Remark, settle};
pub use kernel::spirv::serialize as serialize_spirv;
pub use oacc::description;
pub use pipeline::{Lowering, Offloading};
pub use prepare::{LOWERED, check_entry};
pub use registration::{register_own_passes, register_passes};
pub use report::{Report, Row, Status};
