//! `unroll` and `jam`: several iterations in one. Under `jam` they share their inner loops.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::ir::{Block, Op, Value, types_of};

use super::counted::{For, LoopAttr, distance};
use super::fission::statement_of;
use super::legality::{Reordering, ScheduleOrder, reorderable};
use super::nest::{Nest, Verdict};
use super::split::{erase_if_empty, strip};
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::inputs;
use crate::analysis::reduction::{Accumulation, Combiner};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::mapping::IrMapping;
use crate::rewrite::reduction::{combine, neutral};

/// Which operations the copies of a body run together.
#[derive(Default)]
struct Plan<'c> {
    /// Loops and branches. Everything between two of those is a *run*, which each copy does in turn.
    joint: HashSet<Op<'c>>,
    /// The loops among them whose bounds may differ from copy to copy.
    ragged: HashSet<Op<'c>>,
}

/// Replaces a loop by a copy of its body for each of its `trips`.
pub fn unroll_fully<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, trips: i64) -> Verdict<()> {
    let the_loop = the_loop.normalize();
    nest.grow(the_loop.op, trips)?;
    let results = Plan::default().iterate(
        Builder::before(the_loop.op),
        the_loop,
        the_loop.lower_bound(),
        &the_loop.init_args(),
        trips,
        &[],
    );
    the_loop.op.replace_with(&results);
    nest.wants_registers = true;
    Ok(())
}

pub fn unroll<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, count: i64) -> Verdict<()> {
    let the_loop = the_loop.normalize();
    nest.grow(the_loop.op, count)?;
    Plan::default().apply(nest, the_loop, count, &[]);
    Ok(())
}

pub fn jam<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, count: i64) -> Verdict<()> {
    if the_loop.as_loop().is_innermost() {
        return Err("the loop has no inner loop".to_owned());
    }
    let (the_loop, mut plan) = (the_loop.normalize(), Plan::default());
    if !plan.join(the_loop.body(), the_loop, &mut HashSet::new()) {
        return Err(
            "it has no inner loop that is counted, and that all of its iterations reach alike"
                .to_owned(),
        );
    }
    nest.grow(the_loop.op, count * (1 + plan.ragged.len() as i64))?;
    let blocks = the_loop.op.walk().into_iter().flat_map(Op::blocks);
    let segments: HashMap<_, _> = blocks.flat_map(|block| plan.segments(block)).collect();
    let new_order = |earlier, later| {
        lockstep_order(the_loop, [earlier, later], &|op| plan.joint.contains(&op), &|op| {
            segments[&op]
        })
    };
    Reordering {
        carrier: the_loop,
        window: Some(count),
        keeps_updates_whole: true,
        new_order: &new_order,
    }
    .check(nest)?;
    let apart = (0..the_loop.iter_args().len())
        .map(|position| plan.combiner(the_loop, position))
        .collect::<Verdict<Vec<_>>>()?;
    // A joint loop now carries what went from one iteration of the outer loop to another.
    plan.joint
        .iter()
        .filter(|_| !LoopAttr::Ivdep.is_on(the_loop.op))
        .for_each(|op| LoopAttr::Ivdep.take_off(*op));
    plan.apply(nest, the_loop, count, &apart);
    Ok(())
}

