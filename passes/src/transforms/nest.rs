//! A loop nest while it is reshaped: what its steps have assumed, and how one is undone.

use std::cell::Cell;

use pragmata_dialects::ir::{Op, Value, types_of};
use pragmata_targets::{Caches, Family, Registers, Target};

use super::counted::{For, Tag};
use super::{scalar_replacement, temporaries, tidy};
use crate::analysis::accesses::Touch;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::{Doubt, MAX_DOUBTS, Question, Relation, add_doubt, relate};
use crate::rewrite::alias_checks::dispel;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::{dissolve, enclose, hoist};
use crate::support::layout::{MAX_STACK_BYTES, byte_size};

/// The most operations that copying may add to one nest.
const MAX_GROWTH: usize = 100_000;

/// The most stack that the copies of a body's variables may take.
const MAX_COPIED_BYTES: i64 = 1 << 20;

/// The most constraints that the solver is shown for one nest. That takes it about a second.
const MAX_EFFORT: usize = 1_000_000;
const EFFORT_OF_ASKING: usize = 20;

/// What a step gives, or why it is refused.
pub type Verdict<T> = Result<T, String>;

pub struct Nest<'c> {
    /// An `scf.execute_region` around all that the outermost loop has become.
    pub frame: Op<'c>,
    /// A copy of the frame as it was, for when the doubts are borne out.
    plain: Op<'c>,
    doubts: Vec<Doubt<'c>>,
    /// What else must hold for the reshaped nest to run.
    conditions: Vec<Value<'c>>,
    /// How often a step has relied on the test of those.
    pub reliances: usize,
    room: usize,
    effort: Cell<usize>,
    /// Whether a step has made copies of accesses, among which some may stay at one address.
    pub wants_registers: bool,
    pub is_kernel: bool,
    pub vectors: Option<Registers>,
    pub caches: Caches,
}

impl<'c> Nest<'c> {
    pub fn open(outermost: Op<'c>, target: &Target) -> Self {
        let frame = enclose(outermost);
        temporaries::localize_scratch(frame);
        let plain = Builder::after(frame).copy(frame);
        tidy::tidy(frame);
        let (is_kernel, vectors) = (target.family() != Family::Cpu, target.vector_registers());
        Self {
            frame,
            plain,
            doubts: Vec::new(),
            conditions: Vec::new(),
            reliances: 0,
            room: MAX_GROWTH,
            effort: Cell::new(0),
            wants_registers: false,
            is_kernel,
            vectors,
            caches: target.caches(),
        }
    }

