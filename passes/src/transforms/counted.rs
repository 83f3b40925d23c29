//! An `scf.for`, and what reshaping keeps on it.

use melior::ir::Attribute;
use pragmata_dialects::ir::{AttributeExt, Block, ContextExt, Op, Value, types_of};
use pragmata_dialects::oacc::{Comparison, Counter};

use crate::analysis::affine::AffineExpr;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::loops::{induction_value, trip_count};
use crate::support::report::line_of;

/// The attributes of a loop while its nest is reshaped. Its copies and its parts inherit them.
#[derive(Clone, Copy)]
pub enum LoopAttr {
    /// The number by which hints know it.
    Id,
    /// A bit for each of its clauses that has been dealt with.
    Handled,
    /// `ivdep` holds for it.
    Ivdep,
    /// `reassociate` holds for it.
    Reassociate,
    /// It runs within one block of a split.
    InBlock,
    /// That block may be the last and incomplete one.
    PartialBlock,
    /// It is a remainder or a fallback, of which the report says nothing.
    Remainder,
    /// LLVM would use only half of each vector register for it.
    FullWidth,
}

impl LoopAttr {
    const NAMES: [&str; 8] = [
        "hint.name",
        "hint.done",
        "hint.promised",
        "hint.lenient",
        "hint.block",
        "hint.partial",
        "hint.spare",
        "hint.wide",
    ];

    pub fn of(self, op: Op<'_>) -> Option<i64> {
        op.attribute(Self::NAMES[self as usize])?.as_integer()
    }

    pub fn is_on(self, op: Op<'_>) -> bool {
        self.of(op).is_some()
    }

    pub fn set(self, op: Op<'_>, value: i64) {
        op.set_attribute(Self::NAMES[self as usize], op.context().integer(value));
    }

    pub fn put_on(self, op: Op<'_>) {
        self.set(op, 1);
    }

    pub fn put_on_all<'c>(self, ops: impl IntoIterator<Item = Op<'c>>) {
        ops.into_iter()
            .flat_map(Op::walk)
            .filter(|op| Loop::of(*op).is_some())
            .for_each(|op| self.put_on(op));
    }

    pub fn take_off(self, op: Op<'_>) {
        op.remove_attribute(Self::NAMES[self as usize]);
    }

    pub fn take_all_off(op: Op<'_>) {
        Self::NAMES.into_iter().for_each(|name| op.remove_attribute(name));
    }
}

/// Marks what [`distance`] makes.
pub const DISTANCE: &str = "hint.distance";

/// `to - from`, or 0 if that would be negative.
pub fn distance<'c>(place: Builder<'c>, from: Value<'c>, to: Value<'c>) -> Value<'c> {
    if let Some(constant) =
        AffineExpr::of(to).plus(-1, &AffineExpr::of(from)).and_then(|expr| expr.value())
    {
        return place.index(constant.max(0));
    }
    let chosen = place.select(
        place.compare(from, Compare::Less, to),
        place.subtract(to, from),
        place.index(0),
    );
    chosen.definition().inspect(|op| op.set_attribute(DISTANCE, Attribute::unit(place.context())));
    chosen
}

/// A loop is *normal* if it counts indices upwards by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct For<'c> {
    pub op: Op<'c>,
}

