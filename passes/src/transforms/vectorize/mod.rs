//! Vectorization of any loop, outer ones too: each SIMD lane runs one iteration, all in lockstep.
//!
//! ```text
//! for j in 0..n                   for j in 0..n step 4
//!   for i in 0..m          =>       for i in 0..m
//!     c[j] += a[i, j]                 c[j:4] += a[i, j:4]
//!                                 the remainder, once, under a mask
//! ```
//!
//! A value is *uniform* if all lanes agree on it, and else *varying*. A varying value is several
//! vectors, its *parts*, which are interleaved to hide latency. Where lanes diverge at a branch or at
//! the end of a loop, a mask says which are active. Code runs only while at least one is.

mod control;
mod divergence;
mod memory;
mod prepare;
pub mod shape;
pub mod transpose;
mod widen;
mod window;

use std::collections::HashMap;

use pragmata_dialects::hint::Lanes;
use pragmata_dialects::prelude::*;

use self::divergence::Divergence;
use self::shape::{Request, block_length, choose_shape, has_better_inner_loop};
use self::widen::Vectorizer;
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::analysis::legality::{
    Assumptions, Dependences, Lockstep, Reordering, ScheduleOrder, Verdict,
};
use crate::analysis::reduction::{Accumulation, Combiner};
use crate::rewrite::builder::Builder;
use crate::rewrite::reduction::{combine, neutral};
use crate::support::loop_attrs::{LoopFlag, keep_scalar};
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::normalize::mark_remainder;

/// The most scalarizing loops in a vector loop. LLVM unrolls each, and thousands take minutes.
const MAX_LANE_LOOPS: usize = 128;

/// Returns the vector width and the interleave count.
pub fn vectorize<'c>(
    nest: &mut Nest<'c>,
    the_loop: For<'c>,
    request: Request,
) -> Verdict<(i64, i64)> {
    let registers = nest.vectors.ok_or(if nest.is_kernel {
        "a kernel's lanes come from OpenACC's 'vector'"
    } else {
        "the target has no vectors"
    })?;
    let block = block_length(the_loop);
    let (the_loop, accumulations) = prepare::prepare(nest, the_loop)?;
    let divergence = Divergence::of(the_loop)?;
    if request.is_implied && has_better_inner_loop(the_loop) {
        return Err("an inner loop walks memory in order and this one does not, so the lanes are left to that".to_owned());
    }
    let (width, parts) = choose_shape(the_loop, &divergence, registers, nest.costs, request, block);
    let check = |nest: &mut Nest<'c>, lanes| {
        check_lanes(&nest.dependences, the_loop, lanes).map(|assumed| nest.assume(assumed))
    };
    // A dependence over a long distance still allows fewer lanes.
    let fewer = (1..parts).rev().filter(|it| it.count_ones() == 1).map(|parts| (width, parts));
    let narrower = halves(width).filter(|width| *width > 1).map(|width| (width, 1));
    let mut smaller = fewer.chain(narrower).filter(|_| block.is_none());
    let (width, parts) = match check(nest, width * parts) {
        Ok(()) => (width, parts),
        Err(why) => smaller.find(|(width, parts)| check(nest, width * parts).is_ok()).ok_or(why)?,
    };
    nest.grow(the_loop.op, 3 * parts)?;
    if !LoopFlag::IVDEP.is_on(the_loop.op) {
        For::all_in(the_loop.op).into_iter().for_each(|each| LoopFlag::IVDEP.remove(each.op));
    }
    let transposes = transpose::find_unwritten(nest, the_loop, width);
    let mut vectorizer =
        Vectorizer::new(the_loop, &divergence, &transposes, nest.costs, width, parts as usize);
    let is_masked =
        block.is_some() || !nest.costs.has_slow_masked_stores || !stores_repeatedly(the_loop);
    let (results, rest) = replace(&mut vectorizer, &accumulations, block, is_masked);
    if vectorizer.lane_loops > MAX_LANE_LOOPS {
        return Err(format!(
            "too much of its body would be done lane by lane, in more than {MAX_LANE_LOOPS} loops"
        ));
    }
    the_loop.replace_with(&results);
    if let Some(rest) = rest.filter(|_| parts > 1 && transposes.is_empty()) {
        let lanes = Lanes { width: Some(width as u32), ..request.lanes };
        let single = Request { lanes, interleave: Some(1), is_implied: false };
        _ = nest.attempt(rest, |nest| vectorize(nest, rest, single));
    }
    Ok((width, parts))
}

/// Whether an inner loop stores to the program's arrays.
fn stores_repeatedly(the_loop: For<'_>) -> bool {
    let inner = For::all_in(the_loop.op).into_iter().skip(1);
    inner
        .flat_map(|it| AccessPattern::all_in(it.op).into_iter().map(move |pattern| (it, pattern)))
        .any(|(inner, it)| it.access.writes && it.stride(inner.iv()) != Stride::Invariant)
}

