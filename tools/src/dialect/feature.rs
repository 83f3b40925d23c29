//! Questions about the target. Names are those that `pragmata targets` lists.

use melior::Context;
use melior::ir::{Location, Operation, Region, Type, Value};
use pragmata_dialects::ir::ContextExt;

use super::parts::Parts;

fn predicate<'c>(
    context: &'c Context,
    name: &str,
    parts: Parts<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    let ty = Type::parse(context, "!feature.pred").expect("the context was given to `register`");
    parts.giving(&[ty]).build(context, name, location)
}

fn question<'c>(
    context: &'c Context,
    name: &str,
    subject: &str,
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, name, Parts::default().with("subject", context.string(subject)), location)
}

/// `feature.supports`.
pub fn supports<'c>(context: &'c Context, feature: &str, location: Location<'c>) -> Operation<'c> {
    question(context, "feature.supports", feature, location)
}

/// `feature.processor_is`.
pub fn processor_is<'c>(
    context: &'c Context,
    processor: &str,
    location: Location<'c>,
) -> Operation<'c> {
    question(context, "feature.processor_is", processor, location)
}

/// `feature.invocable`.
pub fn invocable<'c>(
    context: &'c Context,
    intrinsic: &str,
    location: Location<'c>,
) -> Operation<'c> {
    question(context, "feature.invocable", intrinsic, location)
}

/// `feature.all`.
pub fn all<'c>(
    context: &'c Context,
    predicates: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, "feature.all", Parts::of(predicates), location)
}

/// `feature.any`.
pub fn any<'c>(
    context: &'c Context,
    predicates: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, "feature.any", Parts::of(predicates), location)
}

/// `feature.not`.
pub fn not<'c>(
    context: &'c Context,
    operand: Value<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    predicate(context, "feature.not", Parts::of(&[operand]), location)
}

/// `feature.to_i1`.
pub fn to_i1<'c>(
    context: &'c Context,
    predicate: Value<'c, '_>,
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(&[predicate]).giving(&[context.int_type(1)]).build(context, "feature.to_i1", location)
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
    parts.build(context, "feature.if", location)
}

/// `feature.yield`.
pub fn r#yield<'c>(
    context: &'c Context,
    values: &[Value<'c, '_>],
    location: Location<'c>,
) -> Operation<'c> {
    Parts::of(values).build(context, "feature.yield", location)
}
