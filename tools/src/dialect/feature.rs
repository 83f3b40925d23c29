//! Predicates on the target. Names are those that `pragmata targets` lists.

use melior::Context;
use melior::ir::{Location, Operation, Region, Type, Value};
use pragmata_dialects::ir::{ContextExt, Opcode};
use pragmata_dialects::ops::feature as ops;

use super::parts::Parts;

fn predicate<'c>(
    context: &'c Context,
    opcode: Opcode,
    parts: Parts<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    parts.giving(&[context.predicate_type()]).build(context, opcode, location)
}

fn question<'c>(
    context: &'c Context,
    opcode: Opcode,
    subject: &str,
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, opcode, Parts::default().with("subject", context.string(subject)), location)
}

/// `feature.supports`.
pub fn supports<'c>(context: &'c Context, feature: &str, location: Location<'c>) -> Operation<'c> {
    question(context, ops::SupportsOp, feature, location)
}

/// `feature.processor_is`.
pub fn processor_is<'c>(
    context: &'c Context,
    processor: &str,
    location: Location<'c>,
) -> Operation<'c> {
    question(context, ops::ProcessorIsOp, processor, location)
}

/// `feature.invocable`.
pub fn invocable<'c>(
    context: &'c Context,
    intrinsic: &str,
    location: Location<'c>,
) -> Operation<'c> {
    question(context, ops::InvocableOp, intrinsic, location)
}

/// `feature.all`.
pub fn all<'c>(
    context: &'c Context,
    predicates: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, ops::AllOp, Parts::of(predicates), location)
}

/// `feature.any`.
pub fn any<'c>(
    context: &'c Context,
    predicates: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, ops::AnyOp, Parts::of(predicates), location)
}

/// `feature.not`.
pub fn not<'c>(
    context: &'c Context,
    operand: Value<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, ops::NotOp, Parts::of(&[operand]), location)
}

/// `feature.to_i1`.
pub fn to_i1<'c>(
    context: &'c Context,
    predicate: Value<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(&[predicate]).giving(&[context.int_type(1)]).build(context, ops::ToI1Op, location)
}

/// `feature.if`. Each block ends in [`yield`](r#yield), and without results `otherwise` may have none.
pub fn r#if<'c>(
    context: &'c Context,
    predicate: Value<'c, '_>,
    results: &[Type<'c>],
    granted: Region<'c>,
    otherwise: Region<'c>,
    location: Location<'c>,
) -> Operation<'c> {
    let parts = Parts::of(&[predicate]).giving(results).around([granted, otherwise]);
    parts.build(context, ops::IfOp, location)
}

/// `feature.yield`.
pub fn r#yield<'c>(
    context: &'c Context,
    values: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(values).build(context, ops::YieldOp, location)
}
