//! The means to change IR: the builder, and the rewrites that several passes share.

pub mod alias_checks;
pub mod atomics;
pub mod builder;
pub mod dead_code;
pub mod descriptor;
pub mod directives;
pub mod fast_math;
pub mod hoist;
pub mod inline;
pub mod linalg;
pub mod mapping;
pub mod outline;
pub mod reduction;
pub mod serialize;
pub mod share;
pub mod storage;
pub mod symbols;
pub mod trip_count;
