//! Which clauses of a `hint.loop` Pragmata applies itself, and applying them.
//!
//! LLVM or the driver gets what it does well: unrolling, and vectorizing an innermost loop.

use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::prelude::*;

use super::micro_kernel::MAX_HEIGHT;
use super::requests::RequestedClause;
use super::scheduler::Scheduler;
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::affine::AffineExpr;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::support::hint_stages::{MAX_COPIES, Stage};
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::report::Status::{self, Adjusted, Applied};
use crate::support::report::line_of;
use crate::transforms::distribute::distribute;
use crate::transforms::fuse::{fuse, predecessor};
use crate::transforms::jam::jam;
use crate::transforms::separate::separate;
use crate::transforms::skew::skew;
use crate::transforms::unroll::unroll;
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::promotion::promotion_scope;
use crate::transforms::utils::simplify::simplify;
use crate::transforms::utils::temporaries;
use crate::transforms::vectorize::shape::{Request, is_beyond_llvm};
use crate::transforms::vectorize::vectorize;

/// The copies that `jam` and `unroll` make where no count is given.
const DEFAULT_COUNT: i64 = 4;

fn vectorizes(clause: &RequestedClause<'_>) -> bool {
    clause.stage() == Some(Stage::Vectorize)
}

/// Whether we must apply some clause of the loop `op` ourselves, from the one at `first` on.
pub fn any_is_ours(
    clauses: &[RequestedClause<'_>],
    first: usize,
    op: Op<'_>,
    is_cpu: bool,
) -> bool {
    let Some(the_loop) = For::of(op) else { return false };
    (first..clauses.len()).any(|index| match clauses[index].hint {
        Hint::Unroll(Factor::Full) => {
            LoopFlag::IN_BLOCK.is_on(op) || promotion_scope(the_loop).is_some()
        }
        Hint::Unroll(Factor::Any | Factor::Count(_)) => {
            is_cpu && clauses[index..].iter().any(vectorizes)
        }
        Hint::Vectorize(_) | Hint::Simd => {
            is_cpu
                && clauses.iter().all(|it| it.hint != Hint::VectorizeOff)
                && is_beyond_llvm(the_loop)
        }
        hint => hint == Hint::Auto || clauses[index].restructures(),
    })
}

impl<'c> Scheduler<'_, 'c> {
    /// Applies the clauses of the loops `id` up to `last`, or else as far as any is ours.
    pub fn apply_clauses(&mut self, id: LoopId, last: Option<usize>) {
        let (clauses, is_cpu) = (self.requests[id].clauses.clone(), !self.nest.is_kernel);
        let end = last.map_or(clauses.len(), |last| last + 1);
        let requested = clauses[..end].iter().enumerate();
        for (index, clause) in requested.filter(|(_, it)| it.stage().is_some()) {
            let is_due = |op: &Op| {
                !Handled::of(*op).has(index)
                    && (last.is_some() || any_is_ours(&clauses, index, *op, is_cpu))
            };
            let needs_constant_trips =
                clause.hint == Hint::Unroll(Factor::Full) || vectorizes(clause);
            if needs_constant_trips && self.nest.named(id).iter().any(is_due) {
                self.separate_full_blocks(id, !vectorizes(clause));
            }
            for op in Vec::from_iter(self.nest.named(id).into_iter().filter(is_due)) {
                self.apply_clause(op, &clauses, index);
            }
        }
    }

    fn separate_full_blocks(&mut self, id: LoopId, are_rows: bool) {
        simplify(self.nest.frame);
        let is_due = |it: &For| {
            it.block_size().is_some()
                && LoopFlag::IN_BLOCK.is_on(it.op)
                && !LoopFlag::PARTIAL_BLOCK.is_on(it.op)
        };
        while let Some(block) = self.nest.named(id).into_iter().filter_map(For::of).find(is_due) {
            let shorter = (are_rows && !self.nest.is_kernel).then(|| short_heights(block));
            _ = separate(self.nest, block, &shorter.unwrap_or_default());
        }
    }

    fn apply_clause(&mut self, op: Op<'c>, clauses: &[RequestedClause<'c>], index: usize) {
        // All clauses about vectorization form one request.
        let (hint, is_vector) = (clauses[index].hint, vectorizes(&clauses[index]));
        let is_with = |other: &usize| {
            let is_related =
                vectorizes(&clauses[*other]) || clauses[*other].hint == Hint::Interleave(1);
            *other == index || is_vector && is_related
        };
        let (together, handled) =
            (Vec::from_iter((0..clauses.len()).filter(is_with)), Handled::of(op));
        together.iter().fold(handled, |handled, index| handled.with(*index)).set(op);
        let together = Vec::from_iter(together.into_iter().map(|index| &clauses[index]));
        if hint == Hint::Fuse {
            let outcome = self.run_step(op, apply_fuse);
            outcome.inspect(|(status, detail)| together[0].record(self.report, *status, detail));
            return;
        }
        let llvm_may_try = is_vector
            && !self.nest.is_kernel
            && For::of(op).is_some_and(|it| it.as_loop().is_innermost())
            && !LoopFlag::IN_BLOCK.is_on(op)
            && !clauses[index..].iter().any(RequestedClause::restructures);
        let (block, next, mut is_done) = (op.block(), op.next(), false);
        For::of(op).filter(|_| is_vector).into_iter().for_each(temporaries::lay_out_along);
        let outcome = self.attempt(op, |nest, the_loop| {
            let verdict = match hint {
                Hint::Distribute => distribute(nest, the_loop)
                    .map(|n| (Applied, format!("distributed into {n} loops"))),
                Hint::Skew(factor) if factor > MAX_COPIES => {
                    Err(format!("a loop is skewed by at most {MAX_COPIES}"))
                }
                Hint::Skew(factor) => {
                    skew(the_loop, factor.into()).map(|()| (Applied, format!("skewed by {factor}")))
                }
                Hint::Jam(factor) => {
                    with_count(the_loop, factor, "jammed", |n| jam(nest, the_loop, n))
                }
                Hint::Unroll(Factor::Full) => unroll(nest, the_loop, None)
                    .map(|n| (Applied, format!("unrolled fully, to {n} copies"))),
                Hint::Unroll(factor) => {
                    with_count(the_loop, factor, "unrolled", |n| unroll(nest, the_loop, Some(n)))
                }
                Hint::Pipeline { .. } => Err("a loop can be pipelined only last".to_owned()),
                _ => apply_vectorize(nest, the_loop, &together),
            };
            is_done = verdict.is_ok();
            verdict
        });
        self.has_copies |= is_done && !matches!(hint, Hint::Distribute | Hint::Skew(_));
        if !is_done && llvm_may_try {
            // LLVM knows a few things that we do not, such as how to test a distance at run time.
            let ahead = block.ops().into_iter().take_while(|op| Some(*op) != next);
            ahead.filter(|op| op.is(scf::ForOp)).last().inspect(|restored| handled.set(*restored));
        } else if let Some((status, detail)) = outcome {
            together.iter().for_each(|clause| clause.record(self.report, status, &detail));
        }
    }
}

