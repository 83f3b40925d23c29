//! The loop transformations.

pub mod bounds;
pub mod counted;
pub mod distribute;
pub mod fission;
pub mod interchange;
pub mod jam;
pub mod legality;
pub mod nest;
pub mod nontemporal;
pub mod pack;
pub mod peel;
pub mod scalar_replacement;
pub mod simplify;
pub mod split;
pub mod temporaries;
pub mod vectorize;
