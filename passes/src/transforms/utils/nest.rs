//! A loop nest while it is transformed: what its steps have assumed, and how a step is undone.
//!
//! A nest that needs run-time checks is versioned when it is closed:
//!
//! ```text
//! if checks { transformed nest } else { the nest as it was }
//! ```

use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Family, Registers, Target};

use super::normalize::mark_remainder;
use super::simplify::simplify;
use super::temporaries;
use crate::analysis::dependence::{AliasCheck, MAX_ALIAS_CHECKS, TOO_MANY_CHECKS, add_check};
use crate::analysis::for_loop::For;
use crate::analysis::legality::{Assumptions, Dependences, Reordering, Verdict, reorderable};
use crate::analysis::reduction::Accumulation;
use crate::rewrite::alias_checks::emit_alias_checks;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::inline::{inline_region, wrap_in_region};
use crate::support::layout::{MAX_STACK_BYTES, byte_size};
use crate::support::loop_attrs::LoopId;

/// The most operations that copying may add to one nest.
const MAX_GROWTH: usize = 100_000;

/// The most stack that the copies of a body's variables may take.
const MAX_COPIED_BYTES: i64 = 1 << 20;

pub struct Nest<'c> {
    /// An `scf.execute_region` around all that the outermost loop has become.
    pub frame: Op<'c>,
    /// A copy of the frame as it was, which runs where a check fails.
    pub fallback: Op<'c>,
    pub dependences: Dependences<'c>,
    alias_checks: Vec<AliasCheck<'c>>,
    /// How often a step has relied on one of those.
    pub check_uses: usize,
    /// What else must hold for the transformed nest to run.
    pub conditions: Vec<Value<'c>>,
    /// How many more operations it may grow by.
    budget: usize,
    pub is_kernel: bool,
    pub vectors: Option<Registers>,
    pub costs: &'static Costs,
}

/// The state of a nest before some steps.
#[must_use]
pub struct Checkpoint<'c> {
    /// An `scf.execute_region` around what the steps change.
    pub frame: Op<'c>,
    /// A copy of that as it was. It waits outside the nest, where no step finds its loops.
    backup: Op<'c>,
    /// An empty branch on the condition, which keeps that alive.
    test: Option<Op<'c>>,
    checks: usize,
    conditions: usize,
    budget: usize,
}

impl<'c> Checkpoint<'c> {
    /// Keeps the steps.
    pub fn commit(self) {
        let condition = self.test.map(|test| test.cast::<scf::IfOp>().condition());
        self.test.into_iter().for_each(Op::erase);
        condition.inspect(|_| self.backup.visit().for_each(LoopId::remove));
        choose_version(self.frame, self.backup, condition);
    }
}

impl<'c> Nest<'c> {
    pub fn open(outermost: Op<'c>, target: &Target) -> Self {
        let (frame, is_kernel) = (wrap_in_region(outermost), target.family() != Family::Cpu);
        temporaries::localize_scratch(frame);
        let fallback = Builder::after(frame).copy(frame);
        simplify(frame);
        Self {
            frame,
            fallback,
            dependences: Dependences::new(frame, is_kernel),
            alias_checks: Vec::new(),
            check_uses: 0,
            conditions: Vec::new(),
            budget: MAX_GROWTH,
            is_kernel,
            vectors: target.vector_registers(),
            costs: target.costs(),
        }
    }

