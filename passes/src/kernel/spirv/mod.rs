//! The SPIR-V dialect, for OpenCL and for Vulkan.
//!
//! A `spirv.module` may hold nothing of other dialects. So the functions and variables stand in the
//! builtin module until upstream has converted their arithmetic, and only then move into one.

mod binary;
mod control;
mod module;
mod opencl;
mod vulkan;
mod words;

pub use binary::serialize;
pub use control::Controls;
pub use module::{assemble, set_environment};
pub use opencl::{OpenCl, PREFETCH};
pub use vulkan::Vulkan;
