//! The two GPU APIs, and the errors of using them.

use std::fmt::{self, Display};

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
    #[error(
        "an array needs {bytes} bytes in one allocation, and the device allows at most {limit}; move a part of it at a time"
    )]
    TooLarge { bytes: usize, limit: u64 },
    #[error("the driver could not {task}: {reason}; try another driver, or --device cpu")]
    Driver { task: &'static str, reason: String },
    /// An error in the program, at the location `site`.
    #[error("{site}: {message}")]
    Program { site: String, message: String },
}

pub type Result<T> = std::result::Result<T, Error>;

impl Api {
    pub const ALL: [Self; 2] = [Self::Vulkan, Self::OpenCl];

    pub(crate) fn no_device(self, reason: impl Display) -> Error {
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
