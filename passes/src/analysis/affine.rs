//! Affine expressions over SSA values, and the ranges of induction variables.

use std::cell::Cell;

use pragmata_dialects::oacc::{Comparison, Counter, Directive};
use pragmata_dialects::prelude::*;

use super::loops::Loop;
use crate::support::marks::WRAPS;

/// The largest coefficient or constant. Beyond it the program's arithmetic may well wrap.
const LIMIT: i64 = 1 << 30;

/// The most operations that are expanded for one expression.
const BUDGET: u32 = 100;

/// A constant plus multiples of *symbols*: values that are not themselves affine in others.
#[derive(Clone, Debug, Default)]
pub struct AffineExpr<'c> {
    pub terms: Vec<(Value<'c>, i64)>,
    pub constant: i64,
}

impl PartialEq for AffineExpr<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.plus(-1, other).is_some_and(|difference| difference.value() == Some(0))
    }
}

impl<'c> AffineExpr<'c> {
    pub fn constant(constant: i64) -> Self {
        Self { terms: Vec::new(), constant }
    }

    pub fn symbol(value: Value<'c>) -> Self {
        Self { terms: vec![(value, 1)], constant: 0 }
    }

    pub fn of(value: Value<'c>) -> Self {
        Self::expand(value, &Cell::new(BUDGET))
    }

    /// Whether its form shows that it is at most `other`, as `min(n, i)` is at most `min(n, i + 1)`.
    pub fn is_at_most(&self, other: &Self) -> bool {
        let Some(gap) = other.plus(-1, self).filter(|it| it.constant >= 0) else { return false };
        let (low, high) = match gap.terms[..] {
            [] => return true,
            [(low, -1), (high, 1)] | [(high, 1), (low, -1)] => (low, high),
            _ => return false,
        };
        [arith::MinSIOp, arith::MaxSIOp].into_iter().any(|opcode| {
            low.defined_by(opcode).zip(high.defined_by(opcode)).is_some_and(|(low, high)| {
                (0..2).all(|at| Self::of(low.operand(at)).is_at_most(&Self::of(high.operand(at))))
            })
        })
    }

    fn expand(value: Value<'c>, budget: &Cell<u32>) -> Self {
        let has_budget = budget.replace(budget.get().saturating_sub(1)) > 0;
        let is_wide = |value: Value| value.ty().integer_width() >= Some(32);
        let of_result = |op: Op<'c>| {
            let expand = |operand| Self::expand(operand, budget);
            let pair = || op.cast::<BinaryOp>().pair().map(expand);
            let sum = |sign| {
                let [lhs, rhs] = pair();
                lhs.plus(sign, &rhs)
            };
            let input = || op.cast::<UnaryOp>().input();
            match op.opcode() {
                _ if op.has_attribute(WRAPS) => None,
                arith::AddIOp | index::AddOp | llvm::AddOp => sum(1),
                arith::SubIOp | index::SubOp | llvm::SubOp => sum(-1),
                arith::MulIOp | index::MulOp | llvm::MulOp => match pair() {
                    [expr, factor] | [factor, expr] if factor.terms.is_empty() => {
                        // A narrow product with a large factor is a hash, and meant to wrap.
                        let is_hash = value.ty().integer_width() < Some(64)
                            && factor.constant.abs() > 1 << 16;
                        expr.times(factor.constant).filter(|_| !is_hash)
                    }
                    _ => None,
                },
                arith::IndexCastUIOp
                    if input().ty().integer_width() == Some(64)
                        && value.ty().integer_width() == Some(64) =>
                {
                    Some(expand(input()))
                }
                arith::IndexCastOp | arith::ExtSIOp | index::CastSOp | llvm::SExtOp
                    if is_wide(input()) =>
                {
                    Some(expand(input()))
                }
                arith::TruncIOp if op.has_no_signed_wrap() => Some(expand(input())),
                arith::ShLIOp => {
                    let shift = op.cast::<arith::ShLIOp>();
                    expand(shift.lhs())
                        .times(1 << shift.rhs().constant().filter(|bits| (0..30).contains(bits))?)
                }
                affine::AffineApplyOp | affine::AffineMinOp | affine::AffineMaxOp => {
                    match &Self::expand_map(op, "map", &op.operands(), budget)[..] {
                        [only] => only.clone(),
                        _ => None,
                    }
                }
                _ => None,
            }
        };
        match value.constant() {
            Some(constant) if constant.unsigned_abs() <= LIMIT as u64 => Self::constant(constant),
            _ => (value.definition().filter(|_| has_budget && is_wide(value)).and_then(of_result))
                .unwrap_or_else(|| Self::symbol(value)),
        }
    }

    /// Each result of the affine map `name` of `op` on `inputs`, unless it divides.
    pub fn mapped(op: Op<'c>, name: &str, inputs: &[Value<'c>]) -> Vec<Option<Self>> {
        Self::expand_map(op, name, inputs, &Cell::new(BUDGET))
    }

    fn expand_map(
        op: Op<'c>,
        name: &str,
        inputs: &[Value<'c>],
        budget: &Cell<u32>,
    ) -> Vec<Option<Self>> {
        let rows = op.attribute(name).and_then(|map| map.as_linear_map()).unwrap_or_default();
        let apply = |row: Vec<i64>| {
            let mut terms = inputs.iter().zip(&row);
            let start = Self::constant(1).times(*row.last()?)?;
            terms.try_fold(start, |sum, (input, factor)| {
                sum.plus(*factor, &Self::expand(*input, budget))
            })
        };
        rows.into_iter().map(|row| apply(row?)).collect()
    }

    /// `self + factor * other`, unless that passes the limit.
    pub fn plus(&self, factor: i64, other: &Self) -> Option<Self> {
        let add = |sum: i64, term: i64| {
            sum.checked_add(term.checked_mul(factor)?).filter(|n| n.unsigned_abs() <= LIMIT as u64)
        };
        let mut sum =
            Self { terms: self.terms.clone(), constant: add(self.constant, other.constant)? };
        for (symbol, coefficient) in &other.terms {
            match sum.terms.iter_mut().find(|(known, _)| known == symbol) {
                Some((_, known)) => *known = add(*known, *coefficient)?,
                None => sum.terms.push((*symbol, add(0, *coefficient)?)),
            }
        }
        sum.terms.retain(|(_, coefficient)| *coefficient != 0);
        Some(sum)
    }

    pub fn shifted(&self, constant: i64) -> Option<Self> {
        self.plus(constant, &Self::constant(1))
    }

    /// The expression without its term in `symbol`.
    pub fn without(&self, symbol: Value<'c>) -> Self {
        let terms = self.terms.iter().copied().filter(|(other, _)| *other != symbol);
        Self { terms: terms.collect(), ..*self }
    }

    /// Its value, if it is a constant.
    pub fn value(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        Self::default().plus(factor, self)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Value<'c>> {
        self.terms.iter().map(|(symbol, _)| *symbol)
    }

    pub fn coefficient(&self, symbol: Value<'c>) -> i64 {
        self.terms.iter().find(|(known, _)| *known == symbol).map_or(0, |(_, factor)| *factor)
    }
}

