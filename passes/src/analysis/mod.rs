//! Questions about IR. Nothing here changes it.

pub mod calls;
pub mod dependence;
pub mod element;
mod elimination;
pub mod facts;
pub mod flow;
pub mod footprint;
pub mod linear;
pub mod locality;
pub mod loops;
pub mod memory;
pub mod presburger;
pub mod race;
pub mod recurrence;
pub mod reduction;
