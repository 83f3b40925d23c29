//! Which `acc` operations are constructs, and which stand outermost.

use pragmata_dialects::ir::Op;

use super::loops::{may_be_shared, names_level, splits_gang};

pub fn is_launch(op: Op<'_>) -> bool {
    matches!(op.name(), "acc.parallel" | "acc.serial" | "acc.kernels")
}

pub fn is_construct(op: Op<'_>) -> bool {
    is_launch(op) || op.is("acc.loop")
}

/// The compute constructs of `function`, and its orphaned loops.
pub fn outermost_constructs(function: Op<'_>) -> Vec<Op<'_>> {
    let is_outermost = |op: &Op| is_construct(*op) && !op.ancestors().any(is_construct);
    function.walk().into_iter().filter(is_outermost).collect()
}

/// Whether `op` is a loop that names gangs, or no level at all.
pub fn may_take_gangs(op: Op<'_>) -> bool {
    may_be_shared(op) && (names_level(op, "gang") || !splits_gang(op))
}
