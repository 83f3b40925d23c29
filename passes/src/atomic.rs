//! Atomics for which upstream has no lowering, as loops of compare-and-swap.

use melior::dialect::llvm::r#type::r#struct;
use melior::ir::attribute::DenseI64ArrayAttribute;
use melior::ir::{Type, TypeLike};
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value};

use crate::address::address;
use crate::builder::Builder;
use crate::llvm::byte_size;

/// The kinds of `memref.atomic_rmw`, in its own numbering, by the operations that they apply.
pub const KINDS: [&str; 16] = [
    "arith.addf",
    "arith.addi",
    "arith.andi",
    "assign",
    "arith.maximumf",
    "arith.maxnumf",
    "arith.maxsi",
    "arith.maxui",
    "arith.minimumf",
    "arith.minnumf",
    "arith.minsi",
    "arith.minui",
    "arith.mulf",
    "arith.muli",
    "arith.ori",
    "arith.xori",
];

/// LLVM's ordering `monotonic`. OpenACC asks no more of an atomic.
pub const MONOTONIC: i64 = 2;

/// The operation that the `memref.atomic_rmw` `op` applies.
pub fn kind(op: Op<'_>) -> Option<&'static str> {
    let number = op.is("memref.atomic_rmw").then(|| op.attribute("kind")?.as_integer())??;
    KINDS.get(number as usize).copied()
}

/// Whether a processor can update a value of type `ty` atomically.
pub fn is_atomic(ty: Type<'_>) -> bool {
    let width = if ty.is_float() { Some(ty.float_width()) } else { ty.integer_width() };
    matches!(width, Some(8 | 16 | 32 | 64))
}

/// `--pragmata-expand-atomics`.
pub fn expand(root: Op<'_>) -> Result<(), Reported> {
    let updates = root.select(|op| op.is("memref.generic_atomic_rmw") || kind(op).is_some());
    for op in updates.into_iter().rev() {
        let multiplication = kind(op).filter(|kind| kind.starts_with("arith.mul"));
        let (place, ty) = (Builder::before(op), op.result(0).ty());
        if !is_atomic(ty) {
            let fault = op.error("unsupported", format!("no processor has atomics on {ty}"));
            return Err(fault.help("use an integer or a float of 8, 16, 32 or 64 bits").into());
        }
        let operands = op.operands();
        let [old, _] = match multiplication {
            Some(name) => {
                let pointer = address(place, operands[1], &operands[2..]);
                update(place, pointer, ty, |place, old| place.binary(name, old, operands[0]))
            }
            None if kind(op).is_some() => continue,
            None if only_reads(op) => {
                [load(place, address(place, operands[0], &operands[1..]), ty); 2]
            }
            None => update(place, address(place, operands[0], &operands[1..]), ty, |place, old| {
                place.splice(op.region(0), &[old], "memref.atomic_yield")[0]
            }),
        };
        op.replace_with(&[old]);
    }
    Ok(())
}

/// Whether a `memref.generic_atomic_rmw` leaves its element as it was.
pub fn only_reads(op: Op<'_>) -> bool {
    op.body().terminator().operands() == op.body().arguments()
}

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
