//! `auto`: applies the best of the cost model's schedules that is legal, and prints it as hints.

use std::collections::HashMap;

use pragmata_dialects::clause::Clause;
use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::cost_model::{Model, Part, Schedule};
use super::requests::{RequestedClause, Source};
use super::scheduler::{Scheduler, UNLESS_ALIASED, reorder};
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::{For, chains};
use crate::rewrite::hoist::hoist;
use crate::rewrite::inline::{inline_region, wrap_in_region};
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::marks::DIMENSION;
use crate::support::report::Status;
use crate::transforms::pack::{is_used, pack};
use crate::transforms::split::split;
use crate::transforms::utils::simplify::simplify;

/// A name for the value at `location`. The driver, which has the source, substitutes the real one.
fn placeholder(kind: &str, location: Location<'_>) -> String {
    let (_, line, column) = location.position().unwrap_or_default();
    let dimension = location.marks(DIMENSION).first().and_then(|mark| mark.as_integer());
    format!("%{kind}_{line}_{column}{}", dimension.map_or(String::new(), |rank| format!("_{rank}")))
}

/// `outermost`, and then each time the inner loop that goes deepest.
fn deepest_chain(outermost: For<'_>) -> Vec<For<'_>> {
    let inner = outermost.body().ops().into_iter().filter_map(For::of).map(deepest_chain);
    [vec![outermost], inner.max_by_key(Vec::len).unwrap_or_default()].concat()
}

impl<'c> Scheduler<'_, 'c> {
    pub fn apply_auto(&mut self, id: LoopId) {
        let mut clauses = self.requests[id].clauses.iter().cloned().enumerate();
        let Some((index, auto)) = clauses.find(|(_, it)| it.hint == Hint::Auto) else { return };
        let due = self.nest.named(id).into_iter().filter(|op| !Handled::of(*op).has(index));
        for the_loop in due.filter_map(For::of) {
            Handled::of(the_loop.op).with(index).set(the_loop.op);
            let is_reported = !LoopFlag::REMAINDER.is_on(the_loop.op);
            let (status, detail) = match self.has_own_schedule(the_loop) {
                true => (Status::Refused, "its nest has a schedule of its own".to_owned()),
                false => (Status::Applied, self.choose(the_loop, auto.source)),
            };
            is_reported.then(|| auto.record(self.report, status, &detail));
        }
    }

    fn has_own_schedule(&self, the_loop: For<'c>) -> bool {
        the_loop.visit().any(|op| {
            let schedules = |clause: &RequestedClause| {
                clause.stage().is_some() && !clause.is_implied()
                    || clause.hint == Hint::Auto && op != the_loop.op
            };
            LoopId::of(op).is_some_and(|id| self.requests.restructured.contains(&id))
                || self.requests.clauses_of(op).iter().any(schedules)
        })
    }

    /// Returns the schedule as text.
    fn choose(&mut self, the_loop: For<'c>, source: Source<'c>) -> String {
        let written = deepest_chain(the_loop);
        let names = written.iter().map(|it| (placeholder("loop", it.location()), it.iv().ty()));
        let names = Vec::from_iter(names);
        let spell = |Part { depth, path }: &Part| match &names[*depth] {
            (name, ty) if path.is_empty() && !ty.is_index() => format!("{name} : {ty}"),
            (name, _) if path.is_empty() => name.clone(),
            (name, _) => format!("{name}.{path}"),
        };
        let loops = Vec::from_iter(written.into_iter().map(For::normalize));
        let ids = loops.iter().map(|each| self.requests.id_for(each.op));
        let ids: HashMap<_, _> = (0..).map(Part::whole).zip(ids).collect();
        let (patterns, outside) = (AccessPattern::all_in(loops[0].op), self.nest.frame);
        let accesses = || patterns.iter().map(|pattern| &pattern.access);
        let invariant = accesses().filter(|it| is_invariant(it.memory, outside));
        invariant.for_each(|it| hoist(it.memory, outside));
        let arrays: HashMap<_, _> = accesses()
            .filter(|access| !access.memory.is_within(outside))
            .map(|access| (access.memory, placeholder("array", access.op.location())))
            .collect();
        let model =
            Model { loops: &loops, patterns, registers: self.nest.vectors, costs: self.nest.costs };
        let (schedules, frame, uses) =
            (model.schedules(), wrap_in_region(loops[0].op), self.nest.check_uses);

        let mut lines = Vec::new();
        for schedule in schedules {
            let mut ids = ids.clone();
            let Some(is_reordered) = self.restructure(frame, &schedule, &mut ids) else { continue };
            for (part, size) in &schedule.splits {
                let [outer, inner] = part.halves().each_ref().map(spell);
                lines.push(format!("{outer}, {inner} = hint.split {} by {size}", spell(part)));
            }
            let order = Vec::from_iter(schedule.order.iter().map(spell)).join(", ");
            lines.extend(is_reordered.then(|| format!("hint.order {order}")));
            for (memref, at) in &schedule.packs {
                if let Some(array) = arrays.get(memref)
                    && self.try_pack(frame, *memref, ids[at])
                {
                    lines.push(format!("hint.pack {array} at {} : {}", spell(at), memref.ty()));
                }
            }
            for (part, hint) in &schedule.clauses {
                let applied = self.try_clause(ids[part], *hint, source);
                lines.extend(applied.map(|clause| format!("hint.loop {} [{clause}]", spell(part))));
            }
            break;
        }
        inline_region(frame);
        if lines.is_empty() {
            return "the nest is best as it is written".to_owned();
        }
        let proviso = if self.nest.check_uses > uses { UNLESS_ALIASED } else { "" };
        let lines = lines.join("\n");
        format!("scheduled as if its innermost body began with these hints{proviso}:\n{lines}")
    }

    /// Applies the splits and the order of `schedule`, or none. Returns whether the order changed.
    fn restructure(
        &mut self,
        frame: Op<'c>,
        schedule: &Schedule<'c>,
        ids: &mut HashMap<Part, LoopId>,
    ) -> Option<bool> {
        let mut splits = Vec::new();
        for (part, size) in &schedule.splits {
            let id = |half| *ids.entry(half).or_insert_with(|| self.requests.fresh_id());
            let parts = part.halves().map(id);
            splits.push((ids[part], *size, parts));
        }
        let order = Vec::from_iter(schedule.order.iter().map(|part| ids[part]));
        let outermost = frame.body().ops().into_iter().find_map(For::of)?;
        let is_reordered = self.nest.attempt(outermost, |nest| {
            let scope = outermost.parent().unwrap_or(frame);
            for (whole, size, parts) in &splits {
                let found =
                    For::all_in(scope).into_iter().find(|it| LoopId::of(it.op) == Some(*whole));
                let halves = split(found.ok_or("")?, *size);
                halves.into_iter().zip(parts).for_each(|(it, id)| id.set(it.op));
            }
            let Some(chain) = chains(scope, &order).pop().transpose()? else { return Ok(false) };
            let is_new = !chain.iter().filter_map(|it| LoopId::of(it.op)).eq(order.iter().copied());
            reorder(nest, &chain, &order).map(|()| is_new)
        });
        simplify(self.nest.frame);
        let is_reordered = is_reordered.ok()?;
        for (whole, _, parts) in splits {
            self.inherit(whole, Handled::default(), parts);
        }
        Some(is_reordered)
    }

    /// Says whether any copy of the loop `at` has packed `memref`.
    fn try_pack(&mut self, frame: Op<'c>, memref: Value<'c>, at: LoopId) -> bool {
        let mut loops = For::all_in(frame);
        loops.retain(|it| LoopId::of(it.op) == Some(at) && is_used(memref, it.op));
        loops.retain(|it| self.nest.attempt(*it, |nest| pack(nest, *it, memref)).is_ok());
        !loops.is_empty()
    }

    /// Returns the clause, unless it was refused.
    fn try_clause(&mut self, id: LoopId, hint: Hint, source: Source<'c>) -> Option<Clause<'c>> {
        let (clause, index, refusals) =
            (hint.to_clause(), self.requests[id].clauses.len(), self.refusals);
        let requested =
            RequestedClause { source: Source { id: None, ..source }, clause: clause.clone(), hint };
        self.requests[id].clauses.push(requested);
        self.apply_clauses(id, None);
        // A clause that is left to LLVM is reported from its remarks.
        let is_left = |op: &Op| !LoopFlag::REMAINDER.is_on(*op) && !Handled::of(*op).has(index);
        if matches!(hint, Hint::Vectorize(_)) && self.nest.named(id).iter().any(is_left) {
            self.requests[id].clauses[index].source =
                Source { implied_by: Some("vectorize"), ..source };
        }
        (self.refusals == refusals).then_some(clause)
    }
}
