//! Tries one schedule on a nest, by the steps that a user could write, and undoes it if one is refused.

use std::collections::HashMap;

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::blocking::{Model, Part, Schedule, VECTORIZE};
use super::micro_kernel::MIN_PACKING_ROWS;
use super::names::{Names, placeholder};
use super::planner::spine;
use super::requests::{RequestedClause, Source};
use super::scheduler::{Scheduler, reorder};
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::{For, chains};
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::inline::{inline_region, wrap_in_region};
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::report::IMPLICIT_LANES;
use crate::transforms::pack::{is_used, pack};
use crate::transforms::split::split;
use crate::transforms::utils::bounds::max_trips;
use crate::transforms::utils::nest::Checkpoint;
use crate::transforms::utils::normalize::version;
use crate::transforms::utils::simplify::simplify;

/// Those of the loop `id` within `scope`, apart from remainders.
pub fn copies_in(scope: Op<'_>, id: LoopId) -> Vec<For<'_>> {
    let is_copy = |it: &For| LoopId::of(it.op) == Some(id) && !LoopFlag::REMAINDER.is_on(it.op);
    For::all_in(scope).into_iter().filter(is_copy).collect()
}

/// Whether loops within `root` have so many trips, as far as that is open and can be told ahead of it.
fn emit_trips_test<'c>(root: For<'c>, least_trips: &[(For<'c>, i64)]) -> Option<Value<'c>> {
    let b = Builder::before(root.op);
    let varying = least_trips.iter().filter(|(it, _)| it.constant_trips().is_none());
    let tests = varying.filter_map(|(it, least)| {
        Some(b.compare(max_trips(*it, root.op)?, CmpI::Sge, b.index(*least)))
    });
    b.all(Vec::from_iter(tests))
}

pub struct Outcome {
    pub hints: Vec<String>,
    /// Whether small sizes run the nest as it was.
    pub has_plain_version: bool,
}

pub struct Trial<'a, 'b, 'c> {
    pub scheduler: &'a mut Scheduler<'b, 'c>,
    pub source: Source<'c>,
    pub names: Names<'c>,
}

/// What is needed to undo a schedule, or to keep it.
pub struct Start<'c> {
    point: Checkpoint<'c>,
    /// How many clauses each loop had.
    clauses: Vec<(LoopId, usize)>,
    has_plain_version: bool,
}

impl<'c> Start<'c> {
    /// An `scf.execute_region` around what the steps change.
    pub fn frame(&self) -> Op<'c> {
        self.point.frame
    }
}

