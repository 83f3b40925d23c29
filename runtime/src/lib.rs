//! The runtime for Vulkan, OpenCL and CUDA devices. It does not depend on MLIR or LLVM, and loads
//! each driver only when that is needed.
//!
//! | Layer | Holds |
//! |---|---|
//! | `drivers` | the three APIs behind one interface |
//! | `device` | an open device: its memory, its kernels and its queues |
//! | `data` | OpenACC's data model |
//! | `program` | the choice of a device, and the C functions that compiled code calls |

mod api;
mod data;
mod device;
mod drivers;
mod lock;
mod program;

pub use api::{Api, Error};
pub use drivers::Listing;
pub use program::{host, symbols};
