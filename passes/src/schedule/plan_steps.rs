//! Takes the steps that the [planner](super::planner) has chosen, with those that enable them.

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::blocking::{VECTORIZE, jam_by};
use super::planner::{Step, children};
use super::tiny::{MIN_TRIPS, min_trips};
use super::trial::{Outcome, Trial, copies_in};
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::prove_independent;
use crate::analysis::for_loop::{For, chains};
use crate::analysis::recurrence;
use crate::rewrite::inline::{inline_region, wrap_in_region};
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::transforms::distribute::distribute;
use crate::transforms::skew::skew;
use crate::transforms::vectorize::check_lanes;
use crate::transforms::{jam, pivot};

/// The most iterations by which a jammed copy trails the one before.
const MAX_LAG: i64 = 3;

impl<'c> Trial<'_, '_, 'c> {
    /// Takes the planner's `steps`, or else returns the one that is refused.
    pub fn follow(&mut self, root: For<'c>, steps: &[Step]) -> Result<Outcome, Step> {
        let is_bold = steps.iter().any(|step| !matches!(step, Step::Vectorize(_, None)));
        let least_trips = steps.iter().filter(|_| is_bold).filter_map(|step| match step {
            Step::Jam(id, _) | Step::Vectorize(id, _) => {
                Some((copies_in(root.op, *id).pop()?, MIN_TRIPS))
            }
            _ => None,
        });
        let (start, mut hints) = (self.start(root, &Vec::from_iter(least_trips)), Vec::new());
        let mut steps = steps.to_vec();
        // A loop that has lanes can no longer be jammed, and no loop moves after either.
        steps.sort_by_key(|step| match step {
            Step::Distribute(_) | Step::Order(_) => 0,
            Step::Jam(..) => 1,
            Step::Vectorize(..) => 2,
        });
        for step in steps {
            let is_founded = !is_bold || self.secure_lanes(start.frame(), &step);
            let Some(hint) = is_founded.then(|| self.take(start.frame(), &step)).flatten() else {
                self.undo(start);
                return Err(step);
            };
            hints.push(hint);
        }
        Ok(self.keep(start, hints))
    }

    /// The other steps count on the lanes of an innermost loop, which LLVM may deny only later. It would
    /// for one that goes down a column, so that is ours to vectorize.
    fn secure_lanes(&self, frame: Op<'c>, step: &Step) -> bool {
        let Step::Vectorize(id, None) = step else { return true };
        copies_in(frame, *id).into_iter().all(|the_loop| {
            let patterns = AccessPattern::all_in(the_loop.op);
            if patterns.iter().any(|it| it.stride(the_loop.iv()) == Stride::Strided) {
                LoopFlag::FULL_WIDTH.set(the_loop.op);
            }
            check_lanes(&self.scheduler.nest.dependences, the_loop, 2).is_ok()
        })
    }

    /// Distributes `root`, and returns the loops that it has become, each with an id of its own.
    pub fn distribute(&mut self, root: For<'c>) -> Option<Vec<LoopId>> {
        let (id, frame) = (LoopId::of(root.op)?, wrap_in_region(root.op));
        let is_done = self.scheduler.nest.attempt(root, |nest| distribute(nest, root)).is_ok();
        let pieces =
            Vec::from_iter(frame.body().ops().into_iter().filter(|op| LoopId::of(*op) == Some(id)));
        inline_region(frame);
        let rename = |piece| {
            let own = self.scheduler.requests.fresh_id();
            own.set(piece);
            Handled::default().set(piece);
            self.names.share(id, own);
            own
        };
        is_done.then(|| pieces.into_iter().map(rename).collect())
    }

