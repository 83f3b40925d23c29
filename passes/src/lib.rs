//! Pragmata's analyses, passes and pipelines. They know nothing of files or the terminal.

pub mod analysis;
pub mod directives;
mod lowering;
mod math;
mod pipeline;
pub mod rewrite;
mod schedule;
pub mod support;
mod transforms;

pub use lowering::gpu::spirv::binary::serialize as serialize_spirv;
pub use lowering::hint::remarks::{Optimization, Remark, apply_remarks};
pub use lowering::kernels::partition::description;
pub use lowering::offload::image::embed;
pub use pipeline::catalogue::{CATALOGUE, Definition, PassOption};
pub use pipeline::checks::check_entry;
pub use pipeline::order::{Lowering, Offloading};
pub use pipeline::registration::{register_own_passes, register_passes};
pub use support::marks::LOWERED;
pub use support::report::{Report, Row, Status};