    /// All copies of the loop `id`.
    pub fn named(&self, id: LoopId) -> Vec<Op<'c>> {
        self.frame.select(|op| LoopId::of(op) == Some(id))
    }

    /// Starts steps that change nothing around `op`. They will run only where `condition` holds.
    pub fn checkpoint(&self, op: Op<'c>, condition: Option<Value<'c>>) -> Checkpoint<'c> {
        let (frame, outside) = (wrap_in_region(op), Builder::after(self.frame));
        Checkpoint {
            frame,
            backup: outside.copy(frame),
            test: condition.map(|it| outside.branch(it, &[]).0),
            checks: self.alias_checks.len(),
            conditions: self.conditions.len(),
            budget: self.budget,
        }
    }

    /// Undoes the steps since `point`. The operations within its frame are replaced by copies.
    pub fn roll_back(&mut self, point: Checkpoint<'c>) {
        point.test.into_iter().for_each(Op::erase);
        point.backup.move_before(point.frame);
        point.frame.replace_with(&point.backup.results());
        inline_region(point.backup);
        self.alias_checks.truncate(point.checks);
        self.conditions.truncate(point.conditions);
        self.budget = point.budget;
    }

    /// Runs a `step` that changes nothing around `the_loop`, and undoes it if it is refused.
    pub fn attempt<T>(
        &mut self,
        the_loop: For<'c>,
        step: impl FnOnce(&mut Self) -> Verdict<T>,
    ) -> Verdict<T> {
        let point = self.checkpoint(the_loop.op, None);
        let verdict = step(self).and_then(|done| self.check_limits(point.frame).map(|()| done));
        if verdict.is_ok() {
            point.commit();
            tracing::trace!("after a step:\n{}", self.frame);
            return verdict;
        }
        tracing::trace!("a step is refused: {}", verdict.as_ref().err().map_or("", String::as_str));
        self.roll_back(point);
        match self.dependences.is_exhausted() {
            true => {
                Err("earlier steps have left its nest with too many accesses to compare".into())
            }
            false => verdict,
        }
    }

    fn check_limits(&self, changed: Op<'c>) -> Verdict<()> {
        if self.is_kernel {
            temporaries::check_fit_kernel(changed)?;
        }
        (self.alias_checks.len() <= MAX_ALIAS_CHECKS)
            .then_some(())
            .ok_or(TOO_MANY_CHECKS.to_owned())
    }

    /// Requires `checks`, unless there would be too many.
    pub fn try_checks(&mut self, checks: Vec<AliasCheck<'c>>) -> Verdict<()> {
        let fits = self.alias_checks.len() + checks.len() <= MAX_ALIAS_CHECKS;
        fits.then(|| self.require_checks(checks)).ok_or(TOO_MANY_CHECKS.to_owned())
    }

    /// Charges `copies` more of `op` to the budget.
    pub fn grow(&mut self, op: Op<'c>, copies: i64) -> Verdict<()> {
        let variables = op.find_all(memref::AllocaOp).into_iter();
        let sizes = variables.filter_map(|each| byte_size(each.result(0).ty()));
        let bytes: i64 = sizes.map(|bytes| bytes.min(MAX_STACK_BYTES)).sum();
        if bytes.saturating_mul(copies) > MAX_COPIED_BYTES {
            return Err(format!(
                "the copies of its variables would take more than {MAX_COPIED_BYTES} bytes of the stack"
            ));
        }
        let left = self.budget.checked_sub(op.visit().count().saturating_mul(copies as usize));
        self.budget =
            left.ok_or(format!("its nest would grow by more than {MAX_GROWTH} operations"))?;
        Ok(())
    }

    /// Lets the transformed nest run only where `checks` pass.
    pub fn require_checks(&mut self, checks: impl IntoIterator<Item = AliasCheck<'c>>) {
        for check in checks {
            check.into_iter().for_each(|memory| hoist(memory, self.frame));
            add_check(&mut self.alias_checks, check);
            self.check_uses += 1;
        }
    }

    /// Ensures what a legality check has assumed.
    pub fn assume(&mut self, Assumptions { alias_checks, reassociated }: Assumptions<'c>) {
        self.require_checks(alias_checks);
        reassociated.into_iter().for_each(Op::allow_wrap);
    }

    /// Prepares for `reordering`, if it is legal.
    pub fn allow(&mut self, reordering: &Reordering<'_, 'c>) -> Verdict<()> {
        reordering.check(&self.dependences).map(|assumed| self.assume(assumed))
    }

    /// Prepares to reorder the reduction that `the_loop` carries at `position`, if that is legal.
    pub fn allow_reduction(&mut self, the_loop: For<'c>, position: usize) -> Verdict<Accumulation> {
        let (accumulation, assumed) = reorderable(the_loop, position)?;
        self.assume(assumed);
        Ok(accumulation)
    }

    pub fn close(self) {
        let Self { frame, fallback, .. } = self;
        simplify(frame);
        temporaries::allocate(frame, (!self.is_kernel).then_some(self.costs.cache_line));
        let b = Builder::before(frame);
        // The tests of sizes come first, so that a tiny nest is spared the others.
        let (fits, checks) = (b.all(self.conditions), &self.alias_checks);
        let are_apart = |b| Vec::from_iter(emit_alias_checks(b, checks));
        let condition = match checks.is_empty() {
            true => fits,
            false => b.guarded(fits, fits.as_slice(), are_apart).pop(),
        };
        choose_version(frame, fallback, condition);
    }
}

/// Replaces two `scf.execute_region`s by the contents of the first, or of the second where `condition` fails.
fn choose_version<'c>(frame: Op<'c>, fallback: Op<'c>, condition: Option<Value<'c>>) {
    let Some(condition) = condition else {
        fallback.erase();
        return inline_region(frame);
    };
    let (branch, sides) = Builder::before(frame).branch(condition, &types_of(&frame.results()));
    frame.replace_uses(&branch.results());
    mark_remainder(fallback);
    for (side, version) in sides.into_iter().zip([frame, fallback]) {
        side.scf_yield(&side.splice(version.region(0), &[], scf::YieldOp));
        version.erase();
    }
}
