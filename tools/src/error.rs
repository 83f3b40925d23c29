//! The library's error type.

use pragmata_targets::{Family, Target, TargetError};

use crate::diagnostic::Diagnostic;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program is invalid. Any warnings come with the errors, in order.
    #[error("{}", Vec::from_iter(.0.iter().map(ToString::to_string)).join("\n"))]
    Input(Vec<Diagnostic>),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(
        "a program for {0} cannot be run here; build it instead, or name a --device for kernels"
    )]
    ForeignTarget(String),
    #[error("that kind of output cannot be made for {target}; the kinds are {kinds}")]
    Artifact { target: String, kinds: &'static str },
    #[error(
        "Fortran needs flang 22, and there is no {}; install flang-22, or set PRAGMATA_FLANG_PREFIX to where it is",
        .0.display()
    )]
    NoFlang(std::path::PathBuf),
    /// Flang has failed without a location.
    #[error("flang failed: {0}")]
    Flang(String),
    #[error("the target of Fortran is a CPU; --offload adds kernels for GPUs")]
    FortranOnGpu,
    #[error("--offload builds a program for this machine; name no other target, and no device")]
    OffloadTarget,
    #[error("a module for a device is lowered when it is compiled; add no lowering of your own")]
    LoweredForDevice,
    #[error("the module belongs to another context")]
    ForeignContext,
    /// A device is missing or has failed, or a kernel has.
    #[error(transparent)]
    Device(#[from] pragmata_runtime::Error),
    /// LLVM, the linker or a library failed.
    #[error("{0}")]
    Backend(String),
    /// A bug in Pragmata or LLVM.
    #[error("{0}")]
    Internal(String),
}

impl From<pragmata_backend::Error> for Error {
    fn from(error: pragmata_backend::Error) -> Self {
        match error {
            pragmata_backend::Error::Invalid(_) => Self::Internal(error.to_string()),
            _ => Self::Backend(error.to_string()),
        }
    }
}

impl Error {
    /// For a kind of output that `target` does not have.
    pub(crate) fn artifact(target: &Target) -> Self {
        let kinds = match target.family() {
            Family::OpenCl | Family::Vulkan => "spirv-dialect and spirv",
            Family::Spirv64 => "llvm-dialect, llvm-ir, asm and spirv",
            Family::Amdgpu => "llvm-dialect, llvm-ir, asm and obj",
            Family::Nvptx => "llvm-dialect, llvm-ir and asm",
            _ => "llvm-dialect, llvm-ir, asm, obj, shared and exe",
        };
        Self::Artifact { target: target.triple().to_owned(), kinds }
    }
}
