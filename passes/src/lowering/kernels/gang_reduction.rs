//! Reductions across gangs: each stores a partial result, and a kernel of one gang combines them.
//!
//! The order is fixed, so for given numbers of gangs and lanes a sum has the same bits on every
//! run.

use pragmata_dialects::oacc::Role;
use pragmata_dialects::prelude::*;

use super::gang::Gang;
use super::host::Host;
use super::kernel::KernelBuilder;
use super::plan::Plan;
use super::segments::MemoryEffect;
use crate::analysis::reduction::{Accumulation, Combiner};
use crate::directives::oacc::variable::Variable;
use crate::lowering::oacc::partial_results::Slices;
use crate::lowering::oacc::schedule::Schedules;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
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
    /// Allocates the buffers on the device around `launch`. The host's copies only give them
    /// addresses.
    pub fn new(
        launch: Op<'c>,
        gangs: Value<'c>,
        variables: &[Variable<'c>],
        schedules: &Schedules<'c>,
        host: &mut Host<'_, 'c>,
    ) -> Self {
        let b = Builder::before(launch);
        let reductions = variables.iter().filter(|variable| variable.role.is_reduction());
        let variables = Vec::from_iter(reductions.map(|variable| Slices::new(b, *variable, gangs)));
        let array =
            |value: Value<'c>| (allocate(b, value.ty(), gangs), schedules.across_gangs(value, &[]));
        let results = Vec::from_iter(launch.body().terminator().operands().into_iter().map(array));
        let buffers = variables.iter().map(|slices| slices.buffer);
        let buffers = buffers.chain(results.iter().map(|(buffer, _)| *buffer));
        let buffers = Vec::from_iter(buffers);
        buffers.iter().for_each(|buffer| free(Builder::after(launch), *buffer));
        if !buffers.is_empty() {
            host.map_around(launch, |runtime| {
                buffers.iter().for_each(|it| runtime.memref("temporary", *it, None))
            });
        }
        Self { gangs, variables, results }
    }

    /// Launches a kernel that reduces into the variables, and stores each result in one of `slots`.
    pub fn combine(
        self,
        launch: Op<'c>,
        slots: &[Value<'c>],
        host: &mut Host<'_, 'c>,
    ) -> Result<(), Reported> {
        if self.variables.is_empty() && self.results.is_empty() {
            return Ok(());
        }
        let one = Builder::before(launch).index(1);
        let (plan, kernel) = (Plan::plain(host.offload), KernelBuilder::open(launch, host));
        let (mut gang, b) = (Gang::new(&plan, host.offload, kernel.thread), kernel.inside);
        let whole = gang.whole;

        for slices in &self.variables {
            let variable = slices.variable;
            if let (Role::Reduction(operator), true) = (variable.role, variable.shape.is_scalar()) {
                let part = |b: Builder<'c>, at| b.load(slices.of_gang(b, at), &[]);
                let total = self.total(&mut gang, b, variable.combiner(operator), part);
                gang.add_total(b, whole, variable, total);
                continue;
            }
            // An array has enough elements for all lanes, so each lane reduces its own over all
            // gangs.
            gang.sync_for(b, whole, MemoryEffect::Write);
            whole.distribute(b, variable, |b, variable| {
                let mut loops = LoopNestBuilder::new(b, &[]);
                let at = loops.open_range(b.index(0), self.gangs);
                variable.reduce(loops.inside, slices.of_gang(loops.inside, at));
                loops.close(&[]);
            });
        }
        for ((buffer, accumulation), slot) in self.results.iter().zip(slots) {
            let part = |b: Builder<'c>, at| b.load(*buffer, &[at]);
            let total = match accumulation {
                Accumulation::By(combiner) => self.total(&mut gang, b, *combiner, part),
                Accumulation::Unchanged => part(b, b.index(0)),
            };
            whole.on_leader(b, |b| b.store(total, *slot, &[]));
        }
        kernel.launch(plan.size(), one, host)
    }

    /// Combines the `part` of every gang.
    fn total(
        &self,
        gang: &mut Gang<'_, 'c>,
        b: Builder<'c>,
        combiner: Combiner,
        part: impl Fn(Builder<'c>, Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let (whole, first) = (gang.whole, part(b, b.index(0)));
        let lane = whole.share(b, whole.split(1));
        let how = [Accumulation::By(combiner)];
        let mut loops = LoopNestBuilder::new(b, &first_values(b, &[first], &how, Some(lane)));
        let at = loops.open(b.add(lane.position, b.index(1)), self.gangs, lane.count);
        let sum = combine(loops.inside, combiner, loops.carried[0], part(loops.inside, at));
        gang.tree_reduce(b, [whole, whole.split(1)], &[(loops.close(&[sum])[0], combiner)], &[])[0]
    }
}