impl<'c> For<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        op.is("scf.for").then_some(Self { op })
    }

    /// The loops within `op`, itself included, outer ones first.
    pub fn all_in(op: Op<'c>) -> Vec<Self> {
        op.walk().into_iter().filter_map(Self::of).collect()
    }

    /// A normal loop whose body is empty, and the end of that.
    pub fn open(
        place: Builder<'c>,
        from: Value<'c>,
        to: Value<'c>,
        init_args: &[Value<'c>],
    ) -> (Self, Builder<'c>) {
        let draft = place.op("scf.for").operands(&[from, to, place.index(1)]).operands(init_args);
        let op = draft.results(&types_of(init_args)).regions(1).build();
        (Self { op }, place.enter(op.region(0), &types_of(&[&[from], init_args].concat())).0)
    }

    /// The same, with the tags and the location of this loop.
    pub fn open_alike(
        self,
        place: Builder<'c>,
        from: Value<'c>,
        to: Value<'c>,
        init_args: &[Value<'c>],
    ) -> (Self, Builder<'c>) {
        let (new, inside) = Self::open(place.located(self.op.location()), from, to, init_args);
        LoopAttr::NAMES.into_iter().for_each(|name| {
            _ = self.op.attribute(name).inspect(|tag| new.op.set_attribute(name, *tag))
        });
        (new, inside)
    }

    pub fn as_loop(self) -> Loop<'c> {
        Loop { op: self.op }
    }

    pub fn body(self) -> Block<'c> {
        self.op.body()
    }

    pub fn iv(self) -> Value<'c> {
        self.body().argument(0)
    }

    pub fn lower_bound(self) -> Value<'c> {
        self.op.operand(0)
    }

    pub fn upper_bound(self) -> Value<'c> {
        self.op.operand(1)
    }

    pub fn init_args(self) -> Vec<Value<'c>> {
        self.op.operands().split_off(3)
    }

    pub fn iter_args(self) -> Vec<Value<'c>> {
        self.body().arguments().split_off(1)
    }

    pub fn yielded(self) -> Vec<Value<'c>> {
        self.body().terminator().operands()
    }

    /// As in `the loop at line 4`.
    pub fn describe(self) -> String {
        format!("the loop{}", line_of(self.op.location()))
    }

    pub fn is_normal(self) -> bool {
        self.iv().ty() == self.op.context().index_type()
            && self.op.operand(2).constant() == Some(1)
            && !self.op.has_attribute("unsignedCmp")
    }

    pub fn constant_trips(self) -> Option<i64> {
        let length = AffineExpr::of(self.upper_bound())
            .plus(-1, &AffineExpr::of(self.lower_bound()))?
            .value()
            .filter(|_| !self.op.has_attribute("unsignedCmp"))?;
        let step = self.op.operand(2).constant().filter(|step| *step > 0)?;
        Some((length.max(0) as u64).div_ceil(step as u64) as i64)
    }

    /// The size of its block, if it runs through one that may be incomplete.
    pub fn block_size(self) -> Option<i64> {
        let least = self
            .upper_bound()
            .defined_by("arith.minsi")
            .filter(|_| self.is_normal() && self.lower_bound().constant() == Some(0))?;
        least.operands().into_iter().find_map(Value::constant)
    }

    /// The trips of a normal loop.
    pub fn trips(self, place: Builder<'c>) -> Value<'c> {
        distance(place, self.lower_bound(), self.upper_bound())
    }

    pub fn normalize(self) -> Self {
        if self.is_normal() { self } else { self.count_from_zero() }
    }

    /// Replaces it by a normal loop over the numbers of its iterations.
    pub fn count_from_zero(self) -> Self {
        let (place, iv) = (Builder::before(self.op), self.as_loop().range());
        let Counter { from, comparison, bound: to, step } = iv;
        let is_small = |value: Value| AffineExpr::of(value).value().is_some();
        let trips = match self.constant_trips() {
            Some(trips) if is_small(from) => place.index(trips),
            _ if from.ty() == place.context().index_type()
                && comparison == Comparison::To
                && is_small(step) =>
            {
                place.divide_up_signed(distance(place, from, to), step)
            }
            _ => trip_count(place, iv),
        };
        let (new, inside) = self.open_alike(place, place.index(0), trips, &self.init_args());
        self.move_into(inside, induction_value(inside, iv, new.iv()), &new.iter_args());
        self.op.replace_with(&new.op.results());
        new
    }

    /// Moves its body to the end of another, and ends that.
    pub fn move_into(self, inside: Builder<'c>, iv: Value<'c>, incoming: &[Value<'c>]) {
        inside.finish(&inside.splice(self.op.region(0), &[&[iv], incoming].concat(), "scf.yield"));
    }
}
