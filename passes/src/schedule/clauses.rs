//! Which clauses of a `hint.loop` Pragmata carries out itself, and doing so.
//!
//! LLVM or the driver gets what it does as well: unrolling, and vectorizing an innermost loop.

use std::cell::Cell;

use pragmata_dialects::hint::{Factor, Hint};
use pragmata_dialects::ir::Op;

use super::requests::{LoopId, RequestedClause};
use super::scheduler::Scheduler;
use crate::analysis::loops::Loop;
use crate::support::hints::{MAX_COPIES, MAX_TRIPS, Stage};
use crate::support::report::Status;
use crate::support::report::Status::{Adjusted, Applied};
use crate::transforms::counted::{For, LoopAttr};
use crate::transforms::nest::{Nest, Verdict};
use crate::transforms::scalar_replacement::loop_that_gains;
use crate::transforms::split::separate_last_blocks;
use crate::transforms::vectorize::{self, Request};
use crate::transforms::{distribute, jam, temporaries};

/// The copies that `jam` and `unroll` make where no count is given.
const DEFAULT_COUNT: i64 = 4;

/// Whether the clause at `index` of the loop `op` cannot be left to others.
pub fn is_ours(requested: &[RequestedClause<'_>], index: usize, op: Op<'_>, is_cpu: bool) -> bool {
    let Some(the_loop) = For::of(op) else { return false };
    let asks_for_lanes =
        |request: &RequestedClause| matches!(request.hint, Hint::Vectorize(_) | Hint::Simd);
    match requested[index].hint {
        Hint::Unroll(Factor::Full) => {
            LoopAttr::InBlock.is_on(op) || loop_that_gains(the_loop).is_some()
        }
        Hint::Unroll(Factor::Any | Factor::Count(_)) => {
            is_cpu
                && requested[index..]
                    .iter()
                    .any(|request| Stage::of(request.hint) == Some(Stage::Vectorize))
        }
        _ if asks_for_lanes(&requested[index]) => {
            is_cpu
                && requested.iter().all(|request| request.hint != Hint::VectorizeOff)
                && vectorize::is_beyond_llvm(the_loop)
        }
        hint => {
            hint == Hint::Auto || matches!(Stage::of(hint), Some(Stage::Distribute | Stage::Jam))
        }
    }
}

impl<'c> Scheduler<'_, 'c> {
    /// Carries out the clauses of the loops `name` up to `last`, or else as far as any is ours.
    pub fn take_clauses(&mut self, name: LoopId, last: Option<usize>) {
        let requested = self.requests.requested[name as usize].clone();
        let is_cpu = !self.nest.is_kernel;
        for (index, request) in requested
            .iter()
            .enumerate()
            .filter(|(index, request)| request.is_step() && last.is_none_or(|last| *index <= last))
        {
            let is_due = |op: &Op| {
                LoopAttr::Handled.of(*op).unwrap_or(0) >> index & 1 == 0
                    && (last.is_some()
                        || (index..requested.len())
                            .any(|later| is_ours(&requested, later, *op, is_cpu)))
            };
            let needs_length = request.hint == Hint::Unroll(Factor::Full)
                || Stage::of(request.hint) == Some(Stage::Vectorize);
            if needs_length && self.nest.named(name).iter().any(is_due) {
                separate_last_blocks(self.nest, name);
            }
            for op in Vec::from_iter(self.nest.named(name).into_iter().filter(is_due)) {
                self.take_clause(op, &requested, index);
            }
        }
    }

    fn take_clause(&mut self, op: Op<'c>, requested: &[RequestedClause<'c>], index: usize) {
        // All that is said of lanes is one request.
        let is_about_lanes =
            |index: usize| Stage::of(requested[index].hint) == Some(Stage::Vectorize);
        let together =
            Vec::from_iter((0..requested.len()).filter(|other| {
                *other == index || is_about_lanes(index) && is_about_lanes(*other)
            }));
        let before = LoopAttr::Handled.of(op).unwrap_or(0);
        LoopAttr::Handled.set(op, together.iter().fold(before, |done, index| done | 1 << index));
        let request = Request::of(together.iter().map(|index| &requested[*index]));
        let is_left_to_llvm = is_about_lanes(index)
            && !self.nest.is_kernel
            && Loop { op }.is_innermost()
            && !LoopAttr::InBlock.is_on(op)
            && !requested[index..].iter().any(|request| {
                Stage::of(request.hint).is_some_and(|stage| stage < Stage::Vectorize)
            });
        let (block, next, is_refused) = (op.block(), op.next(), Cell::new(false));

        if is_about_lanes(index) {
            For::of(op).into_iter().for_each(temporaries::lay_out_along);
        }
        let outcome = self.attempt(op, |nest, the_loop| match requested[index].hint {
            Hint::Distribute => distribute::distribute(nest, the_loop)
                .map(|count| (Applied, format!("distributed into {count} loops"))),
            Hint::Jam(factor) => with_count(nest, the_loop, factor, "jammed", jam::jam),
            Hint::Unroll(Factor::Full) => unroll_fully(nest, the_loop),
            Hint::Unroll(factor) => with_count(nest, the_loop, factor, "unrolled", jam::unroll),
            Hint::Pipeline { .. } => Err("a loop can be pipelined only last".to_owned()),
            _ => {
                vectorize::vectorize(nest, the_loop, request).inspect_err(|_| is_refused.set(true))
            }
        });
        match outcome {
            // LLVM knows a few things that we do not, such as how to test a distance at run time.
            _ if is_refused.get() && is_left_to_llvm => {
                let restored = block
                    .ops()
                    .into_iter()
                    .take_while(|op| Some(*op) != next)
                    .filter(|op| op.is("scf.for"))
                    .last();
                restored.inspect(|op| LoopAttr::Handled.set(*op, before));
            }
            Some((status, detail)) => together
                .into_iter()
                .for_each(|index| requested[index].record(self.report, status, &detail)),
            None => {}
        }
    }
}

fn with_count<'c>(
    nest: &mut Nest<'c>,
    the_loop: For<'c>,
    factor: Factor,
    done: &str,
    step: fn(&mut Nest<'c>, For<'c>, i64) -> Verdict<()>,
) -> Verdict<(Status, String)> {
    let asked = if let Factor::Count(count) = factor { count.into() } else { DEFAULT_COUNT };
    let count = the_loop.constant_trips().map_or(asked, |trips| asked.min(trips.max(1)));
    if count > MAX_COPIES.into() {
        return Err(format!("a body is copied at most {MAX_COPIES} times"));
    }
    step(nest, the_loop, count)?;
    Ok(match count == asked || factor == Factor::Any {
        true => (Applied, format!("{done} by {count}")),
        false => (Adjusted, format!("{done} by {count}, which is all its trips")),
    })
}

fn unroll_fully<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> Verdict<(Status, String)> {
    let trips = the_loop.constant_trips().filter(|trips| *trips <= MAX_TRIPS);
    let trips = trips
        .ok_or(format!("the trip count is not a constant, or is above the limit of {MAX_TRIPS}"))?;
    jam::unroll_fully(nest, the_loop, trips)?;
    Ok((Applied, format!("unrolled fully, to {trips} copies")))
}
