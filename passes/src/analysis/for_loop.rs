//! Queries about an `scf.for`. A *normal* loop counts an `index` upwards by one.

use std::ops::Deref;

use pragmata_dialects::prelude::*;

use super::affine::AffineExpr;
use super::loops::Loop;
use crate::support::loop_attrs::LoopId;
use crate::support::report::line_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct For<'c>(pub scf::ForOp<'c>);

impl<'c> Deref for For<'c> {
    type Target = scf::ForOp<'c>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'c> For<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        op.dyn_cast().map(Self)
    }

    /// The loops within `op`, itself included, outer ones first.
    pub fn all_in(op: Op<'c>) -> Vec<Self> {
        op.visit().filter_map(Self::of).collect()
    }

    pub fn as_loop(self) -> Loop<'c> {
        Loop { op: self.op }
    }

    pub fn iv(self) -> Value<'c> {
        self.body().argument(0)
    }

    pub fn bounds(self) -> [Value<'c>; 2] {
        [self.lower_bound(), self.upper_bound()]
    }

    pub fn iter_args(self) -> Vec<Value<'c>> {
        self.body().arguments().split_off(1)
    }

    pub fn yielded(self) -> Vec<Value<'c>> {
        self.body().terminator().operands()
    }

    /// As in `the loop at line 4`.
    pub fn describe(self) -> String {
        format!("the loop{}", line_of(self.location()))
    }

    pub fn is_unsigned(self) -> bool {
        self.has_attribute("unsignedCmp")
    }

    pub fn is_normal(self) -> bool {
        self.iv().ty().is_index() && self.step().constant() == Some(1) && !self.is_unsigned()
    }

    /// The last value of a normal loop's induction variable if `greatest`, and else the first.
    pub fn extreme(self, greatest: bool) -> Option<AffineExpr<'c>> {
        let [lower, upper] = self.bounds().map(AffineExpr::of);
        if greatest { upper.shifted(-1) } else { Some(lower) }
    }

    pub fn constant_trips(self) -> Option<i64> {
        let [lower, upper] = self.bounds().map(AffineExpr::of);
        let length = upper.plus(-1, &lower)?.value().filter(|_| !self.is_unsigned())?;
        let step = self.step().constant().filter(|step| *step > 0)?;
        Some((length.max(0) as u64).div_ceil(step as u64) as i64)
    }

    /// The size of a full block, if it runs through a block that may be incomplete.
    pub fn block_size(self) -> Option<i64> {
        let min = self.upper_bound().defined_by(arith::MinSIOp)?;
        let starts_at_zero = self.is_normal() && self.lower_bound().constant() == Some(0);
        min.operands().into_iter().find_map(Value::constant).filter(|_| starts_at_zero)
    }
}

/// Each occurrence of all `ids` nested in one another, as the loops from the outermost of them to
/// the innermost. It is an error if anything but an `scf.for` stands between them.
pub fn chains<'c>(scope: Op<'c>, ids: &[LoopId]) -> Vec<Result<Vec<For<'c>>, String>> {
    let is_named = |op| LoopId::of(op).is_some_and(|id| ids.contains(&id));
    let chain = |innermost: For<'c>| {
        let around = innermost.ancestors().take_while(|op| *op != scope);
        let mut ops = Vec::from_iter([innermost.op].into_iter().chain(around));
        ops.truncate(ops.iter().rposition(|op| is_named(*op))? + 1);
        let is_complete = ops.iter().filter(|op| is_named(**op)).count() == ids.len();
        let as_loop = |op| {
            let inner = innermost.describe();
            For::of(op).ok_or(format!("{inner} stands in an {} that is no counted loop", op.name()))
        };
        is_complete.then(|| ops.into_iter().rev().map(as_loop).collect())
    };
    For::all_in(scope).into_iter().filter(|each| is_named(each.op)).filter_map(chain).collect()
}
