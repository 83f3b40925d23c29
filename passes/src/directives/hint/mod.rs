//! Loop hints.

pub mod resolve;
pub mod seal;
