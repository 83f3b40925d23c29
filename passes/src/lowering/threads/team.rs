//! One team of threads for all the steps of a time loop under `kernels`.
//!
//! ```text
//!                                    in each gang:
//! for t in 0..steps                    for t in 0..steps
//!   edge(t)                    =>        if first { edge(t) }; barrier
//!   gang loop i: sweep(i)                its share of i: sweep(i); barrier
//! ```
//!
//! Every gang runs the control flow, which reads only what no gang is writing.

use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use super::openmp;
use crate::analysis::accesses::{accesses_in, element_access};
use crate::analysis::calls::is_call;
use crate::analysis::dependence::{Dependence, test_dependence};
use crate::analysis::loops::Loop;
use crate::directives::oacc::structure::nests;
use crate::lowering::oacc::device_types::CPU;
use crate::lowering::oacc::schedule::{Schedules, Sharing};
use crate::lowering::oacc::slices::min_width;
use crate::rewrite::builder::Builder;
use crate::rewrite::inline::wrap_in_region;
use crate::rewrite::outline::{self, Outliner};

/// A fork costs about so many barriers.
const BARRIERS_PER_FORK: usize = 2;

#[derive(Default)]
pub struct Team<'c> {
    /// The loops that the gangs share.
    pub shared: Vec<Op<'c>>,
    /// The statements that only the first gang runs.
    single: Vec<Op<'c>>,
    /// The loads that every gang does, of elements that a step may write.
    loads: Vec<Op<'c>>,
}

impl<'c> Team<'c> {
    /// That for the loop `steps`, if it can have one and gains by it.
    pub fn of(steps: Op<'c>, schedules: &Schedules<'c>) -> Option<Self> {
        let is_repeated = steps.is(scf::ForOp) && steps.results().is_empty();
        let is_launch = |op: Op| op.is(oacc::LaunchOp);
        let mut team = Self::default();
        (is_repeated && shares(steps, schedules) && !steps.visit().any(is_launch)).then_some(())?;
        team.add_within(steps, schedules)?;
        let all = if team.loads.is_empty() { Vec::new() } else { accesses_in(steps).ok()? };
        team.loads.retain(|op| {
            let load = element_access(*op).expect("it was added as a load");
            all.iter().filter(|it| it.writes).any(|write| {
                let dependence =
                    test_dependence(steps, [write, &load], |_| false, |it| it.allows(&[]));
                dependence != Dependence::Independent
            })
        });
        let barriers = team.shared.len() + team.single.len() + team.loads.len();
        (barriers <= BARRIERS_PER_FORK * team.shared.len()).then_some(team)
    }

    fn add_within(&mut self, parent: Op<'c>, schedules: &Schedules<'c>) -> Option<()> {
        for op in parent.blocks().into_iter().flat_map(|it| it.statements()) {
            let nest = Directive::of(op).filter(|_| schedules.of(op).sharing != Sharing::Whole);
            let is_control = matches!(op.opcode(), scf::ForOp | scf::IfOp);
            if let Some(nest) = nest {
                let has_count = nest.settings(CPU).gang.is_some_and(|it| it.num.is_some());
                let is_plain = schedules.of(op).sharing == Sharing::Gangs(1)
                    && op.results().is_empty()
                    && min_width(op, &Loop { op }.induction_vars()).is_none()
                    && nest.variables().iter().all(|it| !it.role.is_reduction());
                (is_plain && !has_count).then(|| self.shared.push(op))?;
            } else if is_control && shares(op, schedules) {
                self.add_within(op, schedules)?;
            } else if element_access(op).is_some_and(|it| !it.writes) {
                self.loads.push(op);
            } else if !op.is_effect_free() && op.dialect() != "hint" {
                let is_known = element_access(op).is_some()
                    || (is_control || op.is(oacc::NestOp)) && accesses_in(op).is_ok();
                let is_plain =
                    op.results().is_empty() && !shares(op, schedules) && !op.visit().any(is_call);
                (is_known && is_plain).then(|| self.single.push(op))?;
            }
        }
        Some(())
    }

    /// Makes one of so many `gangs` wait where it must. A gang that is alone is in no parallel region.
    /// Returns an `scf.execute_region` around each phase between two barriers.
    pub fn synchronize(&self, head: Builder<'c>, gang: Value<'c>, gangs: Value<'c>) -> Vec<Op<'c>> {
        let is_first = head.compare(gang, CmpI::Eq, head.index(0));
        let are_many = head.compare(gangs, CmpI::Ne, head.index(1));
        for op in self.shared.iter().chain(&self.single).chain(&self.loads) {
            Builder::after(*op).when(Some(are_many), openmp::barrier);
        }
        for op in &self.single {
            Builder::before(*op).when(Some(is_first), |b| b.move_here(*op));
        }
        let with_loops =
            self.shared.iter().chain(&self.single).filter(|op| !op.regions().is_empty());
        with_loops.copied().map(wrap_in_region).collect()
    }
}

/// LLVM takes it that no other thread writes a `noalias` argument, which holds only between barriers. So
/// each phase becomes a function, and the one around them has no such argument.
pub fn outline_phase<'c>(phase: Op<'c>, outliner: &mut Outliner<'c>) {
    let (function, b) = (outliner.open(phase, "phase"), Builder::before(phase));
    let (inside, _) = b.enter(function.region(0), &[]);
    inside.splice(phase.region(0), &[], scf::YieldOp);
    inside.op(func::ReturnOp).build();
    function.set_attribute("no_inline", Attribute::unit(b.context()));
    b.call(function.symbol_name().unwrap_or(""), &outline::close(function, &[]), &[]);
    phase.erase();
}

fn shares<'c>(op: Op<'c>, schedules: &Schedules<'c>) -> bool {
    nests(op).into_iter().any(|nest| schedules.of(nest).sharing != Sharing::Whole)
}
