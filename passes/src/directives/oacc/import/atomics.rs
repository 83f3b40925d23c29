//! `acc.atomic.read`, `write`, `update` and `capture`.
//!
//! Their `if` may only take atomicity away, so it is ignored.

use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value};

use super::clauses::{Outcome, unsupported};
use crate::rewrite;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::address;
use crate::support::atomics;

pub fn import(op: Op<'_>) -> Outcome<'_> {
    let parts = if op.is("acc.atomic.capture") { op.body().statements() } else { vec![op] };
    let (place, variable) = (Builder::before(op), parts[0].operand(0));
    let is_read = |part: &&Op| part.is("acc.atomic.read");
    let (read, change) = (parts.iter().find(is_read), parts.iter().find(|part| !is_read(part)));
    let ty = match change {
        Some(write) if write.is("acc.atomic.write") => write.operand(1).ty(),
        Some(update) => update.body().argument(0).ty(),
        None => op.attribute("element_type").and_then(|ty| ty.as_type()).unwrap_or(variable.ty()),
    };
    let mut variables = read.map(|read| read.operand(1)).into_iter().chain([variable]);
    let holds_ty = |each: Value| {
        each.ty().is_llvm_pointer_type()
            || each.ty().is_strided() && each.ty().element_or_self() == ty
    };
    if !atomics::is_atomic(ty) || !variables.all(holds_ty) {
        return Err(unsupported(
            op,
            format!(
                "its variables must hold one integer or float of 8 to 64 bits, and {ty} is given"
            ),
        ));
    }

    let [old, new] = match change {
        Some(change) => apply(place, *change, variable, ty),
        None if variable.ty().is_mem_ref() => update(place, variable, ty, |_, old| old),
        None => [rewrite::atomics::load(place, variable, ty); 2],
    };
    if let Some(read) = read {
        let value = if *read == parts[0] { old } else { new };
        match read.operand(1) {
            into if into.ty().is_mem_ref() => place.store(value, into, &first_element(place, into)),
            into => _ = place.op("llvm.store").operands(&[value, into]).build(),
        }
    }
    op.erase();
    Ok(())
}

fn first_element<'c>(place: Builder<'c>, memref: Value<'c>) -> Vec<Value<'c>> {
    memref.ty().shape().into_iter().flatten().map(|_| place.index(0)).collect()
}

/// Replaces the variable's value by what `compute` makes of it, and returns the old and the new.
fn update<'c>(
    place: Builder<'c>,
    variable: Value<'c>,
    ty: Type<'c>,
    compute: impl FnOnce(Builder<'c>, Value<'c>) -> Value<'c>,
) -> [Value<'c>; 2] {
    if !variable.ty().is_mem_ref() {
        return rewrite::atomics::update(place, variable, ty, compute);
    }
    let draft = place
        .op("memref.generic_atomic_rmw")
        .operands(&[variable])
        .operands(&first_element(place, variable));
    let op = draft.results(&[ty]).regions(1).build();
    let (inside, old) = place.enter(op.region(0), &[ty]);
    let new = compute(inside, old[0]);
    inside.op("memref.atomic_yield").operands(&[new]).build();
    let again = place.copy(op);
    let new = place.splice(again.region(0), &op.results(), "memref.atomic_yield")[0];
    again.erase();
    [op.result(0), new]
}

/// Carries out a write or an update, and returns the old value and the new.
fn apply<'c>(
    place: Builder<'c>,
    change: Op<'c>,
    variable: Value<'c>,
    ty: Type<'c>,
) -> [Value<'c>; 2] {
    let is_write = change.is("acc.atomic.write");
    let simple = if is_write { Some(("assign", change.operand(1))) } else { one_step(change) };
    let kind = simple.and_then(|(name, _)| atomics::KINDS.iter().position(|kind| *kind == name));
    match simple.zip(kind).filter(|_| variable.ty().is_mem_ref() && !ty.is_index()) {
        Some(((name, operand), kind)) => {
            let draft = place
                .op("memref.atomic_rmw")
                .operands(&[operand, variable])
                .operands(&first_element(place, variable));
            let old = draft.attribute("kind", place.context().integer(kind as i64)).value(ty);
            [old, if is_write { operand } else { place.binary(name, old, operand) }]
        }
        None if let Some(("llvm.add", operand)) = simple
            && !variable.ty().is_mem_ref() =>
        {
            /// The operation `add` of `llvm.atomicrmw`.
            const ADD: i64 = 1;
            let old = (place.op("llvm.atomicrmw").operands(&[variable, operand]))
                .attribute("bin_op", place.context().integer(ADD))
                .attribute("ordering", place.context().integer(atomics::MONOTONIC))
                .value(ty);
            [old, place.add(old, operand)]
        }
        None if is_write => update(place, variable, ty, |_, _| change.operand(1)),
        None => {
            let compute =
                |place: Builder<'c>, old| place.splice(change.region(0), &[old], "acc.yield")[0];
            // Upstream's atomic takes no body with effects.
            match variable.ty().is_mem_ref()
                && !change.body().statements().into_iter().all(Op::is_effect_free)
            {
                true => rewrite::atomics::update(place, address(place, variable, &[]), ty, compute),
                false => update(place, variable, ty, compute),
            }
        }
    }
}

/// The one operation of an update and its other operand, if that is all there is to it.
fn one_step(update: Op<'_>) -> Option<(&str, Value<'_>)> {
    let (body, old) = (update.body(), update.body().argument(0));
    match body.statements()[..] {
        [step] if body.terminator().operands() == step.results() => match step.operands()[..] {
            [left, right] if (left == old) != (right == old) => {
                Some((step.name(), if left == old { right } else { left }))
            }
            _ => None,
        },
        _ => None,
    }
}
