//! From `hint` operations to LLVM's loop metadata, and back from its remarks to the report.

mod controls;
mod grouping;
mod independence;
mod lower;
mod metadata;
mod plan;
mod resolve;
mod seal;
mod settle;

pub use controls::to_loop_controls;
pub use independence::ACCESS_GROUP;
pub use lower::{IMPLIED_BY, to_metadata};
pub use plan::{MAX_COPIES, MAX_TRIPS, Stage};
pub use resolve::{loop_named, refuse, resolve};
pub use seal::{bind, check, directives, is_name, name_closest_loops, names, seal};
pub use settle::{Optimization, Remark, settle};
