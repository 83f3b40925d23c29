//! Turns the code that a gang runs into the code that each of its invocations runs.
//!
//! Outside the loops that they share, the invocations of a team all read, and so agree on every
//! value and every branch. Only the first writes, and hands the others what it has computed. A
//! barrier stands between any two steps that touch memory, unless both only read.

use pragmata_dialects::ir::{Block, Op, Value, types_of};

use super::memory::{self, is_allocation};
use super::offload::Offload;
use super::plan::Plan;
use super::runs::{Run, Step, Traffic, redirect, steps};
use super::team::Team;
use crate::lowering::oacc::space::Gangs;
use crate::rewrite::builder::insertion::Builder;

pub struct Gang<'a, 'c> {
    pub plan: &'a Plan<'c>,
    pub offload: &'a Offload,
    /// All its invocations.
    pub whole: Team<'c>,
    /// Its place among the gangs, unless it is the only one.
    pub gangs: Option<Gangs<'c>>,
    /// The loop that has an invocation for each iteration.
    pub covered: Option<Op<'c>>,
    /// What its invocations may have done since they last met.
    pending: Traffic,
}

impl<'a, 'c> Gang<'a, 'c> {
    pub fn new(plan: &'a Plan<'c>, offload: &'a Offload, thread: Value<'c>) -> Self {
        let whole =
            Team { size: plan.size(), workgroup_size: plan.size(), thread, is_active: None };
        Self { plan, offload, whole, gangs: None, covered: None, pending: Traffic::None }
    }

    /// Makes it safe for `team` to cause `traffic` next.
    pub fn begin(&mut self, place: Builder<'c>, team: Team<'c>, traffic: Traffic) {
        if team.size > 1 && traffic != Traffic::None {
            if self.pending.max(traffic) == Traffic::Writes {
                self.meet(place, team);
            }
            self.have(traffic);
        }
    }

    /// Notes `traffic` that conflicts with nothing before it.
    pub fn have(&mut self, traffic: Traffic) {
        self.pending = self.pending.max(traffic);
    }

    /// Has all invocations wait for each other, if any may have touched memory since they last did.
    pub fn meet(&mut self, place: Builder<'c>, team: Team<'c>) {
        if team.size > 1 && std::mem::take(&mut self.pending) != Traffic::None {
            place.op("gpu.barrier").build();
        }
    }

    /// Lowers the statements of `block` for `team`.
    pub fn block(&mut self, block: Block<'c>, team: Team<'c>) {
        if team.size == 1 {
            return block.statements().into_iter().for_each(|op| self.alone(op, team));
        }
        block
            .statements()
            .into_iter()
            .filter(|op| is_allocation(*op))
            .for_each(|op| _ = team.own(op.result(0)));
        for step in steps(block, |op| self.plan.spreads(op)) {
            match step {
                Step::Run(run) => self.run(&run, team),
                Step::Apart(op) if op.is("oacc.nest") => self.nest(op, team),
                Step::Apart(op) => {
                    self.meet(Builder::before(op), team);
                    for inner in op.blocks() {
                        self.block(inner, team);
                        self.meet(Builder::before(inner.terminator()), team);
                    }
                }
            }
        }
    }

    /// Lowers the loops of `op`, which each invocation runs for itself.
    fn alone(&mut self, op: Op<'c>, team: Team<'c>) {
        let alone = Team { size: 1, is_active: None, ..team };
        match op.name() {
            "oacc.nest" => self.nest(op, alone),
            _ => op.blocks().into_iter().for_each(|block| self.block(block, alone)),
        }
    }

    fn run(&mut self, run: &Run<'c>, team: Team<'c>) {
        let last = *run.ops.last().expect("a run has an operation");
        let (place, traffic, (values, uses)) = (
            Builder::after(last).located(run.ops[0].location()),
            Traffic::of(&run.ops),
            run.outputs(),
        );
        self.begin(Builder::before(run.ops[0]), team, traffic);
        let take = |place: Builder<'c>| run.ops.iter().for_each(|op| place.take(*op));

        if traffic == Traffic::Writes {
            let cells =
                Vec::from_iter(values.iter().map(|value| team.allocate(place, value.ty(), &[])));
            let mut body = None;
            team.lead(place, |place| {
                take(place);
                values.iter().zip(&cells).for_each(|(value, cell)| place.store(*value, *cell, &[]));
                body = Some(place.block().owner());
            });
            if !cells.is_empty() {
                self.begin(place, team, Traffic::Reads);
            }
            redirect(&uses, &Vec::from_iter(cells.iter().map(|cell| place.load(*cell, &[]))));
            run.ops.iter().for_each(|op| self.alone(*op, team));
            let allocations = body.into_iter().flat_map(Op::walk).filter(|op| is_allocation(*op));
            allocations.for_each(|op| memory::assign(op, team.size, false));
        } else {
            if team.is_active.is_some() {
                let nothing =
                    Vec::from_iter(types_of(&values).into_iter().map(|ty| place.poison(ty)));
                redirect(
                    &uses,
                    &place.provided(team.is_active, &nothing, |place| {
                        take(place);
                        values
                    }),
                );
            }
            run.ops.iter().for_each(|op| self.alone(*op, team));
        }
    }
}
