//! Lowers the predicates that a CPU answers at run time, and the code that they guard.

pub mod clones;
pub mod guards;
pub mod probes;
