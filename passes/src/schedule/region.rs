//! Takes a region apart into the nests that get schedules of their own.
//!
//! A stencil is [tiled in time](super::time_tiling), and a contraction or a transposition is
//! [blocked](super::blocking) for the caches, as is most of a [triangle](super::triangles). Anything else
//! follows the [planner](super::planner), which tries again without each step that is refused. A loop that
//! gains nothing stays as it is, and each loop within it is a region in turn.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;

use super::names::Names;
use super::planner::{Planner, Step, children};
use super::requests::Source;
use super::scheduler::{Scheduler, UNLESS_ALIASED};
use super::tiny::{emit_size_test, tune_plain_version};
use super::trial::{Outcome, Trial};
use crate::analysis::for_loop::For;
use crate::analysis::loops::{PRODUCT_DEPTH, depth};
use crate::rewrite::inline::{inline_region, wrap_in_region};
use crate::support::loop_attrs::LoopId;
use crate::support::report::line_of;

/// The most plans that are tried for one loop.
const MAX_PLANS: usize = 10;

/// What has become of one loop.
enum Decision {
    /// How the report begins, and the loops within it that are scheduled in turn.
    Scheduled(&'static str, Outcome, Vec<LoopId>),
    Distributed(Vec<LoopId>),
    /// It stays, but the loops within it may change.
    Left,
}

impl Decision {
    fn as_hinted(outcome: Outcome) -> Self {
        let start = "scheduled as if its innermost body began with these hints";
        Self::Scheduled(start, outcome, Vec::new())
    }
}

struct Region<'a, 'b, 'c> {
    trial: Trial<'a, 'b, 'c>,
    /// An `scf.execute_region` around it.
    frame: Op<'c>,
    refused: HashSet<Step>,
    is_changed: bool,
    /// What the report says of each nest, and where that is.
    nests: Vec<(Location<'c>, String)>,
}

/// Returns the schedules as text.
pub fn schedule_region<'c>(
    scheduler: &mut Scheduler<'_, 'c>,
    root: For<'c>,
    source: Source<'c>,
) -> String {
    let (frame, mut names) = (wrap_in_region(root.op), Names::default());
    let id = scheduler.requests.id_for(root.op);
    let loops = For::all_in(frame);
    loops.iter().for_each(|it| names.add(scheduler.requests.id_for(it.op), *it));
    loops.into_iter().rev().for_each(|it| _ = it.normalize());
    let is_whole = For::all_in(scheduler.nest.frame).len() == For::all_in(frame).len();
    // `kernels` has made this test already.
    let is_due = is_whole && source.implied_by.is_none();
    let is_large = is_due.then(|| emit_size_test(frame, scheduler.nest.frame)).flatten();
    let trial = Trial { scheduler, source, names };
    let (refused, nests) = Default::default();
    let mut region = Region { trial, frame, refused, is_changed: false, nests };
    region.schedule(id);
    let nest = &mut region.trial.scheduler.nest;
    if let Some(is_large) = is_large.filter(|_| region.is_changed) {
        nest.conditions.push(is_large);
        tune_plain_version(nest.fallback);
    }
    inline_region(frame);
    match &region.nests[..] {
        [(_, only)] => only.clone(),
        all => {
            let located = all.iter().map(|(at, text)| format!("the loop{}: {text}", line_of(*at)));
            Vec::from_iter(located).join("\n")
        }
    }
}

