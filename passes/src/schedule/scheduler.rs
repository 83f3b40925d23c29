//! Takes the steps of one nest in their order, and reports on each.
//!
//! First come `hint.split`, `hint.order`, `hint.pack`, `distribute` and `jam`, as written. The other
//! clauses follow their loops through those, and come last.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::hint::Hint;
use pragmata_dialects::ir::{Op, Value};

use super::requests::{self, Change, LoopId, Requests, Source, Step};
use crate::analysis::dataflow::is_invariant;
use crate::rewrite::motion::hoist;
use crate::support::report::{Report, Status};
use crate::transforms::counted::{For, LoopAttr};
use crate::transforms::nest::{Nest, Verdict};
use crate::transforms::{interchange, pack, simplify, split};

pub struct Scheduler<'a, 'c> {
    pub nest: &'a mut Nest<'c>,
    pub requests: &'a mut Requests<'c>,
    pub report: &'a mut Report<'c>,
    /// How many steps have been refused so far.
    pub refusals: usize,
}

const WAS_SPLIT: &str = "it names a loop that has been split; name its parts";

impl<'c> Scheduler<'_, 'c> {
    pub fn run(&mut self) {
        let mut names =
            Vec::from_iter(self.nest.frame.walk().into_iter().filter_map(|op| LoopAttr::Id.of(op)));
        let spare: HashSet<_> = names
            .iter()
            .copied()
            .filter(|name| {
                self.nest.named(*name).into_iter().all(|op| LoopAttr::Remainder.is_on(op))
            })
            .collect();
        let first_fresh = self.requests.requested.len() as LoopId;
        names.iter().for_each(|name| self.automate(*name));
        let mut lost: HashMap<LoopId, &str> = HashMap::new();
        for name in names.iter().filter(|name| self.nest.named(**name).is_empty()) {
            lost.insert(*name, WAS_SPLIT);
        }
        names.extend(first_fresh..self.requests.requested.len() as LoopId);
        for Step { source, change } in self.steps(&mut names) {
            match (change.names().iter().find_map(|name| lost.get(name)), &change) {
                (_, Change::Clauses(name, last)) => self.take_clauses(*name, Some(*last)),
                (Some(why), _) => source.record(self.report, "", Status::Refused, why),
                (_, Change::Split { whole, size, parts }) => {
                    if self.split(source, *whole, *size, *parts) {
                        lost.insert(*whole, WAS_SPLIT);
                    }
                }
                (_, Change::Order(names)) => self.order(source, names),
                (_, Change::Pack { source: memref, at }) => self.pack(source, *memref, *at),
            }
            if let Change::Split { parts, .. } = change
                && self.nest.named(parts[0]).is_empty()
            {
                lost.extend(parts.map(|part| {
                    (part, "it names a loop that a refused hint.split would have made")
                }));
            }
            simplify::simplify(self.nest.frame);
        }
        names.sort_by_key(|name| {
            self.requests.requested[*name as usize].first().map(|request| request.source.id)
        });
        for name in names {
            self.automate(name);
            self.take_clauses(name, None);
            if !spare.contains(&name) {
                self.report_unhandled(name, lost.get(&name).copied());
            }
        }
    }

    /// The steps on the loops `names`, which are joined by those that the steps make.
    fn steps(&mut self, names: &mut Vec<LoopId>) -> Vec<Step<'c>> {
        let (mut steps, mut next, mut seen) = (Vec::new(), 0, HashSet::new());
        names.retain(|name| seen.insert(*name));
        while let Some(name) = names.get(next) {
            for step in std::mem::take(&mut self.requests.steps[*name as usize]) {
                match step.change {
                    Change::Split { parts, .. } => names.extend(parts),
                    // Steps copy and erase what stands in the nest.
                    Change::Pack { source, .. } if is_invariant(source, self.nest.frame) => {
                        hoist(source, self.nest.frame)
                    }
                    Change::Pack { .. } => {
                        step.source.record(
                            self.report,
                            "",
                            Status::Refused,
                            "the memref is made within the nest; name the one that it is a view of",
                        );
                        continue;
                    }
                    _ => {}
                }
                steps.push(step);
            }
            next += 1;
        }
        // What an iteration uses depends on the order of the loops, wherever that is written.
        let last_order = steps
            .iter()
            .filter(|step| matches!(step.change, Change::Order(_) | Change::Split { .. }))
            .map(|step| step.source.id)
            .max()
            .flatten();
        steps.sort_by_key(|step| match step.change {
            Change::Pack { .. } => (step.source.id.max(last_order), 1, step.source.id),
            _ => (step.source.id, 0, None),
        });
        steps
    }

    /// Runs `step` on one loop. Returns what to report, unless the loop is spare.
    pub fn attempt(
        &mut self,
        op: Op<'c>,
        step: impl FnOnce(&mut Nest<'c>, For<'c>) -> Verdict<(Status, String)>,
    ) -> Option<(Status, String)> {
        let (is_remainder, check_uses) = (LoopAttr::Remainder.is_on(op), self.nest.check_uses);
        let verdict = For::of(op)
            .ok_or("it needs a loop with a counter".to_owned())
            .and_then(|the_loop| self.nest.attempt(the_loop, |nest| step(nest, the_loop)));
        self.refusals += usize::from(verdict.is_err() && !is_remainder);
        (!is_remainder).then(|| match verdict {
            Ok((status, detail)) if self.nest.check_uses > check_uses => {
                (status, format!("{detail}, unless arrays overlap, which is tested at run time"))
            }
            Ok(outcome) => outcome,
            Err(why) => (Status::Refused, why),
        })
    }

    fn split(&mut self, source: Source<'c>, whole: LoopId, size: i64, parts: [LoopId; 2]) -> bool {
        let requested = &self.requests.requested[whole as usize];
        if let Some(last) = requested.iter().rposition(|request| {
            request.is_step()
                && request.source.implied_by.is_none()
                && request.source.id < source.id
        }) {
            self.take_clauses(whole, Some(last));
        }
        let loops = Vec::from_iter(self.nest.named(whole).into_iter().filter_map(For::of));
        let inherited = Vec::from_iter(
            self.requests.requested[whole as usize].iter().map(|request| request.source.id),
        );
        for the_loop in &loops {
            let done = LoopAttr::Handled.of(the_loop.op).unwrap_or(0);
            for (part, name) in split::split(*the_loop, size).into_iter().zip(parts) {
                LoopAttr::Id.set(part.op, name);
                self.requests.requested[name as usize]
                    .iter()
                    .filter(|request| !inherited.contains(&request.source.id))
                    .for_each(|request| requests::grant(part.as_loop(), request.hint, false));
            }
            self.hand_down(whole, done, parts);
        }
        match loops.is_empty() {
            true => source.record(
                self.report,
                "",
                Status::Refused,
                "no counted loop of that name is left",
            ),
            false => source.record(self.report, "", Status::Applied, &format!("blocks of {size}")),
        }
        !loops.is_empty()
    }

    /// Gives both parts of a loop what it promises, allows and forbids, and the inner one its lanes.
    pub fn hand_down(&mut self, whole: LoopId, done: i64, parts: [LoopId; 2]) {
        for (index, request) in
            self.requests.requested[whole as usize].clone().into_iter().enumerate()
        {
            let heirs = match (request.is_step(), request.source.implied_by) {
                _ if request.hint == Hint::Auto => continue,
                (false, _) => &parts[..],
                (true, Some(_)) if done >> index & 1 == 0 => &parts[1..],
                _ => continue,
            };
            for heir in heirs {
                let own = &mut self.requests.requested[*heir as usize];
                if own.iter().all(|other| {
                    other.clause.name != request.clause.name
                        || other.source.implied_by != request.source.implied_by
                }) {
                    own.push(request.clone());
                }
            }
        }
    }

    fn order(&mut self, source: Source<'c>, names: &[LoopId]) {
        // A change to one chain may replace the loops of another, so each is looked for anew.
        let mut next = 0;
        while let Some(chain) = interchange::chains(self.nest.frame, names).into_iter().nth(next) {
            let outcome = match chain {
                Ok(chain) => self.attempt(chain[0].op, |nest, _| {
                    interchange::order(nest, &chain, names)
                        .map(|()| (Status::Applied, "reordered".to_owned()))
                }),
                Err(why) => Some((Status::Refused, why)),
            };
            outcome.inspect(|(status, detail)| source.record(self.report, "", *status, detail));
            next += 1;
        }
        if next == 0 {
            source.record(
                self.report,
                "",
                Status::Refused,
                "its loops no longer stand one within another",
            );
        }
    }

    fn pack(&mut self, source: Source<'c>, memref: Value<'c>, at: LoopId) {
        let uses = |op: &Op<'c>| pack::is_used(memref, *op);
        let loops = Vec::from_iter(self.nest.named(at).into_iter().filter(uses));
        if loops.is_empty() {
            source.record(
                self.report,
                "",
                Status::Refused,
                "its loop has no load or store of single elements of the memref",
            );
        }
        for op in loops {
            let outcome = self.attempt(op, |nest, at| {
                let buffers = pack::pack(nest, at, memref)?.join(" and ");
                let proviso =
                    if nest.has_conditions() { ", if that does not dwarf the memref" } else { "" };
                Ok((Status::Applied, format!("copied into {buffers}{proviso}")))
            });
            outcome.inspect(|(status, detail)| source.record(self.report, "", *status, detail));
        }
    }

    /// Reports on the clauses of a loop that is no more.
    fn report_unhandled(&mut self, name: LoopId, lost: Option<&str>) {
        if self.nest.named(name).into_iter().any(|op| !LoopAttr::Remainder.is_on(op)) {
            return;
        }
        for request in &self.requests.requested[name as usize] {
            let subject =
                request.source.implied_by.map_or_else(|| request.clause.to_string(), str::to_owned);
            let is_handed_down = lost == Some(WAS_SPLIT)
                && (!request.is_step() && request.hint != Hint::Auto
                    || request.source.implied_by.is_some());
            if is_handed_down
                || request.source.id.is_some_and(|id| self.report.has_outcome(id, &subject))
            {
                continue;
            }
            match (lost, request.is_step() || request.hint == Hint::Auto) {
                (Some(why), _) => request.record(self.report, Status::Refused, why),
                (None, true) => request.record(
                    self.report,
                    Status::Refused,
                    "no loop is left by then; write it earlier",
                ),
                (None, false) => {
                    request.record(self.report, Status::Applied, "it held until no loop was left")
                }
            }
        }
    }
}
