//! Turns the code of a gang into the SPMD code that each of its invocations runs.
//!
//! Outside the loops that they share, the invocations of a team all execute the loads, so every
//! value and branch is uniform. Only the leader executes what writes, and broadcasts the results. A
//! barrier separates any two steps that access memory, unless both only read.

use pragmata_dialects::prelude::*;

use super::address_spaces;
use super::offload::Offload;
use super::plan::Plan;
use super::segments::{MemoryEffect, Segment, Step, replace_uses, split_into_steps};
use super::team::Team;
use crate::lowering::oacc::space::Gangs;
use crate::rewrite::builder::Builder;

pub struct Gang<'a, 'c> {
    pub plan: &'a Plan<'c>,
    pub offload: &'a Offload,
    /// All its invocations.
    pub whole: Team<'c>,
    /// Its position in the grid, unless it is the only gang.
    pub gangs: Option<Gangs<'c>>,
    /// See [`Grid::direct_loop`](super::grid::Grid::direct_loop).
    pub direct_loop: Option<Op<'c>>,
    /// What its invocations may have done to memory since the last barrier.
    pending: MemoryEffect,
}

impl<'a, 'c> Gang<'a, 'c> {
    pub fn new(plan: &'a Plan<'c>, offload: &'a Offload, thread: Value<'c>) -> Self {
        let whole =
            Team { size: plan.size(), workgroup_size: plan.size(), thread, is_active: None };
        Self { plan, offload, whole, gangs: None, direct_loop: None, pending: MemoryEffect::None }
    }

    /// Builds a barrier if `team` needs one before code that has `effect`, and records that effect.
    pub fn sync_for(&mut self, b: Builder<'c>, team: Team<'c>, effect: MemoryEffect) {
        if team.size > 1 && effect != MemoryEffect::None {
            if self.pending.max(effect) == MemoryEffect::Write {
                self.barrier(b, team);
            }
            self.record(effect);
        }
    }

    /// Records an `effect` that conflicts with nothing before it.
    pub fn record(&mut self, effect: MemoryEffect) {
        self.pending = self.pending.max(effect);
    }

    /// Builds a barrier, unless no invocation has accessed memory since the last one.
    pub fn barrier(&mut self, b: Builder<'c>, team: Team<'c>) {
        if team.size > 1 && std::mem::take(&mut self.pending) != MemoryEffect::None {
            b.op(gpu::BarrierOp).build();
        }
    }

    /// Lowers the statements of `block` for `team`.
    pub fn lower_block(&mut self, block: Block<'c>, team: Team<'c>) {
        if team.size == 1 {
            return block.statements().into_iter().for_each(|op| self.lower_serial(op, team));
        }
        let allocations = block.statements().into_iter().filter(|op| op.is_allocation());
        allocations.for_each(|op| _ = team.mark_shared(op.result(0)));
        for step in split_into_steps(block, |op| self.plan.distributes(op)) {
            match step {
                Step::Segment(segment) => self.lower_segment(&segment, team),
                Step::Single(op) if op.is(oacc::NestOp) => self.lower_nest(op, team),
                Step::Single(op) => {
                    self.barrier(Builder::before(op), team);
                    for inner in op.blocks() {
                        self.lower_block(inner, team);
                        self.barrier(Builder::before(inner.terminator()), team);
                    }
                }
            }
        }
    }

    /// Lowers the loops of `op`, which each invocation runs for itself.
    fn lower_serial(&mut self, op: Op<'c>, team: Team<'c>) {
        let alone = Team { size: 1, is_active: None, ..team };
        match op.opcode() {
            oacc::NestOp => self.lower_nest(op, alone),
            _ => op.blocks().into_iter().for_each(|block| self.lower_block(block, alone)),
        }
    }

    fn lower_segment(&mut self, segment: &Segment<'c>, team: Team<'c>) {
        let last = *segment.ops.last().expect("a segment has an operation");
        let b = Builder::after(last).located(segment.ops[0].location());
        let (effect, (values, uses)) = (MemoryEffect::of(&segment.ops), segment.outputs());
        self.sync_for(Builder::before(segment.ops[0]), team, effect);
        let take = |b: Builder<'c>| segment.ops.iter().for_each(|op| b.move_here(*op));

        if effect == MemoryEffect::Write {
            let is_pointer = |value: &Value| value.ty().is_llvm_pointer_type();
            let stored =
                |it: &Value<'c>| if is_pointer(it) { b.context().index_type() } else { it.ty() };
            let slots =
                Vec::from_iter(values.iter().map(|value| team.allocate(b, stored(value), &[])));
            let mut body = None;
            team.on_leader(b, |b| {
                take(b);
                for (value, slot) in values.iter().zip(&slots) {
                    b.store(
                        if is_pointer(value) { b.to_address(*value) } else { *value },
                        *slot,
                        &[],
                    );
                }
                body = Some(b.block().owner());
            });
            if !slots.is_empty() {
                self.sync_for(b, team, MemoryEffect::Read);
            }
            let loaded = values.iter().zip(&slots).map(|(value, slot)| match b.load(*slot, &[]) {
                address if is_pointer(value) => b.to_pointer(address),
                number => number,
            });
            replace_uses(&uses, &Vec::from_iter(loaded));
            segment.ops.iter().for_each(|op| self.lower_serial(*op, team));
            let allocations = body.into_iter().flat_map(Op::walk).filter(|op| op.is_allocation());
            allocations.for_each(|op| address_spaces::set_team(op, team.size, false));
        } else {
            if team.is_active.is_some() {
                let poison = Vec::from_iter(types_of(&values).into_iter().map(|ty| b.poison(ty)));
                let guarded = b.guarded(team.is_active, &poison, |b| {
                    take(b);
                    values
                });
                replace_uses(&uses, &guarded);
            }
            segment.ops.iter().for_each(|op| self.lower_serial(*op, team));
        }
    }
}
