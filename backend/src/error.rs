//! Why code generation, linking or loading failed.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// MLIR has reported why, as a diagnostic.
    #[error("the module cannot be translated to LLVM IR")]
    Translation,
    #[error("LLVM refused the program: {0}")]
    Llvm(String),
    /// What we made fails LLVM's verifier.
    #[error("the LLVM IR is invalid: {0}")]
    Invalid(String),
    #[error("nothing defines {}", .0.join(", "))]
    Undefined(Vec<String>),
    #[error("cannot load {name}: {reason}")]
    Library { name: String, reason: String },
    #[error("cannot link: {0}")]
    Link(String),
}
