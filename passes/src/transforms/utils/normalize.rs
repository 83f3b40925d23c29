//! Builds normal loops, which count an `index` upwards by one, and turns other loops into such.

use pragmata_dialects::oacc::{Comparison, Counter};
use pragmata_dialects::prelude::*;

use crate::analysis::affine::AffineExpr;
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::rewrite::trip_count::{induction_value, trip_count};
use crate::support::loop_attrs::{self, LoopFlag, TRIP_COUNT};

/// `to - from`, or 0 if that would be negative.
pub fn distance<'c>(b: Builder<'c>, from: Value<'c>, to: Value<'c>) -> Value<'c> {
    let difference = AffineExpr::of(to).plus(-1, &AffineExpr::of(from));
    if let Some(constant) = difference.and_then(|expr| expr.value()) {
        return b.index(constant.max(0));
    }
    let chosen = b.select(b.compare(from, CmpI::Slt, to), b.subtract(to, from), b.index(0));
    chosen.definition().inspect(|op| op.set_attribute(TRIP_COUNT, Attribute::unit(b.context())));
    chosen
}

/// Marks every loop within `op` as a remainder or a fallback.
pub fn mark_remainder(op: Op<'_>) {
    op.visit().filter_map(Loop::of).for_each(|each| LoopFlag::REMAINDER.set(each.op));
}

/// Gives `op` a fallback, a copy that runs where `condition` fails, and returns that.
pub fn version<'c>(op: Op<'c>, condition: Value<'c>) -> Op<'c> {
    let (branch, [own, other]) = Builder::before(op).branch(condition, &types_of(&op.results()));
    op.replace_uses(&branch.results());
    let copy = other.copy(op);
    mark_remainder(copy);
    other.scf_yield(&copy.results());
    own.move_here(op);
    own.scf_yield(&op.results());
    copy
}

impl<'c> For<'c> {
    /// A normal loop with the attributes and the location of this one, and the end of its empty body.
    pub fn open_like(
        self,
        b: Builder<'c>,
        [from, to]: [Value<'c>; 2],
        init_args: &[Value<'c>],
    ) -> (Self, Builder<'c>) {
        let b = b.located(self.location());
        let draft = b.op(scf::ForOp::with(from, to, b.index(1), init_args));
        let op = draft.results(&types_of(init_args)).regions(1).build();
        loop_attrs::all(self.op).for_each(|(name, value)| op.set_attribute(name, value));
        (Self(op.cast()), b.enter(op.region(0), &types_of(&[&[from], init_args].concat())).0)
    }

    /// The trip count of a normal loop.
    pub fn trips(self, b: Builder<'c>) -> Value<'c> {
        distance(b, self.lower_bound(), self.upper_bound())
    }

    pub fn normalize(self) -> Self {
        if self.is_normal() { self } else { self.count_from_zero() }
    }

    /// Replaces it by a normal loop over the numbers of its iterations.
    pub fn count_from_zero(self) -> Self {
        let (b, range) = (Builder::before(self.op), self.as_loop().range());
        let Counter { from, comparison, bound, step } = range;
        let is_small = |value: Value| AffineExpr::of(value).value().is_some();
        let trips = match self.constant_trips() {
            Some(trips) if is_small(from) => b.index(trips),
            _ if from.ty().is_index() && comparison == Comparison::To && is_small(step) => {
                b.ceil_div_signed(distance(b, from, bound), step)
            }
            _ => trip_count(b, range),
        };
        let (new, inside) = self.open_like(b, [b.index(0), trips], &self.init_args());
        self.move_into(inside, induction_value(inside, range, new.iv()), &new.iter_args());
        self.replace_with(&new.results());
        new
    }

    /// Moves its body to `inside`, with these values for its arguments, and returns what it yields.
    pub fn inline(
        self,
        inside: Builder<'c>,
        iv: Value<'c>,
        iter_args: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        inside.splice(self.region(0), &[&[iv], iter_args].concat(), scf::YieldOp)
    }

    /// The same, and yields that from the body of another loop.
    pub fn move_into(self, inside: Builder<'c>, iv: Value<'c>, iter_args: &[Value<'c>]) {
        inside.scf_yield(&self.inline(inside, iv, iter_args));
    }
}
