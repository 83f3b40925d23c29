//! Questions about IR. Nothing here changes it.

pub mod calls;
pub mod dependence;
pub mod flow;
pub mod footprint;
pub mod linear;
pub mod loops;
pub mod memory;
mod presburger;
pub mod recurrence;
pub mod reduction;