    /// Its loops that hints know as `name`.
    pub fn named(&self, name: i64) -> Vec<Op<'c>> {
        self.frame.select(|op| Tag::Name.of(op) == Some(name))
    }

    /// Runs a `step` that changes nothing around `the_loop`, and undoes it if it is refused.
    pub fn attempt<T>(
        &mut self,
        the_loop: For<'c>,
        step: impl FnOnce(&mut Self) -> Verdict<T>,
    ) -> Verdict<T> {
        let (frame, doubts, room) = (enclose(the_loop.op), self.doubts.len(), self.room);
        let conditions = self.conditions.len();
        let backup = Builder::before(frame).copy(frame);
        let verdict = step(self).and_then(|done| {
            temporaries::check(self, frame)?;
            match self.doubts.len() <= MAX_DOUBTS {
                true => Ok(done),
                false => Err(
                    "too many of its arrays may overlap; llvm.noalias would say that they do not"
                        .to_owned(),
                ),
            }
        });
        let verdict = verdict.map_err(|why| {
            if self.is_exhausted() {
                "earlier steps have left its nest with too many accesses to compare".to_owned()
            } else {
                why
            }
        });
        if verdict.is_ok() {
            backup.erase();
            dissolve(frame);
        } else {
            frame.replace_with(&backup.results());
            dissolve(backup);
            self.doubts.truncate(doubts);
            self.conditions.truncate(conditions);
            self.room = room;
        }
        verdict
    }

    /// Allows for `copies` more of `op`.
    pub fn grow(&mut self, op: Op<'c>, copies: i64) -> Verdict<()> {
        let variables = op.find_all("memref.alloca").into_iter();
        let bytes: i64 = variables
            .filter_map(|each| byte_size(each.result(0).ty()))
            .map(|bytes| bytes.min(MAX_STACK_BYTES))
            .sum();
        if bytes.saturating_mul(copies) > MAX_COPIED_BYTES {
            return Err(format!(
                "the copies of its variables would take more than {MAX_COPIED_BYTES} bytes of the stack"
            ));
        }
        let left = op
            .walk()
            .len()
            .checked_mul(copies as usize)
            .and_then(|growth| self.room.checked_sub(growth));
        self.room =
            left.ok_or(format!("its nest would grow by more than {MAX_GROWTH} operations"))?;
        Ok(())
    }

    pub fn relate(
        &self,
        scope: Op<'c>,
        pair: [&Touch<'c>; 2],
        matters: impl FnOnce(&mut Question<'c>) -> bool,
    ) -> Relation<'c> {
        if self.is_exhausted() {
            return Relation::MayMeet;
        }
        relate(
            scope,
            pair,
            |memory| is_invariant(memory, self.frame),
            |question| {
                let answer = matters(question);
                self.effort.set(
                    self.effort.get()
                        + EFFORT_OF_ASKING
                        + question.facts.system.effort.get()
                        + question.facts.system.inequalities.len(),
                );
                answer
            },
        )
    }

    fn is_exhausted(&self) -> bool {
        self.effort.get() > MAX_EFFORT
    }

    /// The doubts that stand between `touch` and `others` never meeting in `scope`, or else one that it may meet.
    pub fn separate<'a>(
        &self,
        scope: Op<'c>,
        touch: &Touch<'c>,
        others: impl IntoIterator<Item = &'a Touch<'c>>,
    ) -> Result<Vec<Doubt<'c>>, Op<'c>>
    where
        'c: 'a,
    {
        let mut doubts = Vec::new();
        for other in others {
            match self.relate(scope, [touch, other], |question| question.allows(&[])) {
                Relation::Apart => {}
                Relation::Doubtful(doubt) => add_doubt(&mut doubts, doubt),
                Relation::MayMeet => return Err(other.op),
            }
        }
        Ok(doubts)
    }

    /// Lets the reshaped nest run only where `doubts` prove groundless.
    pub fn assume(&mut self, doubts: impl IntoIterator<Item = Doubt<'c>>) {
        for doubt in doubts {
            doubt.into_iter().for_each(|memory| hoist(memory, self.frame));
            add_doubt(&mut self.doubts, doubt);
            self.reliances += 1;
        }
    }

    /// Lets the reshaped nest run only if `condition` holds, which is computed ahead of it.
    pub fn require(&mut self, condition: Value<'c>) {
        self.conditions.push(condition);
    }

    /// Whether any step has left the nest as it was for some sizes.
    pub fn has_conditions(&self) -> bool {
        !self.conditions.is_empty()
    }

    pub fn close(mut self) {
        if self.wants_registers {
            tidy::tidy(self.frame);
            scalar_replacement::keep_fixed_elements(&mut self);
        }
        tidy::tidy(self.frame);
        temporaries::settle(&self);
        let (Self { frame, plain, .. }, place) = (&self, Builder::before(self.frame));
        let conditions = dispel(place, &self.doubts).into_iter().chain(self.conditions.clone());
        if let Some(may_run) = place.all(conditions) {
            let (branch, sides) = place.branch(may_run, &types_of(&frame.results()));
            frame
                .results()
                .into_iter()
                .zip(branch.results())
                .for_each(|(old, new)| old.replace_with(new));
            Tag::Spare.put_on_all([*plain]);
            for (side, version) in sides.into_iter().zip([frame, plain]) {
                side.finish(&side.splice(version.region(0), &[], "scf.yield"));
                version.erase();
            }
        } else {
            plain.erase();
            dissolve(*frame);
        }
    }
}
