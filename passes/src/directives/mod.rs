//! The four dialects as written: their import, their checks and their sealing.

pub mod cache;
pub mod feature;
pub mod hint;
pub mod oacc;
pub mod seal;
