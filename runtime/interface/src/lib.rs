//! The ABI between kernels and their host. It depends on neither MLIR nor a driver.

pub mod calls;
mod image;
mod kernels;

pub use image::{Image, Variant};
pub use kernels::{Argument, Description, Kernel, Kind, LOOPS_CUT_SHORT, Limits, Predicate};
