//! The arithmetic of each reduction operator.

use pragmata_dialects::oacc::Operator;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use super::share::Share;
use crate::analysis::reduction::{Accumulation, Combiner};

/// The value of type `ty` that `operator` combines with any other to give that other.
pub fn identity<'c>(b: Builder<'c>, operator: Operator, ty: Type<'c>) -> Value<'c> {
    use Operator::*;
    if ty.is_vector() {
        return b.splat(identity(b, operator, ty.element_or_self()), ty);
    }
    if let Some(half) = ty.as_complex() {
        let (re, im) = (identity(b, operator, half), identity(b, Add, half));
        return b.op(complex::CreateOp::with(re, im)).value(ty);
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

/// The initial carried values of one `share`. Only the first may count the original `starts`.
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
    lhs: Value<'c>,
    rhs: Value<'c>,
) -> Value<'c> {
    match (combiner.latch, opcode_of(combiner, lhs.ty())) {
        (Some(set), _) => b.select(b.compare(rhs, CmpI::Eq, b.integer(rhs.ty(), set)), rhs, lhs),
        (_, Some(opcode)) => b.binary(opcode, lhs, rhs),
        _ => combine_logical(b, combiner.operator, lhs, rhs),
    }
}

/// The operation that combines two values of type `ty`, if one is enough.
pub fn opcode_of(combiner: Combiner, ty: Type<'_>) -> Option<Opcode<'static>> {
    use Operator::*;
    let number = ty.element_or_self();
    Some(match (combiner.operator, number.is_float()) {
        _ if combiner.latch.is_some() => return None,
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
        (LAnd | LOr | Eqv | Neqv, _) => return None,
    })
}

fn combine_logical<'c>(
    b: Builder<'c>,
    operator: Operator,
    lhs: Value<'c>,
    rhs: Value<'c>,
) -> Value<'c> {
    let (context, ty) = (b.context(), lhs.ty());
    let zero = identity(b, Operator::LOr, ty);
    let [lhs, rhs] = [lhs, rhs].map(|value| match ty.is_float() {
        true => (b.op(arith::CmpFOp::with(value, zero)))
            .attribute("predicate", context.integer(CmpF::Une as i64))
            .value(context.int_type(1)),
        false => b.compare(value, CmpI::Ne, zero),
    });
    let holds = match operator {
        Operator::LAnd => b.binary(arith::AndIOp, lhs, rhs),
        Operator::LOr => b.binary(arith::OrIOp, lhs, rhs),
        Operator::Eqv => b.compare(lhs, CmpI::Eq, rhs),
        _ => b.compare(lhs, CmpI::Ne, rhs),
    };
    b.select(holds, identity(b, Operator::LAnd, ty), zero)
}
