//! What the gangs of a launch leave behind, and the kernel of one gang that combines it.
//!
//! The order is fixed, so for given numbers of gangs and lanes a sum has the same bits on every run.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{Op, Value};
use pragmata_dialects::oacc::Role;
use pragmata_interface::calls::Motion;

use super::gang::Gang;
use super::host::Host;
use super::kernel::Draft;
use super::plan::Plan;
use super::runs::Traffic;
use crate::analysis::reduction::{Accumulation, Combiner};
use crate::directives::oacc::variable::Variable;
use crate::lowering::oacc::partial_results::Slices;
use crate::lowering::oacc::schedule::Schedules;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::reduction::{combine, first_values};
use crate::rewrite::storage::{allocate, free};

pub struct Partials<'c> {
    gangs: Value<'c>,
    /// For each reduction variable.
    pub variables: Vec<Slices<'c>>,
    /// For each result of the launch, an array with each gang's version.
    pub results: Vec<(Value<'c>, Accumulation)>,
}

impl<'c> Partials<'c> {
    /// Makes room on the device around `launch`. The host only lends the addresses.
    pub fn new(
        launch: Op<'c>,
        gangs: Value<'c>,
        variables: &[Variable<'c>],
        schedules: &Schedules<'c>,
        host: &mut Host<'_, 'c>,
    ) -> Self {
        let place = Builder::before(launch);
        let reductions = variables.iter().filter(|variable| variable.role.is_reduction());
        let variables =
            Vec::from_iter(reductions.map(|variable| Slices::new(place, *variable, gangs)));
        let yielded = launch.body().terminator().operands().into_iter();
        let results =
            Vec::from_iter(yielded.map(|value| {
                (allocate(place, value.ty(), gangs), schedules.across_gangs(value, &[]))
            }));
        let buffers = variables
            .iter()
            .map(|slices| slices.buffer)
            .chain(results.iter().map(|(buffer, _)| *buffer));
        let buffers = Vec::from_iter(buffers.map(|buffer| (Motion::default(), buffer)));
        buffers.iter().for_each(|(_, buffer)| free(Builder::after(launch), *buffer));
        host.surround(launch, &buffers, None);
        Self { gangs, variables, results }
    }

    /// Launches a kernel that reduces into the variables, and leaves each result in one of `cells`.
    pub fn combine(
        self,
        launch: Op<'c>,
        cells: &[Value<'c>],
        host: &mut Host<'_, 'c>,
    ) -> Result<(), Reported> {
        if self.variables.is_empty() && self.results.is_empty() {
            return Ok(());
        }
        let one = Builder::before(launch).index(1);
        let (plan, draft) = (Plan::plain(host.offload), Draft::open(launch, host));
        let (mut gang, place) = (Gang::new(&plan, host.offload, draft.thread), draft.inside);
        let whole = gang.whole;

        for slices in &self.variables {
            let variable = slices.variable;
            if let (Role::Reduction(operator), true) = (variable.role, variable.shape.is_scalar()) {
                let part = |place: Builder<'c>, at| place.load(slices.of_gang(place, at), &[]);
                let total = self.total(&mut gang, place, variable.combiner(operator), part);
                gang.add_total(place, whole, variable, total);
                continue;
            }
            // Arrays have elements enough for the lanes, so each takes its own through all gangs.
            gang.begin(place, whole, Traffic::Writes);
            whole.work_on(place, variable, |place, variable| {
                let mut stack = LoopNestBuilder::new(place, &[]);
                let at = stack.open_range(place.index(0), self.gangs);
                variable.reduce(stack.inside, slices.of_gang(stack.inside, at));
                stack.close(&[]);
            });
        }
        for ((buffer, accumulation), cell) in self.results.iter().zip(cells) {
            let part = |place: Builder<'c>, at| place.load(*buffer, &[at]);
            let total = match accumulation {
                Accumulation::By(combiner) => self.total(&mut gang, place, *combiner, part),
                Accumulation::Unchanged => part(place, place.index(0)),
            };
            whole.lead(place, |place| place.store(total, *cell, &[]));
        }
        draft.launch(plan.size(), one, host)
    }

    /// Combines the `part` of every gang.
    fn total(
        &self,
        gang: &mut Gang<'_, 'c>,
        place: Builder<'c>,
        combiner: Combiner,
        part: impl Fn(Builder<'c>, Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let (whole, first) = (gang.whole, part(place, place.index(0)));
        let lane = whole.share(place, whole.split(1));
        let how = [Accumulation::By(combiner)];
        let mut stack =
            LoopNestBuilder::new(place, &first_values(place, &[first], &how, Some(lane)));
        let at = stack.open(place.add(lane.position, place.index(1)), self.gangs, lane.count);
        let sum = combine(stack.inside, combiner, stack.carried[0], part(stack.inside, at));
        gang.tree(place, [whole, whole.split(1)], &[(stack.close(&[sum])[0], combiner)], &[])[0]
    }
}
