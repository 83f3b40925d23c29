//! The one way in which passes make operations.

pub mod arithmetic;
pub mod draft;
pub mod insertion;
pub mod loops;
pub mod statements;
