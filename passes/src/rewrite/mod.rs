//! The means to change IR: the builder, and the rewrites that several passes share.

pub mod alias_checks;
pub mod atomics;
pub mod builder;
pub mod descriptor;
pub mod directives;
pub mod inline;
pub mod loops;
pub mod mapping;
pub mod motion;
pub mod outline;
pub mod reduction;
pub mod share;
pub mod storage;
pub mod symbols;
