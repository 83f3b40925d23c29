//! Has the host compute the least and the greatest value that an integer takes within a construct.

use std::collections::HashMap;

use pragmata_dialects::oacc::{Comparison, Counter, Directive};
use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;

/// Two `i64`, of which both are included. An end may be unknown.
pub type Interval<'c> = [Option<Value<'c>>; 2];

pub struct Intervals<'c> {
    scope: Op<'c>,
    pub b: Builder<'c>,
    known: HashMap<Value<'c>, Interval<'c>>,
}

/// The values of which `value` is one, if it is the result of a choice.
pub fn alternatives(value: Value<'_>) -> Option<Vec<Value<'_>>> {
    let op = value.definition()?;
    match op.opcode() {
        arith::SelectOp | llvm::SelectOp => Some(op.operands().split_off(1)),
        scf::IfOp => {
            Some(op.blocks().iter().map(|it| it.terminator().operand(value.position())).collect())
        }
        _ => None,
    }
}

impl<'c> Intervals<'c> {
    pub fn new(scope: Op<'c>) -> Self {
        Self { scope, b: Builder::before(scope), known: HashMap::new() }
    }

    pub fn point(&self, number: i64) -> Interval<'c> {
        [Some(self.b.i64(number)); 2]
    }

    /// `value` on the host, if it is invariant.
    pub fn invariant(&self, value: Value<'c>) -> Option<Value<'c>> {
        is_invariant(value, self.scope).then(|| hoist(value, self.scope)).map(|()| value)
    }

    pub fn of(&mut self, value: Value<'c>) -> Interval<'c> {
        if let Some(known) = self.known.get(&value) {
            return *known;
        }
        let found = self.compute(value).unwrap_or_default();
        *self.known.entry(value).or_insert(found)
    }

    fn each(&self, opcodes: [Opcode; 2], one: Interval<'c>, other: Interval<'c>) -> Interval<'c> {
        [0, 1].map(|end| Some(self.b.binary(opcodes[end], one[end]?, other[end]?)))
    }

    pub fn union(&self, one: Interval<'c>, other: Interval<'c>) -> Interval<'c> {
        self.each([arith::MinSIOp, arith::MaxSIOp], one, other)
    }

    pub fn add(&self, one: Interval<'c>, other: Interval<'c>) -> Interval<'c> {
        [0, 1].map(|end| Some(self.b.add(one[end]?, other[end]?)))
    }

    pub fn multiply(&self, one: Interval<'c>, other: Interval<'c>) -> Interval<'c> {
        let positive = |[low, high]: Interval<'c>| {
            low.filter(|it| Some(*it) == high && it.constant() > Some(0))
        };
        match [(one, other), (other, one)]
            .into_iter()
            .find_map(|(it, by)| Some((it, positive(by)?)))
        {
            Some((it, by)) => it.map(|end| Some(self.b.multiply(end?, by))),
            None => self.corners(one, other, |x, y| self.b.multiply(x, y)).unwrap_or_default(),
        }
    }

    /// For a `function` that is monotonic in each operand.
    fn corners(
        &self,
        one: Interval<'c>,
        other: Interval<'c>,
        function: impl Fn(Value<'c>, Value<'c>) -> Value<'c>,
    ) -> Option<Interval<'c>> {
        let ends = |[low, high]: Interval<'c>| {
            Some(if low == high { vec![low?] } else { vec![low?, high?] })
        };
        let (one, other) = (ends(one)?, ends(other)?);
        let all = one.iter().flat_map(|x| other.iter().map(|y| [Some(function(*x, *y)); 2]));
        Vec::from_iter(all).into_iter().reduce(|one, other| self.union(one, other))
    }

    fn of_counter(
        &mut self,
        Counter { from, comparison, bound, step }: Counter<'c>,
    ) -> Interval<'c> {
        let (from, bound) = (self.of(from), self.of(bound));
        match step.constant() {
            Some(1..) if comparison != Comparison::Through => {
                [from[0], self.add(bound, self.point(-1))[1]]
            }
            _ => self.union(from, bound),
        }
    }

    fn compute(&mut self, value: Value<'c>) -> Option<Interval<'c>> {
        let (b, width) = (self.b, value.ty().integer_width()?);
        if let Some(number) = value.constant() {
            return Some(self.point(number));
        } else if let Some(value) = self.invariant(value) {
            return Some([Some(b.resize(value, b.context().int_type(64), true)); 2]);
        } else if let Some(the_loop) = Loop::of_induction_var(value) {
            let counter = match Directive::of(the_loop.op) {
                Some(nest) => nest.counters()[value.position()],
                None => the_loop.op.is(scf::ForOp).then(|| the_loop.range())?,
            };
            return Some(self.of_counter(counter));
        } else if width <= 8 {
            return Some([-1 << (width - 1), (1 << width) - 1].map(|it| Some(b.i64(it))));
        } else if let Some(all) = alternatives(value) {
            let all = Vec::from_iter(all.into_iter().map(|it| self.of(it)));
            return all.into_iter().reduce(|one, other| self.union(one, other));
        }
        let op = value.definition().filter(|op| op.dialect() == "arith")?;
        if let Some(op) = op.dyn_cast::<UnaryOp>() {
            let (own, is_flag) = (self.of(op.input()), op.input().ty().integer_width() == Some(1));
            return match op.opcode() {
                arith::IndexCastOp | arith::ExtSIOp | arith::TruncIOp => Some(own),
                // No array is so large that a negative number would be a subscript as an unsigned one.
                arith::IndexCastUIOp | arith::ExtUIOp if is_flag => {
                    Some([0, 1].map(|it| Some(b.i64(it))))
                }
                arith::IndexCastUIOp | arith::ExtUIOp => Some([
                    Some(own[0].map_or(b.i64(0), |it| b.binary(arith::MaxSIOp, it, b.i64(0)))),
                    own[1],
                ]),
                _ => None,
            };
        }
        let operands = op.dyn_cast::<BinaryOp>()?.pair();
        let [x, y] = operands.map(|it| self.of(it));
        let power = operands[1].constant().filter(|it| (0..62).contains(it)).map(|it| 1 << it);
        let either = |opcode, end: usize| match (x[end], y[end]) {
            (Some(one), Some(other)) => Some(b.binary(opcode, one, other)),
            (one, other) => one.or(other),
        };
        let magnitude =
            |it: Interval<'c>| Some(b.binary(arith::MaxSIOp, b.subtract(b.i64(0), it[0]?), it[1]?));
        Some(match op.opcode() {
            arith::AddIOp => self.add(x, y),
            arith::SubIOp => [0, 1].map(|end| Some(b.subtract(x[end]?, y[1 - end]?))),
            arith::MulIOp => self.multiply(x, y),
            arith::ShLIOp => self.multiply(x, self.point(power?)),
            arith::ShRSIOp | arith::ShRUIOp => {
                let by = b.i64(power?.ilog2().into());
                x.map(|end| Some(b.binary(arith::ShRSIOp, end?, by)))
            }
            arith::DivSIOp | arith::DivUIOp => {
                let quotient =
                    self.corners(x, y, |x, y| b.binary(arith::DivSIOp, x, b.at_least_one(y)))?;
                let (is_positive, most) = (b.compare(y[0]?, CmpI::Sge, b.i64(0)), magnitude(x)?);
                let otherwise = [b.subtract(b.i64(0), most), most];
                [0, 1].map(|end| Some(b.select(is_positive, quotient[end]?, otherwise[end])))
            }
            arith::RemSIOp | arith::RemUIOp => {
                let most = b.subtract(magnitude(y)?, b.i64(1));
                let least =
                    if op.is(arith::RemUIOp) { b.i64(0) } else { b.subtract(b.i64(0), most) };
                let at_most_zero = x[0].map(|it| b.binary(arith::MinSIOp, it, b.i64(0)));
                [
                    Some(at_most_zero.map_or(least, |it| b.binary(arith::MaxSIOp, it, least))),
                    Some(most),
                ]
            }
            arith::AndIOp => match operands.iter().find_map(|it| it.constant()) {
                Some(mask @ 0..) => [0, mask].map(|it| Some(b.i64(it))),
                Some(mask) => {
                    [self.add(self.union(x, y), self.point(mask))[0], either(arith::MaxSIOp, 1)]
                }
                // A mask that is not constant is usually a size less one.
                None => [
                    Some(b.i64(0)),
                    operands
                        .iter()
                        .find_map(|it| self.invariant(*it))
                        .and_then(|it| self.of(it)[1]),
                ],
            },
            // Neither sets a bit above those of its operands.
            arith::OrIOp | arith::XOrIOp => {
                [Some(b.binary(arith::MinSIOp, self.union(x, y)[0]?, b.i64(0))), self.add(x, y)[1]]
            }
            arith::MinSIOp => [self.union(x, y)[0], either(arith::MinSIOp, 1)],
            arith::MaxSIOp => [either(arith::MaxSIOp, 0), self.union(x, y)[1]],
            arith::MinUIOp => [Some(b.i64(0)), either(arith::MinSIOp, 1)],
            arith::MaxUIOp => self.union(x, y),
            _ => return None,
        })
    }
}