impl<'c> Region<'_, '_, 'c> {
    fn find(&self, id: LoopId) -> Option<For<'c>> {
        self.frame.visit().filter_map(For::of).find(|it| LoopId::of(it.op) == Some(id))
    }

    fn schedule(&mut self, id: LoopId) {
        let Some(location) = self.find(id).map(|it| it.location()) else { return };
        let uses = self.trial.scheduler.nest.check_uses;
        let decision = self.find(id).is_some_and(is_batch).then_some(Decision::Left);
        let decision = decision.or_else(|| self.tile_time(id));
        let decision = decision.or_else(|| self.block(id).map(Decision::as_hinted));
        let decision = decision.or_else(|| self.block_triangle(id));
        let decision =
            decision.or_else(|| self.split_at_pivot(id)).unwrap_or_else(|| self.plan(id));
        self.is_changed |= !matches!(decision, Decision::Left);
        let proviso = if self.trial.scheduler.nest.check_uses > uses { UNLESS_ALIASED } else { "" };
        let (text, inner) = match decision {
            Decision::Scheduled(start, Outcome { hints, has_plain_version }, inner) => {
                let size = if has_plain_version { ", if it is large enough" } else { "" };
                (Some(format!("{start}{size}{proviso}:\n{}", hints.join("\n"))), inner)
            }
            Decision::Distributed(pieces) => {
                // Each has new statements that pass values on, so distributing it again might never end.
                self.refused.extend(pieces.iter().copied().map(Step::Distribute));
                (Some(format!("distributed into {} loops{proviso}", pieces.len())), pieces)
            }
            Decision::Left => {
                let inner = self.find(id).map_or(Vec::new(), |it| children(it.op));
                let text = inner.is_empty().then(|| "the nest is best as it is written".to_owned());
                (text, inner.into_iter().filter_map(|it| LoopId::of(it.op)).collect())
            }
        };
        self.nests.extend(text.map(|text| (location, text)));
        inner.into_iter().for_each(|id| self.schedule(id));
    }

    fn tile_time(&mut self, id: LoopId) -> Option<Decision> {
        let steps = self.find(id)?;
        let rows = children(steps.op).into_iter();
        let inner =
            rows.flat_map(|it| if children(it.op).is_empty() { vec![it] } else { children(it.op) });
        let inner = inner.filter_map(|it| LoopId::of(it.op)).collect();
        let start = "tiled in time, as if its loops had these hints";
        Some(Decision::Scheduled(start, self.trial.tile_time(steps)?, inner))
    }

    fn block_triangle(&mut self, id: LoopId) -> Option<Decision> {
        let rows = self.find(id)?;
        let (outcome, diagonal) = self.trial.block_triangle(rows)?;
        let start = "split into blocks of rows, each with these hints apart from its diagonal";
        Some(Decision::Scheduled(start, outcome, vec![diagonal]))
    }

    fn split_at_pivot(&mut self, id: LoopId) -> Option<Decision> {
        let root = self.find(id)?;
        let start =
            "split around the iteration that writes what all of them read, with these hints";
        Some(Decision::Scheduled(start, self.trial.split_at_pivot(root)?, Vec::new()))
    }

    fn block(&mut self, id: LoopId) -> Option<Outcome> {
        let attempt = |rank| {
            let root = self.find(id)?;
            self.trial.block(root, rank, None)
        };
        (0..).map_while(attempt).flatten().next()
    }

    fn plan(&mut self, id: LoopId) -> Decision {
        for _ in 0..MAX_PLANS {
            let Some(root) = self.find(id) else { break };
            let nest = &self.trial.scheduler.nest;
            let planner =
                Planner { registers: nest.vectors, costs: nest.costs, refused: &self.refused };
            let steps = planner.plan(root).steps;
            let Some(own) = steps.iter().find(|step| step.loops().contains(&id)) else { break };
            let attempt = match own {
                Step::Distribute(_) => {
                    self.trial.distribute(root).map(Decision::Distributed).ok_or(own.clone())
                }
                _ => self.trial.follow(root, &steps).map(Decision::as_hinted),
            };
            match attempt {
                Ok(decision) => return decision,
                Err(step) => _ = self.refused.insert(step.kind()),
            }
        }
        Decision::Left
    }
}

/// Whether each iteration works on a matrix of its own. The nests within it are then the ones to schedule, and
/// the models would not see that matrix from outside.
fn is_batch(the_loop: For<'_>) -> bool {
    let is_matrix = |op: &Op| {
        op.is(memref::AllocaOp) && op.result(0).ty().shape().is_some_and(|it| it.len() > 1)
    };
    depth(the_loop.op) > PRODUCT_DEPTH && the_loop.body().statements().iter().any(is_matrix)
}