impl<'c> Trial<'_, '_, 'c> {
    /// `least_trips` are those that some loops need for the schedule to pay.
    pub fn start(&mut self, root: For<'c>, least_trips: &[(For<'c>, i64)]) -> Start<'c> {
        self.start_where(root, emit_trips_test(root, least_trips))
    }

    /// The schedule will run only where the nest `is_large`.
    pub fn start_where(&mut self, root: For<'c>, is_large: Option<Value<'c>>) -> Start<'c> {
        let (ids, requests) = (root.visit().filter_map(LoopId::of), &self.scheduler.requests);
        let clauses = ids.map(|id| (id, requests[id].clauses.len())).collect();
        let point = self.scheduler.nest.checkpoint(root.op, is_large);
        Start { point, clauses, has_plain_version: is_large.is_some() }
    }

    /// Keeps a schedule if it has come to `hints`, and else undoes it.
    pub fn finish(&mut self, start: Start<'c>, hints: Option<Vec<String>>) -> Option<Outcome> {
        match hints {
            Some(hints) => Some(self.keep(start, hints)),
            None => {
                self.undo(start);
                None
            }
        }
    }

    pub fn keep(&mut self, start: Start<'c>, hints: Vec<String>) -> Outcome {
        start.point.commit();
        Outcome { hints, has_plain_version: start.has_plain_version }
    }

    pub fn undo(&mut self, start: Start<'c>) {
        self.scheduler.nest.roll_back(start.point);
        for (id, count) in start.clauses {
            self.scheduler.requests[id].clauses.truncate(count);
        }
    }

    /// Tries the blocked schedule of that `rank`, if there is one. The inner `None` says that it failed.
    /// `thin` is the depth of a loop that is known to be very short.
    pub fn block(
        &mut self,
        root: For<'c>,
        rank: usize,
        thin: Option<usize>,
    ) -> Option<Option<Outcome>> {
        let nest = &self.scheduler.nest;
        let (loops, patterns) = (spine(root, nest.costs)?, AccessPattern::all_in(root.op));
        let accesses = || patterns.iter().map(|pattern| &pattern.access);
        let invariant = accesses().filter(|it| is_invariant(it.memory, nest.frame));
        invariant.for_each(|it| hoist(it.memory, nest.frame));
        let arrays: HashMap<_, _> = accesses()
            .filter(|access| !access.memory.is_within(nest.frame))
            .map(|access| (access.memory, placeholder("array", access.op.location())))
            .collect();
        let model =
            Model { loops: &loops, patterns, registers: nest.vectors, costs: nest.costs, thin };
        let schedule = model.schedules().into_iter().nth(rank)?;

        let ids = Vec::from_iter(loops.iter().filter_map(|it| LoopId::of(it.op)));
        let test = |least: &[(usize, i64)]| {
            emit_trips_test(root, &Vec::from_iter(least.iter().map(|(at, it)| (loops[*at], *it))))
        };
        let tests = schedule.least_trips.iter().map(|it| test(it)).collect::<Option<Vec<_>>>();
        let either = |one, other| Builder::before(root.op).binary(arith::OrIOp, one, other);
        let is_large = tests.and_then(|all| all.into_iter().reduce(either));
        let open_rows = schedule.packing_rows.filter(|it| loops[*it].block_size().is_none());
        let is_tall = open_rows.and_then(|rows| test(&[(rows, MIN_PACKING_ROWS)]));

        let mut start = self.start_where(root, is_large);
        let for_few_rows = is_tall.map(|it| For(version(root.op, it).cast()));
        for_few_rows.inspect(|it| self.rename(*it));
        start.has_plain_version |= for_few_rows.is_some();
        let frame = wrap_in_region(root.op);
        let hints = self.apply(frame, &schedule, &ids, &arrays).filter(|it| !it.is_empty());
        inline_region(frame);
        if let Some(copy) = for_few_rows.filter(|_| hints.is_some()) {
            self.block(copy, 0, open_rows);
        }
        Some(self.finish(start, hints))
    }

    /// Gives each loop of a copy an id of its own.
    pub fn rename(&mut self, copy: For<'c>) {
        for the_loop in For::all_in(copy.op) {
            let Some(old) = LoopId::of(the_loop.op) else { continue };
            let new = self.scheduler.requests.fresh_id();
            self.scheduler.inherit(old, Handled::of(the_loop.op), [new; 2]);
            self.names.share(old, new);
            new.set(the_loop.op);
            Handled::default().set(the_loop.op);
        }
    }

    /// Returns the hints that have had an effect, unless the splits and the order are refused.
    fn apply(
        &mut self,
        frame: Op<'c>,
        schedule: &Schedule<'c>,
        loops: &[LoopId],
        arrays: &HashMap<Value<'c>, String>,
    ) -> Option<Vec<String>> {
        let mut ids: HashMap<_, _> = (0..).map(Part::whole).zip(loops.iter().copied()).collect();
        let mut splits = Vec::new();
        for (part, size) in &schedule.splits {
            let id = |half| *ids.entry(half).or_insert_with(|| self.scheduler.requests.fresh_id());
            let parts = part.halves().map(id);
            splits.push((ids[part], *size, parts));
        }
        let order = Vec::from_iter(schedule.order.iter().map(|part| ids[part]));
        let is_reordered = self.reorder(frame, &splits, &order)?;

        let spelled = ids.keys().map(|it| (it, self.names.spell(loops[it.depth], &it.path)));
        let (names, mut hints) = (HashMap::<_, _>::from_iter(spelled), Vec::new());
        for (part, size) in &schedule.splits {
            let [outer, inner] = part.halves().map(|half| &names[&half]);
            hints.push(format!("{outer}, {inner} = hint.split {} by {size}", names[part]));
        }
        let order = Vec::from_iter(schedule.order.iter().map(|part| &names[part][..])).join(", ");
        hints.extend(is_reordered.then(|| format!("hint.order {order}")));
        for (memref, at) in &schedule.packs {
            if let Some(array) = arrays.get(memref)
                && self.pack(frame, *memref, ids[at])
            {
                hints.push(format!("hint.pack {array} at {} : {}", names[at], memref.ty()));
            }
        }
        for (part, hint) in &schedule.clauses {
            let clauses = self.request(ids[part], &[*hint]);
            hints.extend(clauses.map(|it| format!("hint.loop {} [{it}]", names[part])));
        }
        Some(hints)
    }

    /// Splits each loop of `splits` by its size into its two parts, and then reorders. Returns whether the
    /// order changed, unless that is refused.
    pub fn reorder(
        &mut self,
        frame: Op<'c>,
        splits: &[(LoopId, i64, [LoopId; 2])],
        order: &[LoopId],
    ) -> Option<bool> {
        let outermost = frame.body().ops().into_iter().find_map(For::of)?;
        let is_reordered = self.scheduler.nest.attempt(outermost, |nest| {
            let scope = outermost.parent().unwrap_or(frame);
            for (whole, size, parts) in splits {
                let found =
                    For::all_in(scope).into_iter().find(|it| LoopId::of(it.op) == Some(*whole));
                let halves = split(found.ok_or("")?, *size);
                halves.into_iter().zip(parts).for_each(|(it, id)| id.set(it.op));
            }
            let Some(chain) = chains(scope, order).pop().transpose()? else { return Ok(false) };
            let is_new = !chain.iter().filter_map(|it| LoopId::of(it.op)).eq(order.iter().copied());
            reorder(nest, &chain, order).map(|()| is_new)
        });
        simplify(self.scheduler.nest.frame);
        let is_reordered = is_reordered.ok()?;
        for (whole, _, parts) in splits {
            self.scheduler.inherit(*whole, Handled::default(), *parts);
        }
        Some(is_reordered)
    }

    /// Says whether any copy of the loop `at` has packed `memref`.
    fn pack(&mut self, frame: Op<'c>, memref: Value<'c>, at: LoopId) -> bool {
        let (mut loops, nest) = (For::all_in(frame), &mut self.scheduler.nest);
        loops.retain(|it| LoopId::of(it.op) == Some(at) && is_used(memref, it.op));
        loops.retain(|it| nest.attempt(*it, |nest| pack(nest, *it, memref)).is_ok());
        !loops.is_empty()
    }

    /// Gives a loop some clauses, and returns them as text unless they are refused.
    pub fn request(&mut self, id: LoopId, hints: &[Hint]) -> Option<String> {
        let (scheduler, source) = (&mut *self.scheduler, self.source);
        let (index, refusals) = (scheduler.requests[id].clauses.len(), scheduler.refusals);
        for &hint in hints {
            let source = Source { id: None, implied_by: None, ..source };
            scheduler.requests[id].clauses.push(RequestedClause {
                source,
                clause: hint.to_clause(),
                hint,
            });
        }
        scheduler.apply_clauses(id, None);
        // A clause that is left to LLVM is reported from its remarks.
        let is_left = |op: &Op| !LoopFlag::REMAINDER.is_on(*op) && !Handled::of(*op).has(index);
        if hints[0] == VECTORIZE && scheduler.nest.named(id).iter().any(is_left) {
            let subject = source.implied_by.map_or("vectorize", |_| IMPLICIT_LANES);
            scheduler.requests[id].clauses[index].source =
                Source { implied_by: Some(subject), ..source };
        }
        let clauses = Vec::from_iter(hints.iter().map(|hint| hint.to_clause().to_string()));
        (scheduler.refusals == refusals).then(|| clauses.join(", "))
    }
}
