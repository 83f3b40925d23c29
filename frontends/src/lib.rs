//! The front ends, which bring other languages into the form that the passes take.

pub mod pragmas;
pub mod raise;
