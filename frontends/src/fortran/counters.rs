//! Has DO loops count in 64 bits, and their subscripts computed so.
//!
//! Fortran's integers do not overflow. LLVM forgets that as it simplifies, and then no longer sees
//! that `a(i + 1)` walks through memory.

use pragmata_dialects::ir::{ContextExt, Op, TypeExt, UpstreamExt, Value};
use pragmata_dialects::oacc::{Comparison, Counter};
use pragmata_passes::rewrite::builder::{Builder, LoopNestBuilder};
use pragmata_passes::rewrite::trip_count::{induction_value, trip_count};

use super::constructs::PLAIN;

/// Also makes an `scf.for` of each loop that has no directive.
pub fn widen(root: Op<'_>) {
    let loops = root.find_all("acc.loop");
    loops.iter().copied().for_each(widen_counters);
    let is_in_loop = |op: &Op| op.ancestors().any(|outer| outer.is("acc.loop"));
    for extension in root.find_all("llvm.sext").into_iter().filter(is_in_loop) {
        if extension.result(0).ty().integer_width() == Some(64)
            && is_counted(extension.operand(0), DEPTH)
        {
            extension.replace_with(&[extend(Builder::before(extension), extension.operand(0))]);
        }
    }
    loops.into_iter().filter(|op| op.has_attribute(PLAIN)).for_each(make_plain);
}

/// The most operations between a counter and a subscript.
const DEPTH: u32 = 6;

fn is_wide(value: Value<'_>) -> bool {
    value.ty().integer_width() >= Some(64)
}

fn widen_counters(op: Op<'_>) {
    let (context, counters) = (op.context(), op.body().arguments());
    let (place, head) = (Builder::before(op), Builder::at_start(op.body(), op.location()));
    let narrow = |counter, ty| {
        let draft = head.op("arith.trunci").operands(&[counter]);
        draft.attribute("overflowFlags", context.no_signed_wrap()).value(ty)
    };
    for (axis, counter) in counters.iter().copied().enumerate() {
        let (ty, uses) = (counter.ty(), counter.uses());
        if is_wide(counter) {
            let cuts = uses.iter().map(|each| each.user).filter(|user| user.is("llvm.trunc"));
            for cut in cuts.filter(|_| op.has_attribute(PLAIN)) {
                cut.replace_with(&[narrow(counter, cut.result(0).ty())]);
            }
            continue;
        }
        counter.set_type(context.int_type(64));
        let cut = narrow(counter, ty);
        uses.iter().for_each(|each| each.user.set_operand(each.index, cut));
        for bound in [0, 1, 2].map(|group| group * counters.len() + axis) {
            op.set_operand(bound, extend(place, op.operand(bound)));
        }
    }
}

/// The operation that makes `value`, if it is exact.
fn exact_maker(value: Value<'_>) -> Option<Op<'_>> {
    value.definition().filter(|op| {
        matches!(op.name(), "llvm.add" | "llvm.sub" | "llvm.mul" | "arith.trunci")
            && op.has_no_signed_wrap()
    })
}

fn is_counted(value: Value<'_>, depth: u32) -> bool {
    exact_maker(value).filter(|_| depth > 0).is_some_and(|op| {
        op.is("arith.trunci") || op.operands().into_iter().any(|each| is_counted(each, depth - 1))
    })
}

/// `value` in 64 bits.
fn extend<'c>(place: Builder<'c>, value: Value<'c>) -> Value<'c> {
    let wide = place.context().int_type(64);
    match (value.constant(), exact_maker(value).filter(|_| is_counted(value, DEPTH))) {
        (Some(constant), _) => place.i64(constant),
        (_, Some(op)) if op.is("arith.trunci") => op.operand(0),
        (_, Some(op)) => {
            let operands = [0, 1].map(|index| extend(place, op.operand(index)));
            let name = op.name().replace("llvm", "arith") + "i";
            let draft = place.op(&name[..]).operands(&operands);
            draft.attribute("overflowFlags", place.context().no_signed_wrap()).value(wide)
        }
        _ => place.resize(value, wide, true),
    }
}

fn make_plain(op: Op<'_>) {
    let place = Builder::before(op);
    let [from, bound, step] = [0, 1, 2].map(|index| op.operand(index));
    let counter = Counter { from, comparison: Comparison::Through, bound, step };
    let mut stack = LoopNestBuilder::new(place, &[]);
    let value = match step.constant() {
        // No loop runs to the greatest of the 64-bit integers.
        Some(1) => stack.open(from, place.add(bound, step), step),
        _ => {
            let number = stack.open_range(place.index(0), trip_count(place, counter));
            induction_value(stack.inside, counter, number)
        }
    };
    stack.inside.splice(op.region(0), &[value], "acc.yield");
    stack.close(&[]);
    op.erase();
}
