//! The SPIR-V dialect, for OpenCL and for Vulkan.
//!
//! A `spirv.module` may hold nothing of other dialects. So the functions and variables stand in the
//! builtin module until upstream has converted their arithmetic, and only then move into one.

pub mod binary;
pub mod common;
pub mod control;
pub mod module;
pub mod opencl;
pub mod vulkan;
