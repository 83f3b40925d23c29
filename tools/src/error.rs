use pragmata_targets::TargetError;

use crate::Diagnostic;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program is at fault. Any warnings come with the errors, in order.
    #[error("{}", Vec::from_iter(.0.iter().map(ToString::to_string)).join("\n"))]
    Input(Vec<Diagnostic>),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error("a program for {0} cannot be run or linked here; emit an object instead")]
    ForeignTarget(String),
    /// LLVM, the linker or a library failed.
    #[error("{0}")]
    Backend(String),
}
