//! What several loop transformations share.

pub mod bounds;
pub mod fission;
pub mod nest;
pub mod normalize;
pub mod promotion;
pub mod replicate;
pub mod row_store;
pub mod simplify;
pub mod temporaries;