/// How iterations overtake each other when they share the loops and branches that are `joint`, and
/// do one `segment` of a block at a time.
pub fn lockstep_order<'c>(
    the_loop: For<'c>,
    pair: [Op<'c>; 2],
    is_joint: &dyn Fn(Op<'c>) -> bool,
    segment: &dyn Fn(Op<'c>) -> usize,
) -> ScheduleOrder<'c> {
    let [earlier, later] = pair.map(|op| {
        Vec::from_iter(
            std::iter::once(op).chain(op.ancestors()).take_while(|op| *op != the_loop.op),
        )
    });
    let mut keys = Vec::new();
    for (one, other) in earlier.into_iter().rev().zip(later.into_iter().rev()) {
        if one != other || !is_joint(one) {
            return ScheduleOrder { keys, reverses_ties: segment(other) < segment(one) };
        }
        let number = For::of(one).and_then(|inner| {
            AffineExpr::symbol(inner.iv()).plus(-1, &AffineExpr::of(inner.lower_bound()))
        });
        match number {
            Some(number) => keys.push(number),
            None if one.is("scf.if") => {}
            None => return ScheduleOrder { keys: Vec::new(), reverses_ties: true },
        }
    }
    ScheduleOrder { keys, reverses_ties: false }
}

impl<'c> Plan<'c> {
    /// Joins the loops in `block`, and says whether there are any. `alike` is what all copies agree on.
    fn join(&mut self, block: Block<'c>, outer: For<'c>, alike: &mut HashSet<Value<'c>>) -> bool {
        let mut has_loop = false;
        for mut op in block.statements() {
            let is_alike = |value: &Value<'c>, alike: &HashSet<_>| {
                alike.contains(value) || !value.is_within(outer.op)
            };
            if let Some(inner) = For::of(op) {
                if inner.as_loop().bounds().iter().all(|bound| is_alike(bound, alike)) {
                    alike.insert(inner.iv());
                } else {
                    op = inner.normalize().op;
                    self.ragged.insert(op);
                }
                self.join(op.body(), outer, alike);
            } else if op.is("scf.if") && is_alike(&op.operand(0), alike) {
                let sides = Vec::from_iter(
                    op.blocks().into_iter().map(|side| self.join(side, outer, alike)),
                );
                if !sides.contains(&true) {
                    continue;
                }
            } else {
                let is_same =
                    op.is_effect_free() && inputs(op).iter().all(|input| is_alike(input, alike));
                alike.extend(op.results().into_iter().filter(|_| is_same));
                continue;
            }
            has_loop = true;
            self.joint.insert(op);
        }
        has_loop
    }

    /// Runs have even numbers, and the joint operations between them odd ones.
    fn segments(&self, block: Block<'c>) -> impl Iterator<Item = (Op<'c>, usize)> {
        block.ops().into_iter().scan(0, |run, op| {
            let own = *run + usize::from(self.joint.contains(&op));
            *run = own.next_multiple_of(2);
            Some((op, own))
        })
    }

    fn segment_of(&self, op: Op<'c>) -> usize {
        self.segments(op.block()).find(|(other, _)| *other == op).map_or(0, |(_, segment)| segment)
    }

    /// The segment from which on the next value of what is carried at `position` is there for the next copy.
    fn ready_at(&self, the_loop: For<'c>, position: usize) -> usize {
        let next = the_loop.yielded()[position];
        match next.definition().filter(|op| op.block() == the_loop.body()) {
            Some(maker) => self.segment_of(maker).next_multiple_of(2),
            None if the_loop.iter_args().contains(&next)
                && next != the_loop.iter_args()[position] =>
            {
                self.segment_of(the_loop.body().terminator())
            }
            None => 0,
        }
    }

    /// How the copies' own results combine, if a copy needs a carried value before it is ready.
    fn combiner(&self, the_loop: For<'c>, position: usize) -> Verdict<Option<Combiner>> {
        let ready = self.ready_at(the_loop, position);
        if the_loop.iter_args()[position]
            .users()
            .all(|user| self.segment_of(statement_of(the_loop, user)) >= ready)
        {
            return Ok(None);
        }
        match reorderable(the_loop, position)? {
            Accumulation::By(combiner) => Ok(Some(combiner)),
            Accumulation::Unchanged => Err(format!(
                "{} hands a value through its inner loop unchanged",
                the_loop.describe()
            )),
        }
    }

    fn apply(
        &self,
        nest: &mut Nest<'c>,
        the_loop: For<'c>,
        count: i64,
        apart: &[Option<Combiner>],
    ) {
        strip(the_loop, count, |place, first, incoming| {
            self.iterate(place, the_loop, first, incoming, count, apart)
        });
        erase_if_empty(the_loop);
        nest.wants_registers = true;
    }

    /// Builds `count` iterations from `first` on, and returns what the last hands on. A value with
    /// a combiner in `apart` is accumulated by each copy for itself.
    fn iterate(
        &self,
        place: Builder<'c>,
        the_loop: For<'c>,
        first: Value<'c>,
        start: &[Value<'c>],
        count: i64,
        apart: &[Option<Combiner>],
    ) -> Vec<Value<'c>> {
        let (incoming, yielded) = (the_loop.iter_args(), the_loop.yielded());
        let apart = |position: usize| apart.get(position).copied().flatten();
        let ready = Vec::from_iter((0..start.len()).map(|position| {
            if apart(position).is_some() { 0 } else { self.ready_at(the_loop, position) }
        }));
        let mut copies = Vec::from_iter((0..count).map(|_| IrMapping::default()));
        self.weave(place, the_loop.body(), &mut copies, &mut |copies, copy, segment| {
            if segment == 0 {
                copies[copy].set(the_loop.iv(), place.add(first, place.index(copy as i64)));
            }
            for position in (0..start.len()).filter(|position| ready[*position] == segment) {
                let value = match (copy, apart(position)) {
                    (0, _) => start[position],
                    (_, Some(combiner)) => neutral(place, combiner, start[position]),
                    _ => copies[copy - 1].get(yielded[position]),
                };
                copies[copy].set(incoming[position], value);
            }
        });
        let result = |position: usize| {
            let parts = copies.iter().map(|copy| copy.get(yielded[position]));
            parts
                .reduce(|sum, part| {
                    apart(position).map_or(part, |combiner| combine(place, combiner, sum, part))
                })
                .unwrap_or(start[position])
        };
        (0..start.len()).map(result).collect()
    }

    /// Builds the statements of `block` for all `copies`. `begin` hears of each copy's turn at each run.
    fn weave(
        &self,
        place: Builder<'c>,
        block: Block<'c>,
        copies: &mut [IrMapping<'c>],
        begin: &mut dyn FnMut(&mut [IrMapping<'c>], usize, usize),
    ) {
        let statements = block.statements();
        let mut joints = statements.iter().filter(|op| self.joint.contains(op));
        for (number, run) in statements.split(|op| self.joint.contains(op)).enumerate() {
            for copy in 0..copies.len() {
                begin(copies, copy, 2 * number);
                run.iter().for_each(|op| _ = copies[copy].copy(place, *op));
            }
            match joints.next() {
                Some(op) if op.is("scf.if") => self.share_branch(place, *op, copies),
                Some(op) => self.share_loop(place, For { op: *op }, copies),
                None => {}
            }
        }
    }

    /// Builds `block` for all copies, and ends it with what they all yield.
    fn weave_region(&self, inside: Builder<'c>, block: Block<'c>, copies: &mut [IrMapping<'c>]) {
        self.weave(inside, block, copies, &mut |_, _, _| {});
        inside.finish(&gather(copies, &block.terminator().operands()));
    }

    fn share_branch(&self, place: Builder<'c>, op: Op<'c>, copies: &mut [IrMapping<'c>]) {
        let (branch, sides) = place
            .branch(copies[0].get(op.operand(0)), &types_of(&op.results()).repeat(copies.len()));
        for (side, region) in sides.into_iter().zip(op.regions()) {
            match region.entry() {
                Some(block) => self.weave_region(side, block, copies),
                None => side.finish(&[]),
            }
        }
        deal(copies, &op.results(), &branch.results());
    }

    /// A ragged loop is shared for as long as every copy has trips left. Then each does its own rest.
    fn share_loop(&self, place: Builder<'c>, inner: For<'c>, copies: &mut [IrMapping<'c>]) {
        let init_args = gather(copies, &inner.init_args());
        if !self.ragged.contains(&inner.op) {
            let draft = place
                .located(inner.op.location())
                .op("scf.for")
                .like(inner.op)
                .operands(&copies[0].get_all(&inner.as_loop().bounds()));
            let shared = For {
                op: draft.operands(&init_args).results(&types_of(&init_args)).regions(1).build(),
            };
            let (inside, _) = place
                .enter(shared.op.region(0), &types_of(&[&[inner.iv()], &init_args[..]].concat()));
            copies.iter_mut().for_each(|copy| copy.set(inner.iv(), shared.iv()));
            deal(copies, &inner.iter_args(), &shared.iter_args());
            self.weave_region(inside, inner.body(), copies);
            return deal(copies, &inner.op.results(), &shared.op.results());
        }
        let trips = copies.iter().map(|copy| {
            distance(place, copy.get(inner.lower_bound()), copy.get(inner.upper_bound()))
        });
        let common = trips
            .reduce(|one, other| place.binary("arith.minsi", one, other))
            .expect("there are copies");
        let (shared, inside) = inner.open_alike(place, place.index(0), common, &init_args);
        copies.iter_mut().for_each(|copy| {
            copy.set(inner.iv(), inside.add(copy.get(inner.lower_bound()), shared.iv()))
        });
        deal(copies, &inner.iter_args(), &shared.iter_args());
        self.weave_region(inside, inner.body(), copies);
        let mut results = shared.op.results().into_iter();
        for copy in copies {
            let from = place.add(copy.get(inner.lower_bound()), common);
            let rest = copy.copy(place, inner.op);
            rest.set_operands(&Vec::from_iter(
                [from, rest.operand(1), rest.operand(2)]
                    .into_iter()
                    .chain(results.by_ref().take(inner.init_args().len())),
            ));
            LoopAttr::Remainder.put_on_all([rest]);
        }
    }
}

/// What stands for `values` in each copy, one after another.
fn gather<'c>(copies: &[IrMapping<'c>], values: &[Value<'c>]) -> Vec<Value<'c>> {
    copies.iter().flat_map(|copy| copy.get_all(values)).collect()
}

fn deal<'c>(copies: &mut [IrMapping<'c>], old: &[Value<'c>], new: &[Value<'c>]) {
    copies
        .iter_mut()
        .zip(new.chunks(old.len().max(1)))
        .for_each(|(copy, own)| copy.set_all(old, own));
}
