//! Lowers a launch of several gangs to an outlined function and a parallel region.
//!
//! Each gang leaves its partial results in a slice of its own, and the host combines the slices
//! in order. So for a given number of gangs, a reduction has the same bits on every run and on
//! any number of threads.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::oacc::{Directive, Role};
use pragmata_dialects::prelude::*;

use super::nest;
use super::openmp::{self, open_gang_loop};
use super::team::{Team, outline_phase};
use crate::analysis::reduction::Accumulation;
use crate::directives::oacc::structure::nests;
use crate::directives::oacc::variable::{self, PrivateCopy, Variable};
use crate::lowering::oacc::partial_results::{self, Slices};
use crate::lowering::oacc::schedule::{Schedule, Schedules, Sharing};
use crate::lowering::oacc::slices::Sliced;
use crate::lowering::oacc::space::Gangs;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::outline::{self, Outliner};
use crate::rewrite::reduction::combine;
use crate::rewrite::storage::{allocate, free};

/// How the gangs of a launch divide its work.
pub enum Cooperation<'c> {
    /// As the directives of a `parallel` construct say.
    AsWritten,
    /// They share one loop of a `kernels` construct.
    OneLoop,
    Slices(Sliced<'c>),
    Team(Team<'c>),
}

/// The gangs of a launch.
pub struct Grid<'c> {
    /// Their number along each dimension.
    pub counts: [Value<'c>; 3],
    /// Where this is false, the gangs take turns on the calling thread.
    pub is_worth_threads: Option<Value<'c>>,
    /// Whether each thread may run many of them.
    pub are_many: bool,
}

impl<'c> Grid<'c> {
    pub fn of(counts: [Value<'c>; 3]) -> Self {
        Self { counts, is_worth_threads: None, are_many: false }
    }
}

/// A launch of several gangs that is being lowered.
pub struct Fork<'a, 'c> {
    op: Op<'c>,
    schedules: &'a Schedules<'c>,
    nests: Vec<Op<'c>>,
    variables: Vec<Variable<'c>>,
    grid: Grid<'c>,
    total: Value<'c>,
    cooperation: Cooperation<'c>,
    /// What the host frees once the gangs are done.
    buffers: Vec<Value<'c>>,
}

impl<'a, 'c> Fork<'a, 'c> {
    pub fn new(
        launch: &Directive<'c>,
        grid: Grid<'c>,
        cooperation: Cooperation<'c>,
        schedules: &'a Schedules<'c>,
    ) -> Self {
        let (op, host) = (launch.op, Builder::before(launch.op));
        let total = host.product(&grid.counts);
        let mut variables = variable::variables(launch);
        variables.iter().for_each(|variable| variable.allow_reordering(op));
        variables.extend(partial_results::adopt_shared_reductions(op));
        let (nests, buffers) = (nests(op), Vec::new());
        Self { op, schedules, nests, variables, grid, total, cooperation, buffers }
    }

    fn allocate(&mut self, element: Type<'c>, count: Value<'c>) -> Value<'c> {
        let buffer = allocate(Builder::before(self.op), element, count);
        self.buffers.push(buffer);
        buffer
    }

    /// Whether all gangs must run at once.
    pub fn needs_team(&self) -> bool {
        matches!(self.cooperation, Cooperation::Team(_))
            || !self.schedules.exchanging_nests(self.op).is_empty()
    }

    pub fn lower(mut self, outliner: &mut Outliner<'c>) {
        let (op, host) = (self.op, Builder::before(self.op));
        let index = host.context().index_type();
        let (exchanging, needs_team) = (self.schedules.exchanging_nests(op), self.needs_team());
        let function = outliner.open(op, "gang");
        let (inside, arguments) = host.enter(function.region(0), &[index, index]);
        let (gang, running) = (arguments[0], arguments[1]);
        // The threads of a team are one row, however many there turn out to be.
        let row = needs_team.then(|| [running, inside.index(1), inside.index(1)]);
        let gangs =
            Gangs::locate(inside, gang, row.unwrap_or(self.grid.counts), self.grid.are_many);
        let mut phases = Vec::new();
        match &self.cooperation {
            Cooperation::Slices(sliced) => sliced.restrict(inside, gang, running),
            Cooperation::Team(team) => phases = team.synchronize(inside, gang, running),
            Cooperation::AsWritten | Cooperation::OneLoop => {}
        }

        let opened =
            Vec::from_iter(self.variables.clone().into_iter().map(|v| self.open(inside, v, gang)));
        let values = Vec::from_iter(opened.iter().map(|(copy, _)| copy.value));
        let yielded = inside.splice(op.region(0), &values, oacc::YieldOp);
        let mut results = Vec::new();
        for value in yielded {
            let how = self.schedules.across_gangs(value, &exchanging);
            let buffer = self.allocate(value.ty(), self.total);
            inside.store(value, buffer, &[gang]);
            results.push((buffer, how));
        }
        let mut partials = Vec::new();
        for (copy, slices) in opened {
            if let Some((slices, is_on_stack)) = slices {
                if is_on_stack {
                    slices.variable.assign(inside, slices.of_gang(inside, gang), copy.value);
                }
                partials.push(slices);
            }
            copy.close(inside);
        }
        inside.op(func::ReturnOp).build();

        exchanging.iter().for_each(|nest| self.exchange(*nest, gang, running));
        let is_shared = |nest: &&Op<'c>| self.schedules.of(**nest).sharing != Sharing::Whole;
        let is_only_shared = self.nests.iter().filter(is_shared).count() == 1;
        for &nest in &self.nests {
            nest::lower(nest, Schedule { is_only_shared, ..self.schedules.of(nest) }, Some(gangs));
        }
        phases.into_iter().for_each(|phase| outline_phase(phase, outliner));
        let ran = self.start(function, outliner.module, needs_team);

        for slices in partials {
            let mut loops = LoopNestBuilder::new(host, &[]);
            let gang = open_gang_loop(&mut loops, host.index(0), ran);
            slices.variable.reduce(loops.inside, slices.of_gang(loops.inside, gang));
            loops.close(&[]);
        }
        let results = Vec::from_iter(
            results.into_iter().map(|(buffer, how)| combine_all(host, buffer, ran, how)),
        );
        self.buffers.iter().for_each(|buffer| free(host, *buffer));
        op.replace_with(&results);
    }

    /// A gang's copy of `variable`. For a reduction, also its slices, and whether the copy is on
    /// the stack instead of in its slice: a small one is, so that LLVM can keep it in registers.
    fn open(
        &mut self,
        b: Builder<'c>,
        variable: Variable<'c>,
        gang: Value<'c>,
    ) -> (PrivateCopy<'c>, Option<(Slices<'c>, bool)>) {
        if !variable.role.is_reduction() {
            return (variable.open(b), None);
        }
        let slices = Slices::new(Builder::before(self.op), variable, self.total);
        self.buffers.push(slices.buffer);
        let has_operator = matches!(variable.role, Role::Reduction(_));
        let slot = has_operator.then(|| variable.shape.on_stack(b)).flatten();
        let storage = slot.unwrap_or_else(|| slices.of_gang(b, gang));
        variable.initialize(b, storage);
        (PrivateCopy::borrowed(b, storage), Some((slices, slot.is_some())))
    }

    /// Gives every gang the combined results of `nest`, in place of its own.
    fn exchange(&mut self, nest: Op<'c>, gang: Value<'c>, running: Value<'c>) {
        let b = Builder::after(nest);
        let uses = Vec::from_iter(nest.results().into_iter().map(Value::uses));
        let buffers = Vec::from_iter(nest.results().into_iter().map(|result| {
            let buffer = self.allocate(result.ty(), self.total);
            b.store(result, buffer, &[gang]);
            buffer
        }));
        openmp::barrier(b);
        let accumulations = self.schedules.of(nest).accumulations(nest);
        for ((buffer, how), uses) in buffers.into_iter().zip(accumulations).zip(uses) {
            let combined = combine_all(b, buffer, running, how);
            uses.iter().for_each(|each| each.user.set_operand(each.index, combined));
        }
        openmp::barrier(b);
    }

    /// Runs `function` for each gang, and returns how many there were.
    fn start(&self, function: Op<'c>, module: Op<'c>, all_at_once: bool) -> Value<'c> {
        let host = Builder::before(self.op);
        let (name, captured) =
            (function.symbol_name().unwrap_or(""), outline::close(function, &[]));
        let call = |b: Builder<'c>, gang, gangs| {
            _ = b.call(name, &[&[gang, gangs], &captured[..]].concat(), &[])
        };
        // LLVM would optimize it again in each caller.
        function.set_attribute("no_inline", Attribute::unit(host.context()));
        if !all_at_once {
            openmp::distribute(host, self.total, self.grid.is_worth_threads, call);
            return self.total;
        }
        if matches!(self.cooperation, Cooperation::Team(_)) {
            function.remove_attribute("arg_attrs");
            openmp::team(self.unless_small(call), module, self.total, call);
            return self.total;
        }
        let slot_type = MemRefType::new(self.total.ty(), &[], None, None).into();
        let ran = host.op(memref::AllocaOp::with(&[], &[])).value(slot_type);
        openmp::team(host, module, self.total, |b, gang, gangs| {
            call(b, gang, gangs);
            openmp::critical(b, |b| b.store(gangs, ran, &[]));
        });
        host.load(ran, &[])
    }

    /// Runs a small launch as one `gang`, and returns the insertion point for a large one. A parallel region
    /// would be too slow for that, even with its `if` false.
    fn unless_small(&self, gang: impl Fn(Builder<'c>, Value<'c>, Value<'c>)) -> Builder<'c> {
        let host = Builder::before(self.op);
        let Some(is_worth_threads) = self.grid.is_worth_threads else { return host };
        let (branch, [large, small]) = host.branch(is_worth_threads, &[]);
        gang(small, small.index(0), small.index(1));
        [large, small].into_iter().for_each(|side| side.scf_yield(&[]));
        Builder::before(branch.body().terminator())
    }
}

/// Combines the first `count` values of `buffer`, in order.
fn combine_all<'c>(
    b: Builder<'c>,
    buffer: Value<'c>,
    count: Value<'c>,
    how: Accumulation,
) -> Value<'c> {
    let first = b.load(buffer, &[b.index(0)]);
    let Accumulation::By(combiner) = how else { return first };
    let mut loops = LoopNestBuilder::new(b, &[first]);
    let gang = open_gang_loop(&mut loops, b.index(1), count);
    let combined =
        combine(loops.inside, combiner, loops.carried[0], loops.inside.load(buffer, &[gang]));
    loops.close(&[combined])[0]
}
