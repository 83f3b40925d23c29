//! Utilities that all layers share. They use no analysis and build no operation.

pub mod atomics;
pub mod cache_policy;
pub mod function_target;
pub mod hint_stages;
pub mod layout;
pub mod loop_attrs;
pub mod marks;
pub mod members;
pub mod report;
pub mod sides;
pub mod stock_passes;
pub mod subgroups;
