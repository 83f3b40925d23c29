//! The runtime for Vulkan and OpenCL devices. It does not depend on MLIR.
//!
//! Both drivers are loaded at run time, so a machine needs neither.

mod api;
mod calls;
mod driver;
mod opencl;
mod present;
mod ranges;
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

    /// Opens the device at `index` among [`Self::devices`], or else the first that is no CPU.
    pub fn open(self, index: Option<usize>) -> Result<Device> {
        let choose = |all: &[Listing]| {
            let best =
                (0..all.len()).min_by_key(|at| (all[*at].obstacle, all[*at].limits.is_emulated));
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
