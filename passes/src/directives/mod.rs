//! The four directive dialects as the user writes them: their import, checks and sealing.

pub mod cache;
pub mod deferred;
pub mod feature;
pub mod hint;
pub mod linalg;
pub mod oacc;
pub mod seal;
