//! `auto`: carries out the best of the model's schedules that is legal, and spells it as hints.

use std::collections::HashMap;

use melior::ir::{Location, TypeLike};
use pragmata_dialects::clause::Clause;
use pragmata_dialects::hint::{Factor, Hint, Lanes};
use pragmata_dialects::ir::{AttributeExt, LocationExt, Op};

use super::cost_model::{Finish, Model, Part, Schedule};
use super::requests::{Name, Source, Wish};
use super::scheduler::Scheduler;
use crate::analysis::access_pattern::Walk;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::rewrite::motion::{dissolve, enclose, hoist};
use crate::support::marks::DIMENSION;
use crate::support::report::Status;
use crate::transforms::counted::{For, Tag};
use crate::transforms::{interchange, pack, split, tidy};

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
    pub fn automate(&mut self, name: Name) {
        let wishes = &self.requests.wishes[name as usize];
        let Some((index, wish)) =
            wishes.iter().cloned().enumerate().find(|(_, wish)| wish.hint == Hint::Auto)
        else {
            return;
        };
        for the_loop in self
            .nest
            .named(name)
            .into_iter()
            .filter(|op| Tag::Done.of(*op).unwrap_or(0) >> index & 1 == 0)
            .filter_map(For::of)
        {
            Tag::Done.set(the_loop.op, Tag::Done.of(the_loop.op).unwrap_or(0) | 1 << index);
            let is_spare = Tag::Spare.is_on(the_loop.op);
            let (status, detail) = match self.has_own_schedule(the_loop) {
                true => (Status::Refused, "its nest has a schedule of its own".to_owned()),
                false => (Status::Applied, self.choose(the_loop, wish.source)),
            };
            if !is_spare {
                wish.record(self.report, status, &detail);
            }
        }
    }

    fn has_own_schedule(&self, the_loop: For<'c>) -> bool {
        let mut names =
            the_loop.op.walk().into_iter().filter_map(|op| Some((op, Tag::Name.of(op)? as usize)));
        let is_written_step = |wish: &Wish| wish.is_step() && wish.source.implied_by.is_none();
        names.any(|(op, name)| {
            let wishes = &self.requests.wishes[name];
            self.requests.reshaped.contains(&(name as Name))
                || wishes.iter().any(is_written_step)
                || op != the_loop.op && wishes.iter().any(|wish| wish.hint == Hint::Auto)
        })
    }

    /// Returns the schedule as text.
    fn choose(&mut self, the_loop: For<'c>, source: Source<'c>) -> String {
        let written = chain(the_loop);
        let spellings = Vec::from_iter(
            written
                .iter()
                .map(|each| (placeholder("loop", each.op.location()), each.counter().ty())),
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
        let walks = Walk::all_in(loops[0].op);
        walks
            .iter()
            .map(|walk| walk.touch.memory)
            .filter(|memory| is_invariant(*memory, self.nest.frame))
            .for_each(|memory| hoist(memory, self.nest.frame));
        let arrays: HashMap<_, _> = walks
            .iter()
            .filter(|walk| !walk.touch.memory.is_within(self.nest.frame))
            .map(|walk| (walk.touch.memory, placeholder("array", walk.touch.op.location())))
            .collect();
        let model =
            Model { loops: &loops, walks, registers: self.nest.vectors, caches: self.nest.caches };
        let (schedules, frame, reliances) =
            (model.schedules(), enclose(loops[0].op), self.nest.reliances);

        let mut lines = Vec::new();
        for schedule in schedules {
            let mut known: HashMap<Part, Name> = names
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
            for (memory, at) in schedule.packs.iter().map(|(walk, at)| (walk.touch.memory, at)) {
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
        let proviso = if self.nest.reliances > reliances {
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

    fn within(&self, frame: Op<'c>, name: Name) -> Vec<Op<'c>> {
        frame
            .walk()
            .into_iter()
            .filter(|op| Loop::of(*op).is_some() && Tag::Name.of(*op) == Some(name))
            .collect()
    }

    /// Makes the splits and the order of `schedule`, or none of them. Says whether the order is new.
    fn rearrange(
        &mut self,
        frame: Op<'c>,
        schedule: &Schedule<'c>,
        known: &mut HashMap<Part, Name>,
    ) -> Option<bool> {
        let mut splits = Vec::new();
        for (part, size) in &schedule.splits {
            let parts = [false, true].map(|is_inner| {
                *known
                    .entry((part.0, [&part.1[..], &[is_inner]].concat()))
                    .or_insert_with(|| self.requests.fresh_name())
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
                    .find(|each| Tag::Name.of(each.op) == Some(*whole))
                    .ok_or("")?;
                split::split(the_loop, *size)
                    .into_iter()
                    .zip(parts)
                    .for_each(|(part, name)| Tag::Name.set(part.op, *name));
            }
            let Some(chain) = interchange::chains(scope, &order).pop().transpose()? else {
                return Ok(false);
            };
            let is_new =
                !chain.iter().filter_map(|each| Tag::Name.of(each.op)).eq(order.iter().copied());
            interchange::order(nest, &chain, &order).map(|()| is_new)
        });
        tidy::tidy(self.nest.frame);
        is_reordered
            .is_ok()
            .then(|| splits.iter().for_each(|(whole, _, parts)| self.hand_down(*whole, 0, *parts)));
        is_reordered.ok()
    }

    /// Returns the clause, unless it was refused.
    fn finish(&mut self, name: Name, finish: Finish, source: Source<'c>) -> Option<Clause<'c>> {
        let hint = match finish {
            Finish::Vectorize => Hint::Vectorize(Lanes::default()),
            Finish::KeepScalar => Hint::VectorizeOff,
            Finish::Unroll(factor) => Hint::Unroll(factor),
            Finish::Jam(count) => Hint::Jam(Factor::Count(count)),
        };
        let clause = hint.to_clause();
        let (wishes, refusals) = (&mut self.requests.wishes[name as usize], self.refusals);
        wishes.push(Wish { source: Source { id: None, ..source }, clause: clause.clone(), hint });
        let index = wishes.len() - 1;
        self.take_clauses(name, None);
        // What is left to LLVM is reported once that has answered.
        let is_open =
            |op: &Op| !Tag::Spare.is_on(*op) && Tag::Done.of(*op).unwrap_or(0) >> index & 1 == 0;
        if matches!(finish, Finish::Vectorize) && self.nest.named(name).iter().any(is_open) {
            self.requests.wishes[name as usize][index].source =
                Source { implied_by: Some("vectorize"), ..source };
        }
        (self.refusals == refusals).then_some(clause)
    }
}
