//! Questions about IR. Nothing here changes it.

pub mod calls;
pub mod flow;
pub mod loops;
pub mod memory;
pub mod recurrence;
pub mod reduction;
