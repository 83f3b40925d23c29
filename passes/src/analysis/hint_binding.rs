//! Resolves the handles by which sealed hints refer to their loops.

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::loops::Loop;

/// The hints under `root` that a user may write, in written order.
pub fn directives(root: Op<'_>) -> Vec<Op<'_>> {
    root.select(|op| {
        matches!(op.opcode(), hint::LoopOp | hint::SplitOp | hint::OrderOp | hint::PackOp)
    })
}

/// Whether `op` is a `hint.loop` that leaves the whole schedule to us.
pub fn is_auto(op: Op<'_>) -> bool {
    op.is(hint::LoopOp)
        && hint::read(op).is_ok_and(|all| all.len() == 1 && all[0].hint == Hint::Auto)
}

/// The operands of a hint that name loops.
pub fn loop_operands(hint: Op<'_>) -> Vec<Value<'_>> {
    hint.dyn_cast::<hint::PackOp>().map_or_else(|| hint.operands(), |pack| vec![pack.target()])
}

/// Whether `value` is a handle, which stands for a loop and does not exist at run time.
pub fn is_handle(value: Value<'_>) -> bool {
    value
        .definition()
        .is_some_and(|op| matches!(op.opcode(), hint::SplitOp | hint::BindOp | hint::LoopsOp))
}

pub const GONE: &str = "its loop is gone: an earlier pass folded or replaced it";

pub const CHANGED: &str = "an earlier pass changed its loop";

/// The loop to which `handle` is still bound.
pub fn loop_named(handle: Value<'_>) -> Result<Loop<'_>, &'static str> {
    let bind = handle.defining_op::<hint::BindOp>().ok_or(GONE)?;
    let (anchor, around) =
        (bind.anchor(), || Loop::around(*bind).filter(|around| around.is_while()));
    let the_loop = bind.counter().map_or_else(around, Loop::of_induction_var);
    if anchor.defined_by(hint::AnchorOp).is_none() || anchor.uses().len() > 1 {
        return Err(CHANGED);
    }
    the_loop.filter(|the_loop| !anchor.is_within(the_loop.op)).ok_or(GONE)
}
