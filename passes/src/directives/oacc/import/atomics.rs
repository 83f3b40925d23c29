//! Imports `acc.atomic.read`, `write`, `update` and `capture`.
//!
//! Their `if` may only take atomicity away, so it is ignored.

use pragmata_dialects::prelude::*;

use super::clauses::{Outcome, unsupported};
use crate::rewrite;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::address;
use crate::support::atomics;

pub fn import(op: Op<'_>) -> Outcome<'_> {
    let parts = if op.is(acc::AtomicCaptureOp) { op.body().statements() } else { vec![op] };
    let read = parts.iter().find_map(|part| part.dyn_cast::<acc::AtomicReadOp>());
    let (b, change) = (Builder::before(op), parts.iter().find(|part| !part.is(acc::AtomicReadOp)));
    // Both parts of a capture have the same variable.
    let (variable, ty) = match change {
        Some(op) if let Some(op) = op.dyn_cast::<acc::AtomicWriteOp>() => (op.x(), op.expr().ty()),
        Some(op) => (op.cast::<acc::AtomicUpdateOp>().x(), op.body().argument(0).ty()),
        None => {
            let x = op.cast::<acc::AtomicReadOp>().x();
            (x, op.attribute("element_type").and_then(|ty| ty.as_type()).unwrap_or(x.ty()))
        }
    };
    let mut variables = read.map(|read| read.v()).into_iter().chain([variable]);
    let holds_ty = |each: Value| {
        each.ty().is_llvm_pointer_type()
            || each.ty().is_strided() && each.ty().element_or_self() == ty
    };
    if !atomics::is_atomic(ty) || !variables.all(holds_ty) {
        let why = "its variables must hold one integer or float of 8 to 64 bits";
        return Err(unsupported(op, format!("{why}, and {ty} is given")));
    }

    let [old, new] = match change {
        Some(change) => apply(b, *change, variable, ty),
        None if variable.ty().is_mem_ref() => update(b, variable, ty, |_, old| old),
        None => [rewrite::atomics::load(b, variable, ty); 2],
    };
    if let Some(read) = read {
        let value = if *read == parts[0] { old } else { new };
        match read.v() {
            into if into.ty().is_mem_ref() => b.store(value, into, &first_element(b, into)),
            into => _ = b.op(llvm::StoreOp::with(value, into)).build(),
        }
    }
    op.erase();
    Ok(())
}

fn first_element<'c>(b: Builder<'c>, memref: Value<'c>) -> Vec<Value<'c>> {
    memref.ty().shape().into_iter().flatten().map(|_| b.index(0)).collect()
}

/// Replaces the variable's value by what `compute` makes of it, and returns the old and the new.
fn update<'c>(
    b: Builder<'c>,
    variable: Value<'c>,
    ty: Type<'c>,
    compute: impl FnOnce(Builder<'c>, Value<'c>) -> Value<'c>,
) -> [Value<'c>; 2] {
    if !variable.ty().is_mem_ref() {
        return rewrite::atomics::update(b, variable, ty, compute);
    }
    let draft = b.op(memref::GenericAtomicRMWOp::with(variable, &first_element(b, variable)));
    let op = draft.results(&[ty]).regions(1).build();
    let (inside, old) = b.enter(op.region(0), &[ty]);
    let new = compute(inside, old[0]);
    inside.op(memref::AtomicYieldOp::with(new)).build();
    let again = b.copy(op);
    let new = b.splice(again.region(0), &op.results(), memref::AtomicYieldOp)[0];
    again.erase();
    [op.result(0), new]
}

/// Carries out a write or an update, and returns the old value and the new.
fn apply<'c>(b: Builder<'c>, change: Op<'c>, variable: Value<'c>, ty: Type<'c>) -> [Value<'c>; 2] {
    let stored = change.dyn_cast().map(acc::AtomicWriteOp::expr);
    // The operation that combines the old value with an operand. A write has none.
    let simple = match stored {
        Some(value) => Some((None, value)),
        None => single_operation(change).map(|(opcode, operand)| (Some(opcode), operand)),
    };
    let mut kinds = arith::AtomicRMWKind::ALL.iter().copied();
    let kind = simple.and_then(|(opcode, _)| kinds.find(|it| atomics::combining_op(*it) == opcode));
    match simple.zip(kind).filter(|_| variable.ty().is_mem_ref() && !ty.is_index()) {
        Some(((opcode, operand), kind)) => {
            let draft =
                b.op(memref::AtomicRMWOp::with(operand, variable, &first_element(b, variable)));
            let old = draft.attribute("kind", b.context().integer(kind as i64)).value(ty);
            [old, opcode.map_or(operand, |opcode| b.binary(opcode, old, operand))]
        }
        None if let Some((Some(llvm::AddOp), operand)) = simple
            && !variable.ty().is_mem_ref() =>
        {
            let old = (b.op(llvm::AtomicRMWOp::with(variable, operand)))
                .attribute("bin_op", b.context().integer(llvm::AtomicBinOp::Add as i64))
                .attribute("ordering", b.context().integer(atomics::MONOTONIC))
                .value(ty);
            [old, b.add(old, operand)]
        }
        None if let Some(value) = stored => update(b, variable, ty, |_, _| value),
        None => {
            let compute = |b: Builder<'c>, old| b.splice(change.region(0), &[old], acc::YieldOp)[0];
            // Upstream's atomic takes no body with effects.
            let has_effects = !change.body().statements().into_iter().all(Op::is_effect_free);
            match variable.ty().is_mem_ref() && has_effects {
                true => rewrite::atomics::update(b, address(b, variable, &[]), ty, compute),
                false => update(b, variable, ty, compute),
            }
        }
    }
}

/// The one operation of an update and its other operand, if that is all there is to it.
fn single_operation(update: Op<'_>) -> Option<(Opcode<'_>, Value<'_>)> {
    let (body, old) = (update.body(), update.body().argument(0));
    let [step] = body.statements()[..] else { return None };
    let [lhs, rhs] = step.dyn_cast::<BinaryOp>()?.pair();
    (body.terminator().operands() == step.results() && (lhs == old) != (rhs == old))
        .then_some((step.opcode(), if lhs == old { rhs } else { lhs }))
}
