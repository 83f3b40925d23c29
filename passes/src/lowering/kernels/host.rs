//! Builds the host's calls into the runtime, which move data and launch kernels.

use melior::ir::r#type::{FunctionType, MemRefType};
use pragmata_dialects::prelude::*;
use pragmata_interface::calls::{self, Motion};
use pragmata_interface::{Description, Kernel};

use super::formula::Formulas;
use super::offload::Offload;
use super::partition;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::Strides;
use crate::support::report::{Report, position_of};

/// The state of the lowering of one module.
pub struct Host<'a, 'c> {
    pub module: Op<'c>,
    pub offload: &'a Offload,
    pub report: Report<'c>,
    pub formulas: Formulas<'c>,
    description: Description,
}

impl<'a, 'c> Host<'a, 'c> {
    pub fn new(module: Op<'c>, offload: &'a Offload, report: Report<'c>) -> Self {
        let description = Description::new(offload.target.triple());
        Self { module, offload, report, formulas: Formulas::default(), description }
    }

    pub fn close(mut self) {
        if self.offload.device.is_none() {
            self.description.sites.clear();
        }
        partition::describe(self.module, &self.description);
        self.report.store(self.module);
    }

    /// Maps `variables` to the device while `op` runs, if `condition` holds or is absent.
    pub fn map_around(
        &mut self,
        op: Op<'c>,
        variables: &[(Motion, Value<'c>)],
        condition: Option<Value<'c>>,
    ) {
        if variables.is_empty() {
            return;
        }
        let site = self.description.sites.len();
        self.description.sites.push(position_of(op.location()));
        Builder::before(op).when(condition, |b| {
            let mut words = Vec::new();
            for (motion, memref) in variables {
                let Strides { start, sizes, strides, element } = Strides::of(b, *memref);
                let flags = b.index(motion.to_word());
                words.extend([flags, start, element, b.index(sizes.len() as i64)]);
                words.extend(sizes.into_iter().zip(strides).flat_map(<[_; 2]>::from));
            }
            self.call(b, calls::ENTER, &[&[b.index(site as i64)], &list(b, &words)[..]].concat());
        });
        Builder::after(op).when(condition, |b| self.call(b, calls::EXIT, &[]));
    }

    /// Runs `kernel`, with one index among `words` for each of its arguments.
    pub fn launch(
        &mut self,
        b: Builder<'c>,
        kernel: Kernel,
        gangs: Value<'c>,
        words: &[Value<'c>],
    ) {
        let number = b.index(self.description.kernels.len() as i64);
        self.description.kernels.push(kernel);
        self.call(b, calls::LAUNCH, &[[number, gangs], list(b, words)].concat());
    }

    /// Has the host wait for the device at the end of `construct`, once all its data has moved.
    pub fn wait_after(&self, construct: Op<'c>) {
        self.call(Builder::after(construct), calls::WAIT, &[]);
    }

    fn call(&self, b: Builder<'c>, name: &str, arguments: &[Value<'c>]) {
        if self.module.lookup(name).is_none() {
            let inputs = vec![b.context().index_type(); arguments.len()];
            Builder::at_start(self.module.body(), self.module.location())
                .function(name, FunctionType::new(b.context(), &inputs, &[]));
        }
        b.call(name, arguments, &[]);
    }
}

/// The address and the length of an array that holds `words`.
fn list<'c>(b: Builder<'c>, words: &[Value<'c>]) -> [Value<'c>; 2] {
    let index = b.context().index_type();
    let ty = MemRefType::new(index, &[words.len() as i64], None, None);
    let array = b.function_entry().op(memref::AllocaOp::with(&[], &[])).value(ty.into());
    (0..).zip(words).for_each(|(position, word)| b.store(*word, array, &[b.index(position)]));
    let address = b.op(memref::ExtractAlignedPointerAsIndexOp::with(array)).value(index);
    [address, b.index(words.len() as i64)]
}