    /// Returns the step as a hint, unless it is refused.
    fn take(&mut self, frame: Op<'c>, step: &Step) -> Option<String> {
        let names =
            Vec::from_iter(step.loops().iter().map(|id| self.names.spell(*id, ""))).join(", ");
        let clauses = match step {
            Step::Order(order) => {
                self.reorder(frame, &[], order)?;
                // The statements that were between the loops now have loops of their own.
                let chain = chains(frame, order).pop()?.ok()?;
                let is_split_off = |it: &For<'c>| {
                    !chain.contains(it) && LoopId::of(it.op).is_some_and(|id| order.contains(&id))
                };
                For::all_in(frame)
                    .into_iter()
                    .filter(is_split_off)
                    .for_each(|it| LoopId::remove(it.op));
                return Some(format!("hint.order {names}"));
            }
            Step::Distribute(_) => None,
            Step::Jam(id, count) => {
                let skewed = self.skew_for_jam(frame, *id, *count).unwrap_or_default();
                let clauses = self.request(*id, &[jam_by(*count)])?;
                return Some(format!("{skewed}hint.loop {names} [{clauses}]"));
            }
            Step::Vectorize(id, None) => {
                let ours = copies_in(frame, *id).into_iter().filter(|it| seeks_extremum(*it));
                ours.for_each(|it| LoopFlag::FULL_WIDTH.set(it.op));
                self.request(*id, &[VECTORIZE])
            }
            Step::Vectorize(id, Some(count)) => {
                self.request(*id, &[VECTORIZE, Hint::Interleave(*count as u32)])
            }
        };
        Some(format!("hint.loop {names} [{}]", clauses?))
    }

    /// Makes a wavefront of the rows that a jam takes, if each needs the one before and has a recurrence.
    /// A row then trails by one iteration more than it must, so that no copy waits for another.
    fn skew_for_jam(&mut self, frame: Op<'c>, id: LoopId, count: i64) -> Option<String> {
        let (outer, dependences) = (copies_in(frame, id).pop()?, &self.scheduler.nest.dependences);
        let [inner] = children(outer.op)[..] else { return None };
        let is_wavefront = inner.as_loop().is_innermost()
            && inner.bounds().into_iter().all(|it| is_invariant(it, outer.op))
            && [outer, inner].iter().all(|it| prove_independent(it.as_loop()).is_err());
        let inner = LoopId::of(inner.op).filter(|_| is_wavefront)?;
        let lag = (1..=MAX_LAG).find(|_| {
            let is_legal = jam::plan(dependences, outer, count).is_ok();
            copies_in(frame, inner).into_iter().for_each(|it| _ = skew(it, 1));
            is_legal
        });
        let (name, lag) = (self.names.spell(inner, ""), lag.unwrap_or(MAX_LAG));
        Some(format!("hint.loop {name} [skew({lag})]\n"))
    }

    /// Splits an innermost loop around its pivot, if that alone keeps it from being vectorized.
    pub fn split_at_pivot(&mut self, root: For<'c>) -> Option<Outcome> {
        let (id, nest) = (LoopId::of(root.op)?, &self.scheduler.nest);
        let is_due = nest.vectors.is_some() && root.as_loop().is_innermost();
        let pivot = is_due.then(|| pivot::find(root)).flatten()?;
        check_lanes(&nest.dependences, root, 2).err()?;
        let (start, step) =
            (self.start(root, &[(root, min_trips(root.op))]), Step::Vectorize(id, None));
        pivot::split_around(root, &pivot);
        copies_in(start.frame(), id).into_iter().for_each(|it| LoopFlag::FULL_WIDTH.set(it.op));
        let hint = self.secure_lanes(start.frame(), &step).then(|| self.take(start.frame(), &step));
        self.finish(start, hint.flatten().map(|it| vec![it]))
    }
}

/// LLVM leaves up to four vectors of such a reduction to a scalar loop, which takes longer than the rest. If
/// the loop stores too, it leaves all of it.
fn seeks_extremum(the_loop: For<'_>) -> bool {
    let steps = recurrence::reductions(the_loop.as_loop());
    steps.iter().any(|op| matches!(op.opcode(), arith::MaxNumFOp | arith::MinNumFOp))
}
