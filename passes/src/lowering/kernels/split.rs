//! Splits a `kernels` construct into `parallel` ones.
//!
//! Each loop that gangs share becomes one. The control flow around those loops stays on the host.
//! Any other code that accesses memory becomes a launch of one gang, since the data is on the
//! device.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Directive, Settings, Size};
use pragmata_dialects::prelude::*;

use super::data;
use super::host::Host;
use super::peeks::{can_peek, peek};
use super::raw_memory::{allocated_by, is_free};
use super::segments::{Step, replace_uses, split_into_steps};
use crate::analysis::alias::root;
use crate::directives::feature::predicate;
use crate::lowering::oacc::schedule::{Schedule, Schedules, Sharing};
use crate::lowering::threads::nest::lower as lower_nest;
use crate::rewrite::builder::Builder;
use crate::support::report::Status;

struct Splitter<'a, 'c> {
    launch: Op<'c>,
    sizes: Settings<'c>,
    device: &'static [&'static str],
    has_runtime: bool,
    schedules: &'a Schedules<'c>,
    pieces: Vec<Op<'c>>,
    host_loops: Vec<Op<'c>>,
}

/// Replaces `launch`, and returns the new launches.
pub fn split_kernels<'c>(
    launch: Op<'c>,
    schedules: &Schedules<'c>,
    host: &mut Host<'_, 'c>,
) -> Vec<Op<'c>> {
    host.report.record(launch, "", Status::Applied, "each loop that gangs share is a kernel");
    let memrefs =
        Vec::from_iter(data::accessed(launch).into_iter().filter(|it| root(*it).ty().is_mem_ref()));
    if !memrefs.is_empty() {
        host.map_around(launch, |runtime| {
            memrefs.iter().for_each(|it| runtime.memref("used", *it, None))
        });
    }
    let device = host.offload.device_types();
    let sizes = Directive::of(launch).expect("a sealed construct").settings(device);
    let (has_runtime, pieces, host_loops) = (host.offload.device.is_some(), Vec::new(), Vec::new());
    let mut splitter =
        Splitter { launch, sizes, device, has_runtime, schedules, pieces, host_loops };
    // The host may have to branch on a feature test, which only the device can evaluate.
    for test in launch.all::<feature::ToI1Op>() {
        if !test.ancestors().any(|outer| splitter.is_shared(outer)) {
            let uses = [test.result(0).uses()];
            replace_uses(&uses, &splitter.enclose(&[*test], &test.results(), None).results());
            test.set_predicate(predicate::copy(Builder::before(*test), test.predicate()));
            test.parent().inspect(|piece| piece.move_before(launch));
        }
    }
    predicate::remove_unused(launch);
    splitter.block(launch.body());
    for op in splitter.host_loops {
        // A private copy would be reduced into the host's stale version of the variable.
        let copies = Directive::of(op).expect("a sealed loop").copies().into_iter();
        let reductions = copies.filter(|(each, _)| each.role.is_reduction());
        reductions.for_each(|(each, inside)| inside.replace_with(each.value));
        lower_nest(op, Schedule { lanes: None, may_reorder: false, ..schedules.of(op) }, None);
    }
    launch.replace_with(&Builder::before(launch).splice(launch.region(0), &[], oacc::YieldOp));
    splitter.pieces
}

impl<'c> Splitter<'_, 'c> {
    fn is_shared(&self, op: Op<'c>) -> bool {
        op.is(oacc::NestOp) && self.schedules.of(op).sharing != Sharing::Whole
    }

    fn block(&mut self, block: Block<'c>) {
        let needs_host = |op: Op<'c>| {
            self.is_shared(op)
                || op.is(vector::PrintOp)
                || op.block() == block
                    && (op.is(memref::DeallocOp) || is_free(op) || allocated_by(op).is_some())
        };
        let only_peeks = |op: Op<'c>| {
            let is_inert = |it: Op| it.is_effect_free() || it.is(scf::IfOp);
            self.has_runtime
                && op.visit().any(can_peek)
                && op.visit().all(|it| can_peek(it) || is_inert(it))
        };
        for step in split_into_steps(block, |op| op.visit().any(needs_host) || only_peeks(op)) {
            match step {
                Step::Single(load) if can_peek(load) => _ = peek(load, Builder::before(load)),
                Step::Single(nest) if self.is_shared(nest) => {
                    let uses =
                        Vec::from_iter(nest.results().into_iter().map(|result| result.uses()));
                    let own = Directive::of(nest).expect("a sealed loop").settings(self.device);
                    let default = self.sizes.num_gangs.first().copied();
                    let gangs = own.gang.and_then(|gang| gang.num).or(default);
                    replace_uses(&uses, &self.enclose(&[nest], &nest.results(), gangs).results());
                }
                Step::Single(op) => {
                    self.host_loops.extend(op.is(oacc::NestOp).then_some(op));
                    op.blocks().into_iter().for_each(|inner| self.block(inner));
                }
                Step::Segment(segment) if segment.ops.iter().all(|op| op.is_effect_free()) => {}
                Step::Segment(segment) => {
                    let (values, uses) = segment.outputs();
                    replace_uses(&uses, &self.enclose(&segment.ops, &values, None).results());
                }
            }
        }
    }

    /// Moves `ops` into a new `parallel` construct, which yields `outputs`.
    fn enclose(
        &mut self,
        ops: &[Op<'c>],
        outputs: &[Value<'c>],
        gangs: Option<Size<'c>>,
    ) -> Op<'c> {
        let sizes = [
            ("num_gangs", gangs),
            ("num_workers", self.sizes.num_workers),
            ("vector_length", self.sizes.vector_length),
        ];
        let mut clauses = vec![Clause::new("parallel")];
        clauses.extend(sizes.into_iter().filter_map(|(name, size)| match size? {
            Size::Constant(size) => Some(Clause::new(name).with(None, Term::Integer(size))),
            Size::Value(size) => Some(Clause::new(name).with(None, Term::Value(size))),
            Size::Any => None,
        }));
        let b = Builder::before(ops[0]);
        let draft = b.op(oacc::LaunchOp).clauses(&clauses).attributes_from(self.launch, &["id"]);
        let piece = draft.results(&types_of(outputs)).regions(1).build();
        let (inside, _) = b.enter(piece.region(0), &[]);
        ops.iter().for_each(|op| inside.move_here(*op));
        inside.op(oacc::YieldOp::with(outputs)).build();
        self.pieces.push(piece);
        piece
    }
}
