//! Loop-invariant code motion, on demand.

use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::inputs;

/// Moves what computes `value` ahead of `scope`, in which it is invariant.
pub fn hoist<'c>(value: Value<'c>, scope: Op<'c>) {
    if let Some(op) = value.definition().filter(|_| value.is_within(scope)) {
        inputs(op).into_iter().for_each(|input| hoist(input, scope));
        op.move_before(scope);
    }
}
