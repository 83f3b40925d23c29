//! Atomics for which upstream has no lowering, as loops of compare-and-swap.

use melior::dialect::llvm::r#type::r#struct;
use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::support::atomics::MONOTONIC;
use crate::support::layout::byte_size;

/// The integer type that stands in for `ty` in an atomic.
fn bits_of<'c>(b: Builder<'c>, ty: Type<'c>) -> Type<'c> {
    b.context().int_type(8 * byte_size(ty).unwrap_or(8) as u32)
}

fn reinterpret<'c>(b: Builder<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    match value.ty().is_float() || ty.is_float() {
        true => b.bitcast(value, ty),
        false => b.resize(value, ty, true),
    }
}

pub fn load<'c>(b: Builder<'c>, pointer: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let context = b.context();
    let bits = (b.op(llvm::LoadOp::with(pointer)))
        .attribute("ordering", context.integer(MONOTONIC))
        .attribute("alignment", context.integer(byte_size(ty).unwrap_or(8)))
        .value(bits_of(b, ty));
    reinterpret(b, bits, ty)
}

/// Replaces the value at `pointer` by what `compute` makes of it, and returns the old and the new.
pub fn update<'c>(
    b: Builder<'c>,
    pointer: Value<'c>,
    ty: Type<'c>,
    compute: impl FnOnce(Builder<'c>, Value<'c>) -> Value<'c>,
) -> [Value<'c>; 2] {
    let (context, bits) = (b.context(), bits_of(b, ty));
    let retry = b.op(scf::WhileOp).results(&[ty, ty]).regions(2).build();
    let (attempt, _) = b.enter(retry.region(0), &[]);
    let old = load(attempt, pointer, ty);
    let new = compute(attempt, old);
    let flag = context.int_type(1);
    let [expected, desired] = [old, new].map(|value| reinterpret(attempt, value, bits));
    let outcome = attempt
        .op(llvm::AtomicCmpXchgOp::with(pointer, expected, desired))
        .attribute("success_ordering", context.integer(MONOTONIC))
        .attribute("failure_ordering", context.integer(MONOTONIC))
        .value(r#struct(context, &[bits, flag], false));
    let position = DenseI64ArrayAttribute::new(context, &[1]);
    let swapped = attempt
        .op(llvm::ExtractValueOp::with(outcome))
        .attribute("position", position.into())
        .value(flag);
    let failed = attempt.not(swapped);
    attempt.op(scf::ConditionOp::with(failed, &[old, new])).build();
    b.enter(retry.region(1), &[ty, ty]).0.op(scf::YieldOp).build();
    [retry.result(0), retry.result(1)]
}
