//! The GPU APIs, and the errors of using them.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    Vulkan,
    OpenCl,
    Cuda,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{api} has no device to run on: {reason}\n{}", .api.advice())]
    NoDevice { api: Api, reason: String },
    #[error("{device} has no {feature}, which the kernels need; {advice}")]
    Lacks { device: String, feature: &'static str, advice: &'static str },
    /// The program or its environment asks for a device that it cannot have.
    #[error("{0}")]
    Request(String),
    #[error(
        "the device has no room for {0} more bytes; use smaller arrays, or fewer lanes with private ones"
    )]
    OutOfMemory(usize),
    #[error(
        "an array needs {bytes} bytes in one allocation, and the device allows at most {limit}; move a part of it at a time"
    )]
    TooLarge { bytes: usize, limit: u64 },
    #[error("the driver could not {task}: {reason}; try another driver, or the host")]
    Driver { task: &'static str, reason: String },
    /// An error in the program, at the location `site`.
    #[error("{site}: {message}")]
    Program { site: String, message: String },
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The same as an error of the program's at `site`, unless it has a place already.
    pub(crate) fn at(self, site: &str) -> Self {
        match self {
            Self::Program { .. } | Self::NoDevice { .. } | Self::Request(_) => self,
            _ => Self::Program { site: site.to_owned(), message: self.to_string() },
        }
    }
}

/// Wraps the driver's failure to do `task`.
pub fn failed_to<Cause: Display>(task: &'static str) -> impl Fn(Cause) -> Error {
    move |cause| Error::Driver { task, reason: cause.to_string() }
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Vulkan, Self::OpenCl, Self::Cuda];

    /// As flags and `ACC_DEVICE_TYPE` spell it.
    pub fn name(self) -> &'static str {
        ["vulkan", "opencl", "cuda"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|api| api.name() == name)
    }

    /// The target that its kernels are compiled for.
    pub fn triple(self) -> &'static str {
        ["spirv-vulkan", "spirv-opencl", "nvptx64-nvidia-cuda"][self as usize]
    }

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
            Self::Cuda => "Install NVIDIA's driver, which has libcuda. No toolkit is needed.",
        }
    }
}

impl Display for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["Vulkan", "OpenCL", "CUDA"][*self as usize])
    }
}
