//! The `hint` dialect: ties each hint to its loop, and later checks that the tie still holds.

pub mod resolve;
pub mod seal;