/// The heights that a last register block may have. Each is worth code of its own, since a loop over its rows
/// would keep the sums in memory, and take as long as two full blocks.
fn short_heights(rows: For<'_>) -> Vec<i64> {
    let holds_sums = rows.parent().and_then(For::of).is_some_and(|steps| {
        let mut stores = AccessPattern::all_in(rows.op).into_iter().filter(|it| it.access.writes);
        stores.any(|it| it.stride(steps.iv()) == Stride::Invariant)
    });
    let Some(height) = rows.block_size().filter(|it| holds_sums && *it <= MAX_HEIGHT) else {
        return Vec::new();
    };
    // The block has `min(height, trips - height * number)` rows.
    let limits = rows.upper_bound().definition().into_iter().flat_map(Op::operands);
    let has_constant_trips =
        |it: &AffineExpr| matches!(it.terms[..], [(_, factor)] if factor == -height);
    let known = limits.map(AffineExpr::of).find(has_constant_trips).map(|it| it.constant % height);
    (1..height).filter(|it| known.is_none_or(|known| known == *it)).collect()
}

fn apply_fuse<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> Verdict<(Status, String)> {
    let first = predecessor(the_loop.op).map_or(String::new(), |(op, _)| line_of(op.location()));
    let delay = match fuse(nest, the_loop)? {
        0 => String::new(),
        delay => format!(", and delayed by {delay}"),
    };
    Ok((Applied, format!("fused with the loop{first}{delay}")))
}

fn with_count<T>(
    the_loop: For<'_>,
    factor: Factor,
    done: &str,
    step: impl FnOnce(i64) -> Verdict<T>,
) -> Verdict<(Status, String)> {
    let asked = if let Factor::Count(count) = factor { count.into() } else { DEFAULT_COUNT };
    let count = the_loop.constant_trips().map_or(asked, |trips| asked.min(trips.max(1)));
    if count > MAX_COPIES.into() {
        return Err(format!("a body is copied at most {MAX_COPIES} times"));
    }
    step(count)?;
    Ok(match count == asked || factor == Factor::Any {
        true => (Applied, format!("{done} by {count}")),
        false => (Adjusted, format!("{done} by {count}, which is all its trips")),
    })
}

fn apply_vectorize<'c>(
    nest: &mut Nest<'c>,
    the_loop: For<'c>,
    clauses: &[&RequestedClause<'c>],
) -> Verdict<(Status, String)> {
    let lanes = |clause: &&RequestedClause| match clause.hint {
        Hint::Vectorize(lanes) => Some((lanes, clause.is_implied())),
        Hint::Simd => Some((Lanes::default(), clause.is_implied())),
        _ => None,
    };
    let interleave = clauses.iter().rev().find_map(|clause| match clause.hint {
        Hint::Interleave(count) if !clause.is_implied() => Some(count),
        _ => None,
    });
    // What the user has written overrides what OpenACC implies.
    let asked = clauses.iter().filter_map(lanes).max_by_key(|(_, is_implied)| !is_implied);
    if asked.is_none() && nest.vectors.is_some() {
        let why =
            "only LLVM interleaves without vectorizing, and only as its last step; 'jam' may serve";
        return Err(why.to_owned());
    }
    let (lanes, is_implied) = asked.unwrap_or_default();
    let (width, parts) = vectorize(nest, the_loop, Request { lanes, interleave, is_implied })?;
    let is = |asked: Option<u32>, got| asked.is_none_or(|asked| i64::from(asked) == got);
    let is_as_asked =
        is_implied || is(lanes.width, width) && is(interleave, parts) && !lanes.scalable;
    let detail = format!("vectorized with {width} lanes, interleaved by {parts}");
    Ok((if is_as_asked { Applied } else { Adjusted }, detail))
}
