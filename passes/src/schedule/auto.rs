//! `auto`: carries out the best of the model's schedules that is legal, and spells it as hints.

use std::collections::HashMap;

use melior::ir::{Location, TypeLike};
use pragmata_dialects::clause::Clause;
use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::ir::{AttributeExt, LocationExt, Op};

use super::cost_model::{Finish, Model, Part, Schedule};
use super::requests::{LoopId, RequestedClause, Source};
use super::scheduler::Scheduler;
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::rewrite::motion::{dissolve, enclose, hoist};
use crate::support::marks::DIMENSION;
use crate::support::report::Status;
use crate::transforms::counted::{For, LoopAttr};
use crate::transforms::{interchange, pack, simplify, split};

/// A name for what stands at `location`. Whoever has the source can put the user's own in its place.
fn placeholder(kind: &str, location: Location<'_>) -> String {
    let (_, line, column) = location.position().unwrap_or_default();
    let dimension = location.marks(DIMENSION).first().and_then(|mark| mark.as_integer());
    format!("%{kind}_{line}_{column}{}", dimension.map_or(String::new(), |rank| format!("_{rank}")))
}

/// `outermost`, and then each time the inner loop that goes deepest.
fn chain(outermost: For<'_>) -> Vec<For<'_>> {
    let inner = outermost
        .body()
        .statements()
        .into_iter()
        .filter_map(For::of)
        .map(chain)
        .max_by_key(Vec::len);
    [vec![outermost], inner.unwrap_or_default()].concat()
}

impl<'c> Scheduler<'_, 'c> {
    pub fn automate(&mut self, name: LoopId) {
        let requested = &self.requests.requested[name as usize];
        let Some((index, request)) =
            requested.iter().cloned().enumerate().find(|(_, request)| request.hint == Hint::Auto)
        else {
            return;
        };
        for the_loop in self
            .nest
            .named(name)
            .into_iter()
            .filter(|op| LoopAttr::Handled.of(*op).unwrap_or(0) >> index & 1 == 0)
            .filter_map(For::of)
        {
            LoopAttr::Handled
                .set(the_loop.op, LoopAttr::Handled.of(the_loop.op).unwrap_or(0) | 1 << index);
            let is_remainder = LoopAttr::Remainder.is_on(the_loop.op);
            let (status, detail) = match self.has_own_schedule(the_loop) {
                true => (Status::Refused, "its nest has a schedule of its own".to_owned()),
                false => (Status::Applied, self.choose(the_loop, request.source)),
            };
            if !is_remainder {
                request.record(self.report, status, &detail);
            }
        }
    }

    fn has_own_schedule(&self, the_loop: For<'c>) -> bool {
        let mut names = the_loop
            .op
            .walk()
            .into_iter()
            .filter_map(|op| Some((op, LoopAttr::Id.of(op)? as usize)));
        let is_written_step =
            |request: &RequestedClause| request.is_step() && request.source.implied_by.is_none();
        names.any(|(op, name)| {
            let requested = &self.requests.requested[name];
            self.requests.reshaped.contains(&(name as LoopId))
                || requested.iter().any(is_written_step)
                || op != the_loop.op && requested.iter().any(|request| request.hint == Hint::Auto)
        })
    }

    /// Returns the schedule as text.
    fn choose(&mut self, the_loop: For<'c>, source: Source<'c>) -> String {
        let written = chain(the_loop);
        let spellings = Vec::from_iter(
            written.iter().map(|each| (placeholder("loop", each.op.location()), each.iv().ty())),
        );
        let spell = |(depth, path): &Part| match &spellings[*depth] {
            (name, ty) if path.is_empty() && !ty.is_index() => format!("{name} : {ty}"),
            (name, _) => format!(
                "{name}{}{}",
                if path.is_empty() { "" } else { "." },
                String::from_iter(path.iter().map(|is_inner| if *is_inner { 'i' } else { 'o' }))
            ),
        };
        let loops = Vec::from_iter(written.into_iter().map(For::normalize));
        let names = Vec::from_iter(loops.iter().map(|each| self.requests.name(each.op)));
        let patterns = AccessPattern::all_in(loops[0].op);
        patterns
            .iter()
            .map(|pattern| pattern.access.memory)
            .filter(|memory| is_invariant(*memory, self.nest.frame))
            .for_each(|memory| hoist(memory, self.nest.frame));
        let arrays: HashMap<_, _> = patterns
            .iter()
            .filter(|pattern| !pattern.access.memory.is_within(self.nest.frame))
            .map(|pattern| {
                (pattern.access.memory, placeholder("array", pattern.access.op.location()))
            })
            .collect();
        let model = Model {
            loops: &loops,
            patterns,
            registers: self.nest.vectors,
            caches: self.nest.caches,
        };
        let (schedules, frame, check_uses) =
            (model.schedules(), enclose(loops[0].op), self.nest.check_uses);

        let mut lines = Vec::new();
        for schedule in schedules {
            let mut known: HashMap<Part, LoopId> = names
                .iter()
                .enumerate()
                .map(|(depth, name)| ((depth, Vec::new()), *name))
                .collect();
            let Some(is_reordered) = self.rearrange(frame, &schedule, &mut known) else { continue };
            for (part, size) in &schedule.splits {
                let [outer, inner] = [false, true]
                    .map(|is_inner| spell(&(part.0, [&part.1[..], &[is_inner]].concat())));
                lines.push(format!("{outer}, {inner} = hint.split {} by {size}", spell(part)));
            }
            lines.extend(is_reordered.then(|| {
                format!(
                    "hint.order {}",
                    Vec::from_iter(schedule.order.iter().map(spell)).join(", ")
                )
            }));
            for (memory, at) in
                schedule.packs.iter().map(|(pattern, at)| (pattern.access.memory, at))
            {
                let Some(array) = arrays.get(&memory) else { continue };
                let users = self
                    .within(frame, known[at])
                    .into_iter()
                    .filter(|op| pack::is_used(memory, *op));
                let packed = Vec::from_iter(users).into_iter().filter(|op| {
                    self.nest
                        .attempt(For { op: *op }, |nest| pack::pack(nest, For { op: *op }, memory))
                        .is_ok()
                });
                lines.extend(
                    (packed.count() > 0)
                        .then(|| format!("hint.pack {array} at {} : {}", spell(at), memory.ty())),
                );
            }
            for (part, finish) in &schedule.finishes {
                lines.extend(
                    self.finish(known[part], *finish, source)
                        .map(|clause| format!("hint.loop {} [{clause}]", spell(part))),
                );
            }
            break;
        }
        dissolve(frame);
        let proviso = if self.nest.check_uses > check_uses {
            ", unless arrays overlap, which is tested at run time"
        } else {
            ""
        };
        match lines.is_empty() {
            true => "the nest is best as it is written".to_owned(),
            false => format!(
                "scheduled as if its innermost body began with these hints{proviso}:\n{}",
                lines.join("\n")
            ),
        }
    }

    fn within(&self, frame: Op<'c>, name: LoopId) -> Vec<Op<'c>> {
        frame
            .walk()
            .into_iter()
            .filter(|op| Loop::of(*op).is_some() && LoopAttr::Id.of(*op) == Some(name))
            .collect()
    }

    /// Makes the splits and the order of `schedule`, or none of them. Says whether the order is new.
    fn rearrange(
        &mut self,
        frame: Op<'c>,
        schedule: &Schedule<'c>,
        known: &mut HashMap<Part, LoopId>,
    ) -> Option<bool> {
        let mut splits = Vec::new();
        for (part, size) in &schedule.splits {
            let parts = [false, true].map(|is_inner| {
                *known
                    .entry((part.0, [&part.1[..], &[is_inner]].concat()))
                    .or_insert_with(|| self.requests.fresh_id())
            });
            splits.push((known[part], *size, parts));
        }
        let order = Vec::from_iter(schedule.order.iter().map(|part| known[part]));
        let outermost = frame.body().statements().into_iter().find_map(For::of)?;
        let is_reordered = self.nest.attempt(outermost, |nest| {
            let scope = outermost.op.parent().unwrap_or(frame);
            for (whole, size, parts) in &splits {
                let the_loop = For::all_in(scope)
                    .into_iter()
                    .find(|each| LoopAttr::Id.of(each.op) == Some(*whole))
                    .ok_or("")?;
                split::split(the_loop, *size)
                    .into_iter()
                    .zip(parts)
                    .for_each(|(part, name)| LoopAttr::Id.set(part.op, *name));
            }
            let Some(chain) = interchange::chains(scope, &order).pop().transpose()? else {
                return Ok(false);
            };
            let is_new =
                !chain.iter().filter_map(|each| LoopAttr::Id.of(each.op)).eq(order.iter().copied());
            interchange::order(nest, &chain, &order).map(|()| is_new)
        });
        simplify::simplify(self.nest.frame);
        is_reordered
            .is_ok()
            .then(|| splits.iter().for_each(|(whole, _, parts)| self.hand_down(*whole, 0, *parts)));
        is_reordered.ok()
    }

    /// Returns the clause, unless it was refused.
    fn finish(&mut self, name: LoopId, finish: Finish, source: Source<'c>) -> Option<Clause<'c>> {
        let hint = match finish {
            Finish::Vectorize => Hint::Vectorize(Lanes::default()),
            Finish::KeepScalar => Hint::VectorizeOff,
            Finish::Unroll(factor) => Hint::Unroll(factor),
            Finish::Jam(count) => Hint::Jam(Factor::Count(count)),
        };
        let clause = hint.to_clause();
        let (requested, refusals) = (&mut self.requests.requested[name as usize], self.refusals);
        requested.push(RequestedClause {
            source: Source { id: None, ..source },
            clause: clause.clone(),
            hint,
        });
        let index = requested.len() - 1;
        self.take_clauses(name, None);
        // What is left to LLVM is reported once that has answered.
        let is_open = |op: &Op| {
            !LoopAttr::Remainder.is_on(*op)
                && LoopAttr::Handled.of(*op).unwrap_or(0) >> index & 1 == 0
        };
        if matches!(finish, Finish::Vectorize) && self.nest.named(name).iter().any(is_open) {
            self.requests.requested[name as usize][index].source =
                Source { implied_by: Some("vectorize"), ..source };
        }
        (self.refusals == refusals).then_some(clause)
    }
}
