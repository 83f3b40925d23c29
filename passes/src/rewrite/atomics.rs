//! Atomics for which upstream has no lowering, as loops of compare-and-swap.

use melior::dialect::llvm::r#type::r#struct;
use melior::ir::attribute::DenseI64ArrayAttribute;
use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, Value};

use super::builder::insertion::Builder;
use crate::support::atomics::MONOTONIC;
use crate::support::layout::byte_size;

/// The integer type that stands in for `ty` in an atomic.
fn bits_of<'c>(place: Builder<'c>, ty: Type<'c>) -> Type<'c> {
    place.context().int_type(8 * byte_size(ty).unwrap_or(8) as u32)
}

fn reinterpret<'c>(place: Builder<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    match value.ty().is_float() || ty.is_float() {
        true => place.bitcast(value, ty),
        false => place.resize(value, ty, true),
    }
}

pub fn load<'c>(place: Builder<'c>, pointer: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let context = place.context();
    let bits = (place.op("llvm.load").operands(&[pointer]))
        .attribute("ordering", context.integer(MONOTONIC))
        .attribute("alignment", context.integer(byte_size(ty).unwrap_or(8)))
        .value(bits_of(place, ty));
    reinterpret(place, bits, ty)
}

/// Replaces the value at `pointer` by what `compute` makes of it, and returns the old and the new.
pub fn update<'c>(
    place: Builder<'c>,
    pointer: Value<'c>,
    ty: Type<'c>,
    compute: impl FnOnce(Builder<'c>, Value<'c>) -> Value<'c>,
) -> [Value<'c>; 2] {
    let (context, bits) = (place.context(), bits_of(place, ty));
    let retry = place.op("scf.while").results(&[ty, ty]).regions(2).build();
    let (attempt, _) = place.enter(retry.region(0), &[]);
    let old = load(attempt, pointer, ty);
    let new = compute(attempt, old);
    let flag = context.int_type(1);
    let outcome = (attempt.op("llvm.cmpxchg").operands(&[pointer]))
        .operands(&[old, new].map(|value| reinterpret(attempt, value, bits)))
        .attribute("success_ordering", context.integer(MONOTONIC))
        .attribute("failure_ordering", context.integer(MONOTONIC))
        .value(r#struct(context, &[bits, flag], false));
    let position = DenseI64ArrayAttribute::new(context, &[1]);
    let swapped = attempt
        .op("llvm.extractvalue")
        .operands(&[outcome])
        .attribute("position", position.into())
        .value(flag);
    let failed = attempt.not(swapped);
    attempt.op("scf.condition").operands(&[failed, old, new]).build();
    place.enter(retry.region(1), &[ty, ty]).0.op("scf.yield").build();
    [retry.result(0), retry.result(1)]
}
