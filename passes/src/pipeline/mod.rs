//! The order of the passes, and their registration with MLIR.

pub mod catalogue;
pub mod checks;
pub mod order;
pub mod registration;
