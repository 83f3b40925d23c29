//! The arithmetic of each reduction operator.

use pragmata_dialects::oacc::Operator;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use super::share::Share;
use crate::analysis::recurrence::rounds;
use crate::analysis::reduction::{Accumulation, Combiner};

/// The value of type `ty` that `operator` combines with any other to give that other.
pub fn identity<'c>(b: Builder<'c>, operator: Operator, ty: Type<'c>) -> Value<'c> {
    use Operator::*;
    if ty.is_vector() {
        let lane = identity(b, operator, ty.element_or_self());
        return b.op(vector::BroadcastOp::with(lane)).value(ty);
    }
    if let Some(half) = ty.as_complex() {
        return b
            .op(complex::CreateOp::with(identity(b, operator, half), identity(b, Add, half)))
            .value(ty);
    }
    match (operator, ty.is_float()) {
        // Adding 0.0 would turn -0.0 into 0.0.
        (Add, true) => b.float(ty, -0.0),
        (Mul | LAnd, true) => b.float(ty, 1.0),
        (Max, true) => b.float(ty, f64::NEG_INFINITY),
        (Min, true) => b.float(ty, f64::INFINITY),
        (_, true) => b.float(ty, 0.0),
        (Max | Min, false) => b.constant(ty, b.context().signed_limit(ty, operator == Min)),
        (Mul | LAnd | Eqv, false) => b.integer(ty, 1),
        (And | UMin, false) => b.integer(ty, -1),
        (Add | UMax | Or | Xor | LOr | Neqv, false) => b.integer(ty, 0),
    }
}

/// Whether combining a value with itself gives that value.
fn is_idempotent(operator: Operator) -> bool {
    use Operator::*;
    matches!(operator, Max | Min | UMax | UMin | And | Or)
}

/// What a part of a reduction starts from, if another part starts from `first`.
pub fn neutral<'c>(b: Builder<'c>, combiner: Combiner, first: Value<'c>) -> Value<'c> {
    if is_idempotent(combiner.operator) || combiner.latch.is_some() {
        first
    } else {
        identity(b, combiner.operator, first.ty())
    }
}

/// What each carried value starts as. Only the first sharer may count the program's own start.
pub fn first_values<'c>(
    b: Builder<'c>,
    starts: &[Value<'c>],
    accumulations: &[Accumulation],
    share: Option<Share<'c>>,
) -> Vec<Value<'c>> {
    let start = |(first, accumulation): (&Value<'c>, &Accumulation)| match (accumulation, share) {
        (Accumulation::By(combiner), Some(share)) if !is_idempotent(combiner.operator) => {
            b.select(share.is_first(b), *first, identity(b, combiner.operator, first.ty()))
        }
        _ => *first,
    };
    starts.iter().zip(accumulations).map(start).collect()
}

pub fn combine<'c>(
    b: Builder<'c>,
    combiner: Combiner,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    use Operator::*;
    if let Some(set) = combiner.latch {
        return b.select(b.compare(right, CmpI::Eq, b.integer(right.ty(), set)), right, left);
    }
    let number = left.ty().element_or_self();
    let name = match (combiner.operator, number.is_float()) {
        (Add, _) if number.is_complex() => complex::AddOp,
        (Mul, _) if number.is_complex() => complex::MulOp,
        (Add, true) => arith::AddFOp,
        (Mul, true) => arith::MulFOp,
        (Max, true) if combiner.ignores_nan => arith::MaxNumFOp,
        (Min, true) if combiner.ignores_nan => arith::MinNumFOp,
        (Max, true) => arith::MaximumFOp,
        (Min, true) => arith::MinimumFOp,
        (Add, false) => arith::AddIOp,
        (Mul, false) => arith::MulIOp,
        (Max, false) => arith::MaxSIOp,
        (Min, false) => arith::MinSIOp,
        (UMax, _) => arith::MaxUIOp,
        (UMin, _) => arith::MinUIOp,
        (And, _) => arith::AndIOp,
        (Or, _) => arith::OrIOp,
        (Xor, _) => arith::XOrIOp,
        (logical @ (LAnd | LOr | Eqv | Neqv), _) => {
            return combine_truths(b, logical, left, right);
        }
    };
    b.binary(name, left, right)
}

fn combine_truths<'c>(
    b: Builder<'c>,
    operator: Operator,
    left: Value<'c>,
    right: Value<'c>,
) -> Value<'c> {
    let (context, ty) = (b.context(), left.ty());
    let zero = identity(b, Operator::LOr, ty);
    let [left, right] = [left, right].map(|value| match ty.is_float() {
        true => (b.op(arith::CmpFOp::with(value, zero)))
            .attribute("predicate", context.integer(CmpF::Une as i64))
            .value(context.int_type(1)),
        false => b.compare(value, CmpI::Ne, zero),
    });
    let truth = match operator {
        Operator::LAnd => b.binary(arith::AndIOp, left, right),
        Operator::LOr => b.binary(arith::OrIOp, left, right),
        Operator::Eqv => b.compare(left, CmpI::Eq, right),
        _ => b.compare(left, CmpI::Ne, right),
    };
    b.select(truth, identity(b, Operator::LAnd, ty), zero)
}

/// Gives leave to reorder the operations of `route`.
pub fn allow_reordering<'c>(route: impl IntoIterator<Item = Op<'c>>) {
    route.into_iter().filter(|op| rounds(*op)).for_each(|op| op.allow(FastMath::REASSOCIATE));
}
