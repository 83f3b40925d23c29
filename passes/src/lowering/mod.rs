//! From tensors to buffers, from sealed directives to threads or kernels, and on to LLVM or SPIR-V.

pub mod cache;
pub mod feature;
pub mod gpu;
pub mod hint;
pub mod kernels;
pub mod llvm;
pub mod oacc;
pub mod offload;
pub mod reshapes;
pub mod tensors;
pub mod threads;
