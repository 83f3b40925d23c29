//! From `hint` operations to LLVM's loop metadata, and back from its remarks to the report.

pub mod access_groups;
pub mod interleave_groups;
pub mod loop_controls;
pub mod lower;
pub mod metadata;
pub mod plan;
pub mod remarks;
