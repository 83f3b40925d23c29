//! Takes the steps of one nest in their order, and reports on each.
//!
//! First come `hint.split`, `hint.order`, `hint.pack`, `fuse`, `distribute`, `skew` and `jam`, as written.
//! The other clauses follow their loops through those, and come last.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::requests::{Change, RequestedClause, Source, Step};
use super::scheduler::{Scheduler, grant, reorder};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::{For, chains};
use crate::rewrite::hoist::hoist;
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::report::Status;
use crate::transforms::pack::{is_used, pack};
use crate::transforms::scalar_replacement::replace_scalars;
use crate::transforms::split::split;
use crate::transforms::utils::simplify::simplify;

const WAS_SPLIT: &str = "it names a loop that has been split; name its parts";
const NEVER_MADE: &str = "it names a loop that a refused hint.split would have made";

impl<'c> Scheduler<'_, 'c> {
    pub fn run(&mut self) {
        let frame = self.nest.frame;
        let mut ids = Vec::from_iter(frame.visit().filter_map(LoopId::of));
        let unreported: HashSet<_> =
            ids.iter().copied().filter(|id| !self.is_reported(*id)).collect();
        let first_fresh = self.requests.next_id();
        ids.iter().for_each(|id| self.apply_auto(*id));

        // For each loop that has been replaced, the reason to give if a step names it.
        let gone = ids.iter().filter(|id| self.nest.named(**id).is_empty());
        let mut lost: HashMap<_, _> = gone.map(|id| (*id, WAS_SPLIT)).collect();
        ids.extend((first_fresh.0..self.requests.next_id().0).map(LoopId));
        for Step { source, change } in self.steps(&mut ids) {
            match (change.loops().iter().find_map(|id| lost.get(id)), &change) {
                (_, Change::Clauses(id, last)) => self.apply_clauses(*id, Some(*last)),
                (Some(why), _) => source.refuse(self.report, why),
                (_, Change::Split { whole, size, parts }) => {
                    let is_split = self.split(source, *whole, *size, *parts);
                    lost.extend(is_split.then_some((*whole, WAS_SPLIT)));
                }
                (_, Change::Order(order)) => self.order(source, order),
                (_, Change::Pack { memref, at }) => self.pack(source, *memref, *at),
            }
            if let Change::Split { parts, .. } = change
                && self.nest.named(parts[0]).is_empty()
            {
                lost.extend(parts.map(|part| (part, NEVER_MADE)));
            }
            simplify(frame);
        }

        ids.sort_by_key(|id| self.requests[*id].clauses.first().map(|clause| clause.source.id));
        for id in ids {
            self.apply_auto(id);
            self.apply_clauses(id, None);
            if !unreported.contains(&id) && !self.is_reported(id) {
                self.report_lost_clauses(id, lost.get(&id).copied());
            }
        }
        if self.has_copies {
            simplify(frame);
            For::all_in(frame).into_iter().for_each(|each| _ = replace_scalars(self.nest, each));
        }
    }

    /// Whether some copy of the loop `id` is no remainder.
    fn is_reported(&self, id: LoopId) -> bool {
        self.nest.named(id).into_iter().any(|op| !LoopFlag::REMAINDER.is_on(op))
    }

    /// The steps on the loops `ids`, to which it adds the loops that those steps make.
    fn steps(&mut self, ids: &mut Vec<LoopId>) -> Vec<Step<'c>> {
        let (mut steps, mut next, mut seen) = (Vec::new(), 0, HashSet::new());
        ids.retain(|id| seen.insert(*id));
        while let Some(id) = ids.get(next) {
            for step in std::mem::take(&mut self.requests[*id].steps) {
                match step.change {
                    Change::Split { parts, .. } => ids.extend(parts),
                    // Steps copy and erase what stands in the nest.
                    Change::Pack { memref, .. } if is_invariant(memref, self.nest.frame) => {
                        hoist(memref, self.nest.frame)
                    }
                    Change::Pack { .. } => {
                        let why =
                            "the memref is made within the nest; name the one that it is a view of";
                        step.source.refuse(self.report, why);
                        continue;
                    }
                    _ => {}
                }
                steps.push(step);
            }
            next += 1;
        }
        // What an iteration uses depends on the order of the loops, wherever that is written.
        let reorders =
            |step: &&Step| matches!(step.change, Change::Order(_) | Change::Split { .. });
        let last_order = steps.iter().filter(reorders).filter_map(|step| step.source.id).max();
        steps.sort_by_key(|step| match step.change {
            Change::Pack { .. } => (step.source.id.max(last_order), 1, step.source.id),
            _ => (step.source.id, 0, None),
        });
        steps
    }

    /// Says whether there was a loop to split.
    fn split(&mut self, source: Source<'c>, whole: LoopId, size: i64, parts: [LoopId; 2]) -> bool {
        let comes_first = |clause: &RequestedClause| {
            clause.stage().is_some() && !clause.is_implied() && clause.source.id < source.id
        };
        if let Some(last) = self.requests[whole].clauses.iter().rposition(comes_first) {
            self.apply_clauses(whole, Some(last));
        }
        let loops = Vec::from_iter(self.nest.named(whole).into_iter().filter_map(For::of));
        let inherited = Vec::from_iter(self.requests[whole].clauses.iter().map(|it| it.source.id));
        for the_loop in &loops {
            let handled = Handled::of(the_loop.op);
            for (part, id) in split(*the_loop, size).into_iter().zip(parts) {
                id.set(part.op);
                let clauses = self.requests[id].clauses.iter();
                let own = clauses.filter(|it| !inherited.contains(&it.source.id));
                own.for_each(|clause| grant(part.as_loop(), clause.hint, false));
            }
            self.inherit(whole, handled, parts);
        }
        match loops.is_empty() {
            true => source.refuse(self.report, "no counted loop of that name is left"),
            false => source.record(self.report, "", Status::Applied, &format!("blocks of {size}")),
        }
        !loops.is_empty()
    }

    fn order(&mut self, source: Source<'c>, order: &[LoopId]) {
        // A change to one chain may replace the loops of another, so each is looked for anew.
        let mut next = 0;
        while let Some(chain) = chains(self.nest.frame, order).into_iter().nth(next) {
            let outcome = match chain {
                Ok(chain) => self.attempt(chain[0].op, |nest, _| {
                    reorder(nest, &chain, order).map(|()| (Status::Applied, "reordered".to_owned()))
                }),
                Err(why) => Some((Status::Refused, why)),
            };
            outcome.inspect(|(status, detail)| source.record(self.report, "", *status, detail));
            next += 1;
        }
        if next == 0 {
            source.refuse(self.report, "its loops no longer stand one within another");
        }
    }

    fn pack(&mut self, source: Source<'c>, memref: Value<'c>, at: LoopId) {
        let loops =
            Vec::from_iter(self.nest.named(at).into_iter().filter(|op| is_used(memref, *op)));
        if loops.is_empty() {
            let why = "its loop has no load or store of single elements of the array";
            source.refuse(self.report, why);
        }
        for op in loops {
            let outcome = self.attempt(op, |nest, at| {
                let buffers = pack(nest, at, memref)?.join(" and ");
                let is_checked = !nest.conditions.is_empty();
                let proviso = if is_checked { ", if that does not dwarf the array" } else { "" };
                Ok((Status::Applied, format!("copied into {buffers}{proviso}")))
            });
            outcome.inspect(|(status, detail)| source.record(self.report, "", *status, detail));
        }
    }

    /// Reports on the clauses of a loop that no longer exists.
    fn report_lost_clauses(&mut self, id: LoopId, lost: Option<&str>) {
        for clause in &self.requests[id].clauses {
            let acts = clause.stage().is_some() || clause.hint == Hint::Auto;
            let is_inherited = lost == Some(WAS_SPLIT) && (!acts || clause.is_implied());
            let has_outcome = |row| self.report.has_outcome(row, &clause.subject());
            let (status, detail) = match lost {
                _ if is_inherited || clause.source.id.is_some_and(has_outcome) => continue,
                Some(why) => (Status::Refused, why),
                None if acts => (Status::Refused, "no loop is left by then; write it earlier"),
                None => (Status::Applied, "it held until no loop was left"),
            };
            clause.record(self.report, status, detail);
        }
    }
}
