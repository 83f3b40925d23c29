//! Splits a `kernels` construct into `parallel` ones.
//!
//! Each loop that gangs share is one. The control flow around those loops stays on the host, and
//! whatever else touches memory is a launch of one gang, since the data is on the device.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::{Block, Op, Value, types_of};
use pragmata_dialects::oacc::{Directive, Settings, Size};

use super::data;
use super::host::Host;
use super::runs::{Step, redirect, steps};
use crate::directives::feature::predicate;
use crate::lowering::oacc::schedule::{Schedule, Schedules, Sharing};
use crate::lowering::threads::nest::lower as lower_nest;
use crate::rewrite::builder::insertion::Builder;
use crate::support::report::Status;

struct Splitter<'a, 'c> {
    launch: Op<'c>,
    sizes: Settings<'c>,
    device: &'static [&'static str],
    schedules: &'a Schedules<'c>,
    pieces: Vec<Op<'c>>,
    host_loops: Vec<Op<'c>>,
}

/// Replaces `launch`, and returns the new launches.
pub fn split<'c>(
    launch: Op<'c>,
    schedules: &Schedules<'c>,
    host: &mut Host<'_, 'c>,
) -> Vec<Op<'c>> {
    host.report.record(launch, "", Status::Applied, "each loop that gangs share is a kernel");
    host.surround(launch, &data::implicit(launch), None);
    let device = host.offload.device_types();
    let sizes = Directive::of(launch).expect("a sealed construct").settings(device);
    let mut splitter =
        Splitter { launch, sizes, device, schedules, pieces: Vec::new(), host_loops: Vec::new() };
    // The host may come to branch on an answer, but only the device can give it.
    for answer in launch.find_all("feature.to_i1") {
        if !answer.ancestors().any(|outer| splitter.is_shared(outer)) {
            let uses = [answer.result(0).uses()];
            redirect(&uses, &splitter.enclose(&[answer], &answer.results(), None).results());
            answer.set_operand(0, predicate::copy(Builder::before(answer), answer.operand(0)));
            answer.parent().inspect(|piece| piece.move_before(launch));
        }
    }
    predicate::remove_unused(launch);
    splitter.block(launch.body());
    for op in splitter.host_loops {
        // A copy on the host would end up in the host's stale version of the variable.
        let copies = Directive::of(op).expect("a sealed loop").copies().into_iter();
        copies
            .filter(|(each, _)| each.role.is_reduction())
            .for_each(|(each, inside)| inside.replace_with(each.value));
        lower_nest(op, Schedule { lanes: None, may_reorder: false, ..schedules.of(op) }, None);
    }
    launch.replace_with(&Builder::before(launch).splice(launch.region(0), &[], "oacc.yield"));
    splitter.pieces
}

impl<'c> Splitter<'_, 'c> {
    fn is_shared(&self, op: Op<'c>) -> bool {
        op.is("oacc.nest") && self.schedules.of(op).sharing != Sharing::Whole
    }

    fn block(&mut self, block: Block<'c>) {
        let needs_host = |op: Op<'c>| {
            self.is_shared(op)
                || op.is("vector.print")
                || op.is("memref.dealloc") && op.block() == block
        };
        for step in steps(block, |op| op.visit().any(needs_host)) {
            match step {
                Step::Apart(nest) if self.is_shared(nest) => {
                    let uses =
                        Vec::from_iter(nest.results().into_iter().map(|result| result.uses()));
                    let own = Directive::of(nest).expect("a sealed loop").settings(self.device);
                    let gangs = own.gang.and_then(|gang| gang.num).or(self
                        .sizes
                        .num_gangs
                        .first()
                        .copied());
                    redirect(&uses, &self.enclose(&[nest], &nest.results(), gangs).results());
                }
                Step::Apart(op) => {
                    self.host_loops.extend(op.is("oacc.nest").then_some(op));
                    op.blocks().into_iter().for_each(|inner| self.block(inner));
                }
                Step::Run(run) if run.ops.iter().all(|op| op.is_effect_free()) => {}
                Step::Run(run) => {
                    let (values, uses) = run.outputs();
                    redirect(&uses, &self.enclose(&run.ops, &values, None).results());
                }
            }
        }
    }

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
        let sizes = sizes.into_iter().filter_map(|(name, size)| {
            Some(Clause::new(name).with(
                None,
                match size? {
                    Size::Constant(size) => Term::Integer(size),
                    Size::Value(size) => Term::Value(size),
                    Size::Any => return None,
                },
            ))
        });
        let place = Builder::before(ops[0]);
        let draft = place
            .op("oacc.launch")
            .clauses(&Vec::from_iter([Clause::new("parallel")].into_iter().chain(sizes)));
        let piece = draft
            .attributes_from(self.launch, &["id"])
            .results(&types_of(outputs))
            .regions(1)
            .build();
        let (inside, _) = place.enter(piece.region(0), &[]);
        ops.iter().for_each(|op| inside.take(*op));
        inside.op("oacc.yield").operands(outputs).build();
        self.pieces.push(piece);
        piece
    }
}