/// Whether so many iterations of a normal loop may run in lockstep.
pub fn check_lanes<'c>(
    dependences: &Dependences<'c>,
    the_loop: For<'c>,
    lanes: i64,
) -> Verdict<Assumptions<'c>> {
    let positions = HashMap::<_, _>::from_iter(the_loop.visit().zip(0..));
    let new_order = &|earlier, later| {
        let sharing =
            |op: Op| if op.regions().is_empty() { Lockstep::Apart } else { Lockstep::Whole };
        ScheduleOrder::lockstep(the_loop, [earlier, later], sharing, |op| positions[&op])
    };
    Reordering { carrier: the_loop, window: Some(lanes), keeps_updates_whole: false, new_order }
        .check(dependences)
}

/// Builds the vector code ahead of the loop, and returns the loop's results. Unless the remainder
/// `is_masked`, it may be a copy of the loop, which is returned too.
fn replace<'c>(
    vectorizer: &mut Vectorizer<'_, 'c>,
    accumulations: &[Accumulation],
    block: Option<i64>,
    is_masked: bool,
) -> (Vec<Value<'c>>, Option<For<'c>>) {
    let (the_loop, lanes) = (vectorizer.the_loop, vectorizer.lanes());
    let b = Builder::before(the_loop.op);
    let (trips, length) = (the_loop.trips(b), b.index(lanes));
    let mut sums = Vec::new();
    for (first, accumulation) in the_loop.init_args().into_iter().zip(accumulations) {
        let others = accumulation.combiner().map_or(first, |it| neutral(b, it, first));
        let mut parts = vec![vectorizer.splat(b, others); vectorizer.parts];
        parts[0] = widen::insert(b, first, parts[0], 0);
        sums.extend(parts);
    }

    let steps = match trips.constant() {
        Some(trips) => b.index(trips / lanes),
        None if block.is_some() => b.index(0),
        None => b.binary(arith::DivSIOp, trips, length),
    };
    if block.is_some() && steps.constant() == Some(1) {
        sums = vectorizer.step(b, the_loop.lower_bound(), &sums, None);
    } else if steps.constant() != Some(0) {
        let (main, inside) = the_loop.open_like(b, [b.index(0), steps], &sums);
        let first = inside.add(the_loop.lower_bound(), inside.multiply(main.iv(), length));
        inside.scf_yield(&vectorizer.step(inside, first, &main.iter_args(), None));
        vectorizer.spare_llvm(main.op);
        sums = main.results();
    }
    let done = b.multiply(steps, length);
    let left = b.subtract(trips, done);
    // Under a mask, each row of a transposed block would be a gather with a branch for each lane.
    let is_copied = vectorizer.has_transposes() || !is_masked && steps.constant() != Some(0);
    if left.constant() != Some(0) && is_copied && sums.is_empty() {
        let from = b.add(the_loop.lower_bound(), done);
        let rest = For(b.copy(the_loop.op).cast());
        rest.set_lower_bound(from);
        mark_remainder(rest.op);
        // Unless rows are transposed, an inner loop runs down a column, which LLVM would copy in vain.
        let is_column = |it: &For| !vectorizer.has_transposes() && it.constant_trips().is_none();
        for each in For::all_in(rest.op).into_iter().filter(|it| it.as_loop().is_innermost()) {
            (each == rest || is_column(&each)).then(|| keep_scalar(each.op));
        }
        return (Vec::new(), Some(rest));
    } else if left.constant() != Some(0) {
        let is_needed = left.constant().is_none().then(|| b.compare(b.index(0), CmpI::Slt, left));
        vectorizer.is_remainder = steps.constant() != Some(0);
        sums = b.guarded(is_needed, &sums, |inside| {
            vectorizer.step(inside, inside.add(the_loop.lower_bound(), done), &sums, Some(left))
        });
    }
    let totals = sums.chunks(vectorizer.parts).zip(accumulations).zip(the_loop.init_args());
    let result = |((parts, accumulation), first): ((_, &Accumulation), _)| {
        accumulation.combiner().map_or(first, |it| total(b, it, parts, vectorizer.width))
    };
    (totals.map(result).collect(), None)
}

/// Combines all lanes of all `parts`, as a tree.
fn total<'c>(b: Builder<'c>, combiner: Combiner, parts: &[Value<'c>], width: i64) -> Value<'c> {
    let sum = parts.iter().copied().reduce(|one, other| combine(b, combiner, one, other));
    let folded = halves(width).fold(sum.expect("a value has parts"), |sum, half| {
        combine(b, combiner, sum, b.shuffle([sum; 2], (0..width).map(|lane| lane ^ half)))
    });
    widen::extract(b, folded, 0)
}

fn halves(width: i64) -> impl Iterator<Item = i64> {
    std::iter::successors(Some(width / 2), |half| Some(half / 2)).take_while(|half| *half > 0)
}
