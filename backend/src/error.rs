//! Why code generation, linking or loading failed.

use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// MLIR has reported why, as a diagnostic.
    #[error("the module cannot be translated to LLVM IR")]
    Translation,
    #[error("LLVM refused the program: {0}")]
    Llvm(String),
    /// The generated IR fails LLVM's verifier.
    #[error("the LLVM IR is invalid: {0}")]
    Invalid(String),
    #[error("nothing defines {}", .0.join(", "))]
    Undefined(Vec<String>),
    #[error("cannot load {name}: {reason}")]
    Library { name: String, reason: String },
    #[error("cannot link: {0}")]
    Link(String),
}

impl Error {
    pub(crate) fn library(path: &Path, reason: impl ToString) -> Self {
        Self::Library { name: path.display().to_string(), reason: reason.to_string() }
    }
}
