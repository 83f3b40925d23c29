//! Time tiling: a wavefront passes once over the rows of a stencil, for a block of time steps.
//!
//! ```text
//! for t                           for t.o
//!   for i { b[i] = f(a) }    =>     for w
//!   for i { a[i] = f(b) }             for t.i { i = w - 2 * t.i;  b[i] = f(a);  a[i - 1] = f(b) }
//! ```
//!
//! That is a fusion, a split, a skew and an interchange. The rows stay whole, and keep their lanes.

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::planner::children;
use super::trial::{Outcome, Trial, copies_in};
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::inline::{inline_region, wrap_all_in_region};
use crate::support::loop_attrs::LoopId;
use crate::transforms::skew::skew;
use crate::transforms::utils::bounds::max_trips;
use crate::transforms::vectorize::check_lanes;

/// The time steps of a block. With rows of a thousand elements, its wavefront fits an L2 cache.
const STEPS: i64 = 12;

/// The most rows by which one time step may trail the one before.
const MAX_SKEW: u32 = 8;

impl<'c> Trial<'_, '_, 'c> {
    /// Tiles `steps` if it repeats sweeps over arrays that no near cache holds.
    pub fn tile_time(&mut self, steps: For<'c>) -> Option<Outcome> {
        let is_large = self.exceeds_cache(steps)?;
        let start = self.start_where(steps, is_large);
        let hints = self.wavefront(start.frame(), steps);
        self.finish(start, hints)
    }

    /// The test for that, unless it is known to hold. `None` if it does not, or if `steps` is no time loop.
    fn exceeds_cache(&self, steps: For<'c>) -> Option<Option<Value<'c>>> {
        let (nest, patterns) = (&self.scheduler.nest, AccessPattern::all_in(steps.op));
        let loops = For::all_in(steps.op);
        let depth = |it: &&For<'c>| it.ancestors().count();
        let deepest = loops.iter().max_by_key(depth)?;
        let around = deepest.ancestors().take_while(|op| *op != steps.op).filter_map(For::of);
        let grid = Vec::from_iter(around.chain([*deepest]));
        let sweeps =
            |it: &&AccessPattern<'c>| grid.iter().all(|at| it.stride(at.iv()) != Stride::Invariant);
        let is_swept = |it: &AccessPattern<'c>| {
            let stands_still = it.stride(steps.iv()) == Stride::Invariant;
            stands_still || !it.access.writes && it.subscripts.len() == 1
        };
        let mut innermost = loops.iter().filter(|it| it.as_loop().is_innermost());
        (grid.len() > 1
            && !nest.is_kernel
            && steps.results().is_empty()
            && steps.constant_trips().is_none_or(|trips| trips > 2)
            && patterns.iter().all(is_swept)
            && patterns.iter().filter(sweeps).any(|it| it.access.writes)
            && innermost.all(|it| check_lanes(&nest.dependences, *it, 2).is_ok()))
        .then_some(())?;

        let mut arrays = Vec::<&AccessPattern>::new();
        for pattern in patterns.iter().filter(sweeps) {
            if !arrays.iter().any(|it| it.access.has_base_of(&pattern.access)) {
                arrays.push(pattern);
            }
        }
        let points =
            2 * nest.costs.l2_cache / arrays.iter().map(|it| it.element_bytes()).sum::<i64>();
        let b = Builder::before(steps.op);
        let extents = grid.iter().map(|it| max_trips(*it, steps.op)).collect::<Option<Vec<_>>>()?;
        let size = b.product(&extents);
        match size.constant() {
            Some(size) => (size >= points).then_some(None),
            None => Some(Some(b.compare(size, CmpI::Sge, b.index(points)))),
        }
    }

    fn wavefront(&mut self, frame: Op<'c>, steps: For<'c>) -> Option<Vec<String>> {
        let (time, mut hints) = (LoopId::of(steps.op)?, Vec::new());
        let sweeps = self.sweeps(steps)?;
        for id in &sweeps[1..] {
            let clause = self.request(*id, &[Hint::Fuse])?;
            hints.push(format!("hint.loop {} [{clause}]", self.names.spell(*id, "")));
        }
        let (rows, parts) = (*sweeps.last()?, [(); 2].map(|()| self.scheduler.requests.fresh_id()));
        self.reorder(frame, &[(time, STEPS, parts)], &[])?;
        let mut factors = 0..=MAX_SKEW;
        let factor = factors.find(|factor| {
            let is_skewed =
                *factor == 0 || copies_in(frame, rows).pop().is_some_and(|it| skew(it, 1).is_ok());
            is_skewed && self.reorder(frame, &[], &[rows, parts[1]]) == Some(true)
        })?;

        let ([whole, outer, inner], rows) =
            (["", "o", "i"].map(|path| self.names.spell(time, path)), self.names.spell(rows, ""));
        hints.push(format!("{outer}, {inner} = hint.split {whole} by {STEPS}"));
        hints.extend((factor > 0).then(|| format!("hint.loop {rows} [skew({factor})]")));
        hints.push(format!("hint.order {rows}, {inner}"));
        Some(hints)
    }

    /// The loops over rows in the body of `steps`. A statement or a single row that comes before them, such
    /// as a boundary condition, gets a loop of one trip, and so joins the first row.
    fn sweeps(&mut self, steps: For<'c>) -> Option<Vec<LoopId>> {
        let is_sweep = |op: &Op<'c>| op.is(scf::ForOp) && !children(*op).is_empty();
        let statements = steps.body().statements();
        let (edge, rest) = statements.split_at(statements.iter().position(is_sweep)?);
        let mut ids = Vec::new();
        if let Some(last) = edge.iter().rposition(|op| !op.is_effect_free()) {
            let edge = wrap_all_in_region(&edge[..=last]);
            let b = Builder::before(edge);
            edge.results().is_empty().then_some(())?;
            let mut once = LoopNestBuilder::new(b, &[]);
            let row = once.open_range(b.index(0), b.index(1));
            once.inside.move_here(edge);
            inline_region(edge);
            once.close(&[]);
            ids.push(self.scheduler.requests.id_for(row.block().owner()));
        }
        for op in rest.iter().filter(|op| !op.is_effect_free()) {
            ids.push(LoopId::of(*op).filter(|_| is_sweep(op))?);
        }
        Some(ids)
    }
}
