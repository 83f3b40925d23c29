//! Vulkan and OpenCL devices, and the data that a program keeps on them. It knows nothing of MLIR.
//!
//! Both drivers are loaded at run time, so a machine needs neither.

mod calls;
mod driver;
mod opencl;
mod present;
mod ranges;
mod session;
mod vulkan;

use std::fmt::{self, Display};

pub use calls::{host, symbols};
use pragmata_interface::Limits;

use self::driver::{Capability, Driver};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    Vulkan,
    OpenCl,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{api} has no device to run on: {reason}\n{}", .api.advice())]
    NoDevice { api: Api, reason: String },
    #[error("{device} has no {feature}, which the kernels need; {advice}")]
    Lacks { device: String, feature: &'static str, advice: &'static str },
    #[error(
        "the device has no room for {0} more bytes; use smaller arrays, or fewer lanes with private ones"
    )]
    OutOfMemory(usize),
    #[error("the driver could not {task}: {reason}; try another driver, or --device cpu")]
    Driver { task: &'static str, reason: String },
    /// The program is at fault, at the place `site`.
    #[error("{site}: {message}")]
    Program { site: String, message: String },
}

type Result<T> = std::result::Result<T, Error>;

/// A device as its driver presents it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    pub name: String,
    pub limits: Limits,
    /// Its features and extensions, as feature predicates name them, and the words of its name.
    pub traits: Vec<String>,
    /// Why it cannot run our kernels, if it cannot.
    pub obstacle: Option<&'static str>,
}

/// A device that is ready for kernels.
pub struct Device {
    listing: Listing,
    driver: Box<dyn Driver>,
}

impl Api {
    pub const ALL: [Self; 2] = [Self::Vulkan, Self::OpenCl];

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
            let chosen = index.or(best).ok_or_else(|| self.absent("its drivers found none"))?;
            match all.get(chosen) {
                Some(Listing { obstacle: None, .. }) => Ok(chosen),
                Some(Listing { name, obstacle: Some(why), .. }) => {
                    Err(self.absent(format!("{name} {why}")))
                }
                None => Err(self.absent(format!("none has the number {chosen}"))),
            }
        };
        match self {
            Self::Vulkan => vulkan::open(choose),
            Self::OpenCl => opencl::open(choose),
        }
    }

    fn absent(self, reason: impl Display) -> Error {
        Error::NoDevice { api: self, reason: reason.to_string() }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Vulkan => {
                "Install libvulkan1 and your GPU's driver; Debian's mesa-vulkan-drivers has one that \
                 needs no GPU. 'pragmata targets' lists the devices."
            }
            Self::OpenCl => {
                "Install ocl-icd-libopencl1 and a driver that takes SPIR-V, such as conda-forge's \
                 pocl-cpu with OCL_ICD_VENDORS=PREFIX/etc/OpenCL/vendors. 'pragmata targets' lists \
                 the devices."
            }
        }
    }
}

impl Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["Vulkan", "OpenCL"][*self as usize])
    }
}

impl Listing {
    /// The types that it lacks, as feature predicates name them.
    pub fn lacks(&self) -> impl Iterator<Item = &'static str> {
        Capability::ALL
            .into_iter()
            .map(Capability::feature)
            .filter(|feature| !self.traits.iter().any(|known| known == feature))
    }
}

/// The [`Listing::traits`] of a device of `api` that has these `names`.
fn traits(
    api: Api,
    limits: Limits,
    names: &str,
    has: impl Fn(Capability) -> bool,
    extensions: impl Iterator<Item = String>,
) -> Vec<String> {
    let features = Capability::ALL.into_iter().filter(|each| has(*each)).map(Capability::feature);
    let words = format!("{api} {names}").to_lowercase();
    let words =
        words.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words
        .chain(
            features.chain(limits.is_emulated.then_some("emulated")).map(|name| -> &str { name }),
        )
        .map(str::to_owned)
        .chain(extensions)
        .collect()
}

impl Device {
    pub fn listing(&self) -> &Listing {
        &self.listing
    }
}
