//! The passes around upstream's conversion to the LLVM dialect.

mod allocas;
mod extrema;
mod marks;
mod math;
mod selection;
mod stack;
mod switches;
mod target;

pub use allocas::{MAX_STACK_BYTES, SCOPED, byte_size, place_allocas};
pub use extrema::expand_extrema;
pub use marks::{apply_marks, mark_functions, mark_strides};
pub use math::expand_math;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
pub use selection::guard_selection;
pub use stack::reclaim_stack;
pub use switches::narrow_switches;
pub use target::set_target;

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
