//! The loop transformations, each a module with one entry.
//!
//! An entry takes a [`Nest`](utils::nest::Nest) and a loop within it. It asks `analysis::legality`
//! before it changes the order of anything, and returns the reason if it is refused. It decides
//! nothing about profit: `schedule` does that, and `--loop-transform` applies any one on request.

pub mod distribute;
pub mod fuse;
pub mod fuse_linalg;
pub mod interchange;
pub mod jam;
pub mod nontemporal;
pub mod pack;
pub mod pass;
pub mod peel;
pub mod pivot;
pub mod scalar_replacement;
pub mod separate;
pub mod skew;
pub mod split;
pub mod triangle;
pub mod unroll;
pub mod utils;
pub mod vectorize;
