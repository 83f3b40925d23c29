//! Code motion, and the removal of dead code.

use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::analysis::dataflow::inputs;

/// Moves what computes `value` ahead of `scope`, in which it is invariant.
pub fn hoist<'c>(value: Value<'c>, scope: Op<'c>) {
    if let Some(op) = value.definition().filter(|_| value.is_within(scope)) {
        inputs(op).into_iter().for_each(|input| hoist(input, scope));
        op.move_before(scope);
    }
}

/// Puts an `scf.execute_region` around `op`, and returns that.
pub fn enclose(op: Op<'_>) -> Op<'_> {
    let b = Builder::before(op);
    let frame = b.op(scf::ExecuteRegionOp).results(&types_of(&op.results())).regions(1).build();
    op.replace_uses(&frame.results());
    let (inside, _) = b.enter(frame.region(0), &[]);
    inside.take(op);
    inside.finish(&op.results());
    frame
}

/// Erases the operations within `scope` that have no effect and no use.
pub fn remove_dead_code(scope: Op<'_>) {
    for op in scope.walk().into_iter().skip(1).rev() {
        if !op.results().is_empty()
            && op.regions().is_empty()
            && op.is_unused()
            && op.is_effect_free()
        {
            op.erase();
        }
    }
}

pub fn dissolve(frame: Op<'_>) {
    frame.replace_with(&Builder::before(frame).splice(frame.region(0), &[], scf::YieldOp));
}
