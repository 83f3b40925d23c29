//! Copies the body of a loop for several consecutive iterations, which may share their inner loops.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;

use super::normalize::{distance, mark_remainder};
use crate::analysis::affine::AffineExpr;
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::Combiner;
use crate::rewrite::builder::Builder;
use crate::rewrite::mapping::IrMapping;
use crate::rewrite::reduction::{combine, neutral};
use crate::support::loop_attrs::{LoopId, keep_scalar};

/// Which operations the copies of a body share. By default none, which is plain unrolling.
#[derive(Default)]
pub struct Replication<'c> {
    /// Loops and branches. The code between two of those is a *run*, which each copy does in turn.
    pub fused: HashSet<Op<'c>>,
    /// The loops among them whose bounds may differ from copy to copy.
    pub ragged: HashSet<Op<'c>>,
    /// Whether the copies of those meet at equal values of the induction variable, and not after equally
    /// many iterations.
    pub is_aligned: bool,
    /// For each iteration argument that every copy accumulates for itself, how the results combine.
    pub partial: Vec<Option<Combiner>>,
}

/// How far the copies have run a ragged loop together.
#[derive(Clone, Copy)]
enum Progress<'c> {
    Trips(Value<'c>),
    Until(Value<'c>),
}

impl<'c> Replication<'c> {
    /// Runs have even numbers, and the fused operations between them odd ones.
    pub fn segments(&self, block: Block<'c>) -> impl Iterator<Item = (Op<'c>, usize)> {
        block.ops().into_iter().scan(0, |run, op| {
            let own = *run + usize::from(self.fused.contains(&op));
            *run = own.next_multiple_of(2);
            Some((op, own))
        })
    }

    pub fn segment_of(&self, op: Op<'c>) -> usize {
        self.segments(op.block()).find(|(other, _)| *other == op).map_or(0, |(_, segment)| segment)
    }

    /// The first segment in which a copy can use the value that the copy before it yields at `position`.
    pub fn ready_at(&self, the_loop: For<'c>, position: usize) -> usize {
        let next = the_loop.yielded()[position];
        match next.definition().filter(|op| op.block() == the_loop.body()) {
            Some(producer) => self.segment_of(producer).next_multiple_of(2),
            None if the_loop.iter_args().contains(&next)
                && next != the_loop.iter_args()[position] =>
            {
                self.segment_of(the_loop.body().terminator())
            }
            None => 0,
        }
    }

    /// Builds a main loop of `count` iterations at a time, and makes `the_loop` its remainder.
    pub fn strip_mine(&self, the_loop: For<'c>, count: i64) {
        let (b, first) = (Builder::before(the_loop.op), the_loop.lower_bound());
        let (trips, length) = (the_loop.trips(b), b.index(count));
        let steps = match trips.constant() {
            Some(trips) => b.index(trips / count),
            None => b.binary(arith::DivSIOp, trips, length),
        };
        let (main, inside) = the_loop.open_like(b, [b.index(0), steps], &the_loop.init_args());
        let start = inside.add(first, inside.multiply(main.iv(), length));
        inside.scf_yield(&self.iterate(inside, the_loop, start, &main.iter_args(), count));
        the_loop.set_lower_bound(b.add(first, b.multiply(steps, length)));
        the_loop.set_init_args(&main.results());
        LoopId::remove(the_loop.op);
        mark_remainder(the_loop.op);
        if the_loop.constant_trips() == Some(0) {
            the_loop.replace_with(&main.results());
        }
    }

    /// Builds `count` iterations from `first` on, and returns what the last one yields.
    pub fn iterate(
        &self,
        b: Builder<'c>,
        the_loop: For<'c>,
        first: Value<'c>,
        start: &[Value<'c>],
        count: i64,
    ) -> Vec<Value<'c>> {
        let (incoming, yielded) = (the_loop.iter_args(), the_loop.yielded());
        let combiner_of = |position: usize| self.partial.get(position).copied().flatten();
        let ready = Vec::from_iter((0..start.len()).map(|position| {
            if combiner_of(position).is_some() { 0 } else { self.ready_at(the_loop, position) }
        }));
        let mut copies = Vec::from_iter((0..count).map(|_| IrMapping::default()));
        self.copy_block(b, the_loop.body(), &mut copies, &mut |copies, copy, segment| {
            if segment == 0 {
                copies[copy].set(the_loop.iv(), b.add(first, b.index(copy as i64)));
            }
            for position in (0..start.len()).filter(|position| ready[*position] == segment) {
                let value = match (copy, combiner_of(position)) {
                    (0, _) => start[position],
                    (_, Some(combiner)) => neutral(b, combiner, start[position]),
                    _ => copies[copy - 1].get(yielded[position]),
                };
                copies[copy].set(incoming[position], value);
            }
        });
        let result = |position: usize| {
            let parts = copies.iter().map(|copy| copy.get(yielded[position]));
            let add =
                |sum, part| combiner_of(position).map_or(part, |it| combine(b, it, sum, part));
            parts.reduce(add).unwrap_or(start[position])
        };
        (0..start.len()).map(result).collect()
    }

    /// Builds the statements of `block` for all `copies`. `begin` is called as each copy starts each run.
    fn copy_block(
        &self,
        b: Builder<'c>,
        block: Block<'c>,
        copies: &mut [IrMapping<'c>],
        begin: &mut dyn FnMut(&mut [IrMapping<'c>], usize, usize),
    ) {
        let statements = block.statements();
        let mut fused = statements.iter().filter(|op| self.fused.contains(op));
        let mut unfinished = None;
        for (number, run) in statements.split(|op| self.fused.contains(op)).enumerate() {
            for copy in 0..copies.len() {
                if let Some((inner, done)) = unfinished {
                    let rest = finish_loop(b, inner, done, &mut copies[copy]);
                    mark_leftover(rest, are_close(inner, copies));
                }
                begin(copies, copy, 2 * number);
                run.iter().for_each(|op| _ = copies[copy].copy(b, *op));
            }
            unfinished = None;
            match fused.next().map(|op| (*op, For::of(*op))) {
                Some((op, Some(inner))) if self.is_aligned && self.ragged.contains(&op) => {
                    unfinished =
                        Some((inner, Progress::Until(self.fuse_aligned(b, inner, copies))));
                }
                Some((op, Some(inner))) if self.ragged.contains(&op) => {
                    unfinished = Some((inner, Progress::Trips(self.fuse_ragged(b, inner, copies))));
                }
                Some((_, Some(inner))) => self.fuse_loop(b, inner, copies),
                Some((op, None)) => self.fuse_branch(b, op, copies),
                None => {}
            }
        }
    }

    /// Builds `block` for all copies, and ends it with what they all yield.
    fn copy_region(&self, inside: Builder<'c>, block: Block<'c>, copies: &mut [IrMapping<'c>]) {
        self.copy_block(inside, block, copies, &mut |_, _, _| {});
        inside.scf_yield(&gather(copies, &block.terminator().operands()));
    }

    fn fuse_branch(&self, b: Builder<'c>, op: Op<'c>, copies: &mut [IrMapping<'c>]) {
        let condition = copies[0].get(op.cast::<scf::IfOp>().condition());
        let (branch, sides) = b.branch(condition, &types_of(&op.results()).repeat(copies.len()));
        for (side, region) in sides.into_iter().zip(op.regions()) {
            match region.entry() {
                Some(block) => self.copy_region(side, block, copies),
                None => side.scf_yield(&[]),
            }
        }
        scatter(copies, &op.results(), &branch.results());
    }

    fn fuse_loop(&self, b: Builder<'c>, inner: For<'c>, copies: &mut [IrMapping<'c>]) {
        let (init_args, [from, to]) = (gather(copies, &inner.init_args()), inner.bounds());
        let [from, to, step] = [from, to, inner.step()].map(|it| copies[0].get(it));
        let spec = scf::ForOp::with(from, to, step, &init_args);
        let draft = b.located(inner.location()).op(spec).attributes_of(inner.op);
        let shared = For(draft.results(&types_of(&init_args)).regions(1).build().cast());
        let (inside, _) =
            b.enter(shared.op.region(0), &types_of(&[&[inner.iv()], &init_args[..]].concat()));
        copies.iter_mut().for_each(|copy| copy.set(inner.iv(), shared.iv()));
        self.share_body(inside, inner, shared, copies);
    }

    /// Shares `inner` for as long as every copy has trips left, and returns how many that is.
    fn fuse_ragged(
        &self,
        b: Builder<'c>,
        inner: For<'c>,
        copies: &mut [IrMapping<'c>],
    ) -> Value<'c> {
        let (init_args, [from, to]) = (gather(copies, &inner.init_args()), inner.bounds());
        let length = |it: &&IrMapping<'c>| {
            AffineExpr::of(it.get(to)).plus(-1, &AffineExpr::of(it.get(from)))
        };
        let shortest = minima(copies.iter(), length).into_iter();
        let trips = shortest.map(|it| distance(b, it.get(from), it.get(to)));
        let common = trips.reduce(|x, y| b.binary(arith::MinSIOp, x, y)).expect("there are copies");
        let (shared, inside) = inner.open_like(b, [b.index(0), common], &init_args);
        copies
            .iter_mut()
            .for_each(|copy| copy.set(inner.iv(), inside.add(copy.get(from), shared.iv())));
        self.share_body(inside, inner, shared, copies);
        common
    }

    /// Runs each copy of `inner` up to where the last starts, and then shares it until the first ends.
    /// Returns that end.
    fn fuse_aligned(
        &self,
        b: Builder<'c>,
        inner: For<'c>,
        copies: &mut [IrMapping<'c>],
    ) -> Value<'c> {
        let [from, to] = inner.bounds();
        let extreme = |opcode, bound: Value<'c>, copies: &[IrMapping<'c>]| {
            let sign = if opcode == arith::MinSIOp { 1 } else { -1 };
            let all = copies.iter().map(|it| it.get(bound));
            let all = minima(all, |it| AffineExpr::of(*it).times(sign)).into_iter();
            all.reduce(|x, y| if x == y { x } else { b.binary(opcode, x, y) })
                .expect("there are copies")
        };
        let start = extreme(arith::MaxSIOp, from, copies);
        let end = b.binary(arith::MaxSIOp, start, extreme(arith::MinSIOp, to, copies));
        let (is_short, mut init_args) = (are_close(inner, copies), Vec::new());
        for copy in copies.iter_mut() {
            if copy.get(from) == start {
                init_args.extend(copy.get_all(&inner.init_args()));
                continue;
            }
            let until = b.binary(arith::MinSIOp, start, copy.get(to));
            let prologue = copy.copy(b, inner.op).cast::<scf::ForOp>();
            prologue.set_upper_bound(until);
            mark_leftover(prologue.op, is_short);
            init_args.extend(prologue.results());
        }
        let (shared, inside) = inner.open_like(b, [start, end], &init_args);
        copies.iter_mut().for_each(|copy| copy.set(inner.iv(), shared.iv()));
        self.share_body(inside, inner, shared, copies);
        end
    }

    fn share_body(
        &self,
        inside: Builder<'c>,
        inner: For<'c>,
        shared: For<'c>,
        copies: &mut [IrMapping<'c>],
    ) {
        scatter(copies, &inner.iter_args(), &shared.iter_args());
        self.copy_region(inside, inner.body(), copies);
        scatter(copies, &inner.results(), &shared.results());
    }
}

/// Builds the trips of `inner` that one copy has left. The copies before it have
/// gone on to the next loop by then, as a triangular solve needs.
fn finish_loop<'c>(
    b: Builder<'c>,
    inner: For<'c>,
    done: Progress<'c>,
    copy: &mut IrMapping<'c>,
) -> Op<'c> {
    let from = match done {
        Progress::Trips(trips) => b.add(copy.get(inner.lower_bound()), trips),
        Progress::Until(end) => end,
    };
    let so_far = copy.get_all(&inner.results());
    let rest = copy.copy(b, inner.op).cast::<scf::ForOp>();
    rest.set_lower_bound(from);
    rest.set_init_args(&so_far);
    rest.op
}

/// Those of `all` whose `key` may be the least. LLVM expands a minimum of minima anew for each of its uses,
/// into thousands of instructions.
fn minima<'c, T>(
    all: impl Iterator<Item = T>,
    key: impl Fn(&T) -> Option<AffineExpr<'c>>,
) -> Vec<T> {
    let beats =
        |one: &T, other: &T| key(one).zip(key(other)).is_some_and(|(x, y)| x.is_at_most(&y));
    all.fold(Vec::new(), |mut kept, next| {
        if !kept.iter().any(|it| beats(it, &next)) {
            kept.retain(|it| !beats(&next, it));
            kept.push(next);
        }
        kept
    })
}

/// Whether the bounds of `inner` in consecutive copies differ by small constants.
fn are_close<'c>(inner: For<'c>, copies: &[IrMapping<'c>]) -> bool {
    let gap = |bound, pair: &[IrMapping<'c>]| {
        AffineExpr::of(pair[0].get(bound)).plus(-1, &AffineExpr::of(pair[1].get(bound)))?.value()
    };
    let is_small = |gap: Option<i64>| gap.is_some_and(|it| it.abs() <= 2);
    copies.windows(2).all(|pair| inner.bounds().into_iter().all(|it| is_small(gap(it, pair))))
}

/// Marks what one copy does of a ragged loop by itself.
fn mark_leftover(op: Op<'_>, is_short: bool) {
    mark_remainder(op);
    if is_short && Loop::of(op).is_some_and(Loop::is_innermost) {
        LoopId::remove(op);
        keep_scalar(op);
    }
}

/// The counterparts of `values` in each copy, one copy after another.
fn gather<'c>(copies: &[IrMapping<'c>], values: &[Value<'c>]) -> Vec<Value<'c>> {
    copies.iter().flat_map(|copy| copy.get_all(values)).collect()
}

fn scatter<'c>(copies: &mut [IrMapping<'c>], old: &[Value<'c>], new: &[Value<'c>]) {
    let chunks = new.chunks(old.len().max(1));
    copies.iter_mut().zip(chunks).for_each(|(copy, own)| copy.set_all(old, own));
}
