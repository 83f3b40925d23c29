//! Expansions and approximations of mathematical functions, for CPUs and GPUs.

pub mod approximate;
pub mod cpu;
pub mod extrema;
pub mod gpu;
pub mod guard;
pub mod real;
