//! Vulkan, OpenCL and CUDA.

mod cuda;
mod listing;
mod opencl;
mod rows;
mod spirv;
mod traits;
mod vulkan;

use std::sync::Arc;

pub use self::listing::Listing;
pub use self::rows::Rows;
pub use self::traits::{Address, Dispatch, Driver, Handle, Operand, Stream};
use crate::api::{Api, Result};

impl Api {
    /// Its devices, in the driver's order.
    pub fn devices(self) -> Result<Vec<Listing>> {
        match self {
            Self::Vulkan => vulkan::list(),
            Self::OpenCl => opencl::list(),
            Self::Cuda => cuda::list(),
        }
    }

    /// The usable device at `index` among `all`, or else the best by [`Listing::ranking`].
    pub fn choose(self, all: &[Listing], index: Option<usize>) -> Result<usize> {
        let best = Listing::ranking(all).first().copied().or((!all.is_empty()).then_some(0));
        let chosen = index.or(best).ok_or_else(|| self.no_device("its drivers found none"))?;
        match all.get(chosen) {
            Some(Listing { obstacle: None, .. }) => Ok(chosen),
            Some(Listing { name, obstacle: Some(why), .. }) => {
                Err(self.no_device(format!("{name} {why}")))
            }
            None => Err(self.no_device(format!("none has the number {chosen}"))),
        }
    }

    pub(crate) fn open(self, index: usize) -> Result<Arc<dyn Driver>> {
        match self {
            Self::Vulkan => vulkan::open(index),
            Self::OpenCl => opencl::open(index),
            Self::Cuda => cuda::open(index),
        }
    }
}
