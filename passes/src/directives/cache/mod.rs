//! Cache controls: how `cache` operations carry their policies to the back end.
//!
//! An access becomes the plain operation, with its policies as marks on its location. Marks reach
//! whatever the access is converted to, and no pass merges accesses once they are there.

pub mod marks;
pub mod promises;
