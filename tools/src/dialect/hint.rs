//! Loop hints. Each stands in the body of the loops that it names by their induction variables, or
//! by the results of a [`split`].

use melior::Context;
use melior::ir::{Location, Operation, Value};
pub use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::ir::ContextExt;
use pragmata_dialects::ops::hint as ops;

use super::parts::Parts;

/// `hint.loop`. Without a `target` it is for the closest loop.
pub fn r#loop<'c>(
    context: &'c Context,
    target: Option<Value<'c, '_>>,
    hints: &[Hint],
    location: Location<'c>,
) -> Operation<'c> {
    let clauses = hints.iter().map(|hint| hint.to_clause());
    Parts::of(target.as_slice()).clauses(context, clauses).build(context, ops::LoopOp, location)
}

/// `hint.split`. Its results name the loop over blocks, and the loop within one.
pub fn split<'c>(
    context: &'c Context,
    target: Value<'c, '_>,
    size: u32,
    location: Location<'c>,
) -> Operation<'c> {
    let parts = Parts::of(&[target]).giving(&[context.index_type(); 2]);
    parts.with("size", context.integer(size.into())).build(context, ops::SplitOp, location)
}

/// `hint.order`, outermost first.
pub fn order<'c>(
    context: &'c Context,
    targets: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(targets).build(context, ops::OrderOp, location)
}

/// `hint.pack`.
pub fn pack<'c, 'a>(
    context: &'c Context,
    memref: Value<'c, 'a>,
    at: Value<'c, 'a>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(&[memref, at]).build(context, ops::PackOp, location)
}
