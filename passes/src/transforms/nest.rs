//! A loop nest while it is reshaped: what its steps have assumed, and how one is undone.

use std::cell::Cell;

use pragmata_dialects::ir::{Op, Value, types_of};
use pragmata_targets::{Caches, Family, Registers, Target};

use super::counted::{For, LoopAttr};
use super::{scalar_replacement, simplify, temporaries};
use crate::analysis::accesses::MemoryAccess;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::{
    AliasCheck, Dependence, DependenceProblem, MAX_ALIAS_CHECKS, add_check, test_dependence,
};
use crate::rewrite::alias_checks::emit_alias_checks;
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
    checks: Vec<AliasCheck<'c>>,
    /// What else must hold for the reshaped nest to run.
    conditions: Vec<Value<'c>>,
    /// How often a step has relied on the test of those.
    pub check_uses: usize,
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
        simplify::simplify(frame);
        let (is_kernel, vectors) = (target.family() != Family::Cpu, target.vector_registers());
        Self {
            frame,
            plain,
            checks: Vec::new(),
            conditions: Vec::new(),
            check_uses: 0,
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
        self.frame.select(|op| LoopAttr::Id.of(op) == Some(name))
    }

    /// Runs a `step` that changes nothing around `the_loop`, and undoes it if it is refused.
    pub fn attempt<T>(
        &mut self,
        the_loop: For<'c>,
        step: impl FnOnce(&mut Self) -> Verdict<T>,
    ) -> Verdict<T> {
        let (frame, checks, room) = (enclose(the_loop.op), self.checks.len(), self.room);
        let conditions = self.conditions.len();
        let backup = Builder::before(frame).copy(frame);
        let verdict = step(self).and_then(|done| {
            temporaries::check(self, frame)?;
            match self.checks.len() <= MAX_ALIAS_CHECKS {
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
            self.checks.truncate(checks);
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

    pub fn test_dependence(
        &self,
        scope: Op<'c>,
        pair: [&MemoryAccess<'c>; 2],
        matters: impl FnOnce(&mut DependenceProblem<'c>) -> bool,
    ) -> Dependence<'c> {
        if self.is_exhausted() {
            return Dependence::MayDepend;
        }
        test_dependence(
            scope,
            pair,
            |memory| is_invariant(memory, self.frame),
            |problem| {
                let answer = matters(problem);
                self.effort.set(
                    self.effort.get()
                        + EFFORT_OF_ASKING
                        + problem.constraints.system.effort.get()
                        + problem.constraints.system.inequalities.len(),
                );
                answer
            },
        )
    }

    fn is_exhausted(&self) -> bool {
        self.effort.get() > MAX_EFFORT
    }

    /// The doubts that stand between `access` and `others` never meeting in `scope`, or else one that it may meet.
    pub fn separate<'a>(
        &self,
        scope: Op<'c>,
        access: &MemoryAccess<'c>,
        others: impl IntoIterator<Item = &'a MemoryAccess<'c>>,
    ) -> Result<Vec<AliasCheck<'c>>, Op<'c>>
    where
        'c: 'a,
    {
        let mut checks = Vec::new();
        for other in others {
            match self.test_dependence(scope, [access, other], |problem| problem.allows(&[])) {
                Dependence::Independent => {}
                Dependence::NeedsCheck(check) => add_check(&mut checks, check),
                Dependence::MayDepend => return Err(other.op),
            }
        }
        Ok(checks)
    }

    /// Lets the reshaped nest run only where `checks` prove groundless.
    pub fn assume(&mut self, checks: impl IntoIterator<Item = AliasCheck<'c>>) {
        for check in checks {
            check.into_iter().for_each(|memory| hoist(memory, self.frame));
            add_check(&mut self.checks, check);
            self.check_uses += 1;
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
            simplify::simplify(self.frame);
            scalar_replacement::replace_scalars(&mut self);
        }
        simplify::simplify(self.frame);
        temporaries::allocate(&self);
        let (Self { frame, plain, .. }, place) = (&self, Builder::before(self.frame));
        let conditions =
            emit_alias_checks(place, &self.checks).into_iter().chain(self.conditions.clone());
        if let Some(may_run) = place.all(conditions) {
            let (branch, sides) = place.branch(may_run, &types_of(&frame.results()));
            frame
                .results()
                .into_iter()
                .zip(branch.results())
                .for_each(|(old, new)| old.replace_with(new));
            LoopAttr::Remainder.put_on_all([*plain]);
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
