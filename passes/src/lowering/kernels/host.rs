//! Builds the host's calls into the runtime, which move data and launch kernels.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Description, Kernel, calls};

use super::footprints::Footprints;
use super::formula::Formulas;
use super::offload::Offload;
use super::partition;
use crate::lowering::offload::image;
use crate::lowering::offload::runtime::Runtime;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::address;
use crate::support::report::Report;

/// The state of the lowering of one module.
pub struct Host<'a, 'c> {
    pub module: Op<'c>,
    pub offload: &'a Offload,
    pub report: Report<'c>,
    pub formulas: Formulas<'c>,
    /// Those of the launch that is being lowered.
    pub footprints: Footprints<'c>,
    description: Description,
}

impl<'a, 'c> Host<'a, 'c> {
    pub fn new(module: Op<'c>, offload: &'a Offload, report: Report<'c>) -> Self {
        let description = Description::new(offload.target.triple());
        Self {
            module,
            offload,
            report,
            formulas: Formulas::default(),
            footprints: Footprints::new(),
            description,
        }
    }

    pub fn close(self) {
        partition::describe(self.module, &self.description);
        self.report.store(self.module);
    }

    /// Has the host run `op` within an implicit data region, to which `add` gives its variables.
    pub fn map_around(&self, op: Op<'c>, add: impl FnOnce(Runtime<'c>)) {
        if self.offload.device.is_some() {
            let runtime = Runtime(Builder::before(op));
            let depth = runtime.open("launch", None, None);
            add(runtime);
            runtime.begin();
            Runtime(Builder::after(op)).close(depth);
        }
    }

    /// Runs `kernel`, with one index among `words` for each of its arguments.
    pub fn launch(
        &mut self,
        b: Builder<'c>,
        kernel: Kernel,
        gangs: Value<'c>,
        words: &[Value<'c>],
    ) {
        let (number, count) = (self.description.kernels.len() as i64, words.len() as i64);
        self.description.kernels.push(kernel);
        if self.offload.device.is_none() {
            return;
        }
        let ty = MemRefType::new(b.context().index_type(), &[count], None, None);
        let array = b.function_entry().op(memref::AllocaOp::with(&[], &[])).value(ty.into());
        (0..).zip(words).for_each(|(position, word)| b.store(*word, array, &[b.index(position)]));
        let arguments = [
            image::address(Runtime(b)),
            b.i64(number),
            gangs,
            address(b, array, &[]),
            b.i64(count),
        ];
        Runtime(b).call(calls::LAUNCH, &arguments, None);
    }
}
