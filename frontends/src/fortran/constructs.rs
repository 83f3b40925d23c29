//! Which `acc` operations are constructs, and which stand outermost.

use pragmata_dialects::ir::Op;

/// Marks an `acc.loop` that stands for a loop with no directive.
pub const PLAIN: &str = "plain";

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

/// Whether `op` is a loop with a directive.
pub fn is_directive(op: Op<'_>) -> bool {
    is_construct(op) && op.is("acc.loop") && !op.has_attribute(PLAIN)
}

/// Whether `op` is a loop whose directive lets its iterations run at once.
pub fn may_be_shared(op: Op<'_>) -> bool {
    is_directive(op) && !op.has_attribute("seq")
}

pub fn is_outermost_shared(op: Op<'_>) -> bool {
    may_be_shared(op) && !op.ancestors().any(may_be_shared)
}

pub fn names_level(op: Op<'_>, level: &str) -> bool {
    op.attributes().iter().any(|(name, _)| name.starts_with(level))
}

/// Whether the loop `op` names workers or lanes.
pub fn splits_gang(op: Op<'_>) -> bool {
    names_level(op, "worker") || names_level(op, "vector")
}
