//! An open device, apart from the data that is present on it.

mod heap;
mod kernels;
mod lane;
mod queues;

pub use self::heap::{Allocation, Heap};
pub use self::kernels::{Compiled, Kernels};
pub use self::lane::Lane;
pub use self::queues::Queues;
