//! The passes around upstream's conversion to the LLVM dialect.

pub mod allocas;
pub mod atomics;
pub mod descriptors;
pub mod forks;
pub mod marks;
pub mod selection;
pub mod stack;
pub mod switches;
pub mod target;

use pragmata_dialects::prelude::*;

/// `--pragmata-check-output`.
pub fn check_output(root: Op<'_>) -> Result<(), Reported> {
    let left = root.select(|op| op != root && !matches!(op.dialect(), "llvm" | "omp"));
    // Casts surround whatever was left behind, and are seldom the cause.
    match left.iter().find(|op| op.dialect() != "builtin").or(left.first()) {
        Some(op) => {
            let types =
                op.operands().into_iter().chain(op.results()).map(|value| value.ty().to_string());
            let types = Vec::from_iter(types).join(", ");
            let what =
                format!("{} cannot be compiled: MLIR has no lowering to LLVM for it", op.name());
            Err(op.error("unsupported", what).help(format!("its types are ({types})")).into())
        }
        None => Ok(()),
    }
}