/// What is known of the values of an induction variable.
#[derive(Clone, Debug, Default)]
pub struct IvRange<'c> {
    /// Inclusive bounds, all of which hold.
    pub lower: Vec<AffineExpr<'c>>,
    pub upper: Vec<AffineExpr<'c>>,
    /// Its first value and its step, if the step is constant.
    pub stride: Option<(AffineExpr<'c>, i64)>,
}

impl<'c> IvRange<'c> {
    pub fn of(iv: Value<'c>) -> Option<Self> {
        let (op, axis) = (Loop::of_induction_var(iv)?.op, iv.position());
        let Counter { from, comparison, bound, step } = match op.opcode() {
            scf::ForOp if !op.has_attribute("unsignedCmp") => Loop { op }.range(),
            scf::ParallelOp => {
                let op = op.cast::<scf::ParallelOp>();
                let [from, bound, step] =
                    [op.lower_bound(), op.upper_bound(), op.step()].map(|all| all[axis]);
                Counter { from, comparison: Comparison::To, bound, step }
            }
            oacc::NestOp => Directive::of(op)?.counters()[axis],
            affine::AffineForOp => return Some(Self::of_affine(op.cast())),
            _ => return Some(Self::default()),
        };
        let step = step.constant().filter(|step| (1..=LIMIT as u64).contains(&step.unsigned_abs()));
        let ascends = step.map_or((!op.is(oacc::NestOp)).then_some(true), |step| Some(step > 0));
        let (Some(ascends), false) = (ascends, comparison == Comparison::Below) else {
            return Some(Self::default());
        };
        let slack = if ascends { -1 } else { 1 } * i64::from(comparison != Comparison::Through);
        let first = AffineExpr::of(from);
        let last = Vec::from_iter(AffineExpr::of(bound).shifted(slack));
        let (lower, upper) =
            if ascends { (vec![first.clone()], last) } else { (last, vec![first.clone()]) };
        Some(Self { lower, upper, stride: step.map(|step| (first, step)) })
    }

    fn of_affine(op: affine::AffineForOp<'c>) -> Self {
        let lower = AffineExpr::mapped(*op, "lowerBoundMap", &op.lower_bound_operands());
        let upper = AffineExpr::mapped(*op, "upperBoundMap", &op.upper_bound_operands());
        let step =
            op.attribute("step").and_then(|step| step.as_integer()).filter(|step| *step <= LIMIT);
        Self {
            stride: lower.first().cloned().flatten().filter(|_| lower.len() == 1).zip(step),
            lower: lower.into_iter().flatten().collect(),
            upper: upper.into_iter().filter_map(|bound| bound?.shifted(-1)).collect(),
        }
    }
}
