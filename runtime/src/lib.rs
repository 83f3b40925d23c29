//! The runtime for Vulkan and OpenCL devices. It does not depend on MLIR.
//!
//! Both drivers are loaded at run time, so a machine needs neither.

mod api;
mod calls;
mod driver;
mod opencl;
mod present;
mod ranges;
mod rows;
mod session;
mod vulkan;

use api::Result;
pub use api::{Api, Error};
pub use calls::{host, symbols};
pub use driver::{Device, Listing};

impl Api {
    /// Its devices, in the driver's order.
    pub fn devices(self) -> Result<Vec<Listing>> {
        match self {
            Self::Vulkan => vulkan::list(),
            Self::OpenCl => opencl::list(),
        }
    }

    /// Opens the device at `index` among [`Self::devices`], or else the best by [`Listing::ranking`].
    pub fn open(self, index: Option<usize>) -> Result<Device> {
        let choose = |all: &[Listing]| {
            let best = Listing::ranking(all).first().copied().or((!all.is_empty()).then_some(0));
            let chosen = index.or(best).ok_or_else(|| self.no_device("its drivers found none"))?;
            match all.get(chosen) {
                Some(Listing { obstacle: None, .. }) => Ok(chosen),
                Some(Listing { name, obstacle: Some(why), .. }) => {
                    Err(self.no_device(format!("{name} {why}")))
                }
                None => Err(self.no_device(format!("none has the number {chosen}"))),
            }
        };
        match self {
            Self::Vulkan => vulkan::open(choose),
            Self::OpenCl => opencl::open(choose),
        }
    }
}
