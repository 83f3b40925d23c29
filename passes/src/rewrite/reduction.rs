//! The arithmetic of each reduction operator.

use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, FastMath, Op, TypeExt, UpstreamExt, Value};
use pragmata_dialects::oacc::Operator;

use super::builder::arithmetic::Compare;
use super::builder::insertion::Builder;
use super::share::Share;
use crate::analysis::recurrence::rounds;
use crate::analysis::reduction::{Accumulation, Combiner};

/// The value of type `ty` that `operator` combines with any other to give that other.
pub fn identity<'c>(place: Builder<'c>, operator: Operator, ty: Type<'c>) -> Value<'c> {
    use Operator::*;
    if ty.is_vector() {
        let lane = identity(place, operator, ty.element_or_self());
        return place.op("vector.broadcast").operands(&[lane]).value(ty);
    }
    if let Some(half) = ty.as_complex() {
        let halves = [identity(place, operator, half), identity(place, Add, half)];
        return place.op("complex.create").operands(&halves).value(ty);
    }
    match (operator, ty.is_float()) {
        // Adding 0.0 would turn -0.0 into 0.0.
        (Add, true) => place.float(ty, -0.0),
        (Mul | LAnd, true) => place.float(ty, 1.0),
        (Max, true) => place.float(ty, f64::NEG_INFINITY),
        (Min, true) => place.float(ty, f64::INFINITY),
        (_, true) => place.float(ty, 0.0),
        (Max | Min, false) => place.constant(ty, place.context().signed_limit(ty, operator == Min)),
        (Mul | LAnd | Eqv, false) => place.integer(ty, 1),
        (And | UMin, false) => place.integer(ty, -1),
        (Add | UMax | Or | Xor | LOr | Neqv, false) => place.integer(ty, 0),
    }
}

/// Whether combining a value with itself gives that value.
fn is_idempotent(operator: Operator) -> bool {
    use Operator::*;
    matches!(operator, Max | Min | UMax | UMin | And | Or)
}

/// What a part of a reduction starts from, if another part starts from `first`.
pub fn neutral<'c>(place: Builder<'c>, combiner: Combiner, first: Value<'c>) -> Value<'c> {
    if is_idempotent(combiner.operator) || combiner.latch.is_some() {
        first
    } else {
        identity(place, combiner.operator, first.ty())
    }
}

/// What each carried value starts as. Only the first sharer may count the program's own start.
pub fn first_values<'c>(
    place: Builder<'c>,
    starts: &[Value<'c>],
    accumulations: &[Accumulation],
    share: Option<Share<'c>>,
) -> Vec<Value<'c>> {
    let start = |(first, accumulation): (&Value<'c>, &Accumulation)| match (accumulation, share) {
        (Accumulation::By(combiner), Some(share)) if !is_idempotent(combiner.operator) => place
            .select(share.is_first(place), *first, identity(place, combiner.operator, first.ty())),
        _ => *first,
    };
    starts.iter().zip(accumulations).map(start).collect()
}

pub fn combine<'c>(
    place: Builder<'c>,
    combiner: Combiner,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    use Operator::*;
    if let Some(set) = combiner.latch {
        return place.select(
            place.compare(right, Compare::Equal, place.integer(right.ty(), set)),
            right,
            left,
        );
    }
    let number = left.ty().element_or_self();
    let name = match (combiner.operator, number.is_float()) {
        (Add, _) if number.is_complex() => "complex.add",
        (Mul, _) if number.is_complex() => "complex.mul",
        (Add, true) => "arith.addf",
        (Mul, true) => "arith.mulf",
        (Max, true) if combiner.ignores_nan => "arith.maxnumf",
        (Min, true) if combiner.ignores_nan => "arith.minnumf",
        (Max, true) => "arith.maximumf",
        (Min, true) => "arith.minimumf",
        (Add, false) => "arith.addi",
        (Mul, false) => "arith.muli",
        (Max, false) => "arith.maxsi",
        (Min, false) => "arith.minsi",
        (UMax, _) => "arith.maxui",
        (UMin, _) => "arith.minui",
        (And, _) => "arith.andi",
        (Or, _) => "arith.ori",
        (Xor, _) => "arith.xori",
        (logical @ (LAnd | LOr | Eqv | Neqv), _) => {
            return combine_truths(place, logical, left, right);
        }
    };
    place.binary(name, left, right)
}

fn combine_truths<'c>(
    place: Builder<'c>,
    operator: Operator,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    /// The predicate `une` of `arith.cmpf`.
    const UNORDERED_OR_UNEQUAL: i64 = 13;
    let (context, ty) = (place.context(), left.ty());
    let zero = identity(place, Operator::LOr, ty);
    let [left, right] = [left, right].map(|value| match ty.is_float() {
        true => (place.op("arith.cmpf").operands(&[value, zero]))
            .attribute("predicate", context.integer(UNORDERED_OR_UNEQUAL))
            .value(context.int_type(1)),
        false => place.compare(value, Compare::NotEqual, zero),
    });
    let truth = match operator {
        Operator::LAnd => place.binary("arith.andi", left, right),
        Operator::LOr => place.binary("arith.ori", left, right),
        Operator::Eqv => place.compare(left, Compare::Equal, right),
        _ => place.compare(left, Compare::NotEqual, right),
    };
    place.select(truth, identity(place, Operator::LAnd, ty), zero)
}

/// Gives leave to reorder the operations of `route`.
pub fn allow_reordering<'c>(route: impl IntoIterator<Item = Op<'c>>) {
    route.into_iter().filter(|op| rounds(*op)).for_each(|op| op.allow(FastMath::REASSOCIATE));
}
