//! The calls by which the host drives a device.

use melior::ir::r#type::{FunctionType, MemRefType};
use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_interface::calls::{self, Motion};
use pragmata_interface::{Description, Kernel};

use super::formula::Formulas;
use super::offload::Offload;
use super::parts;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::Strides;
use crate::support::report::{Report, place_of};

/// What the lowering of one module gathers.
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
        parts::describe(self.module, &self.description);
        self.report.store(self.module);
    }

    /// Keeps `variables` on the device while `op` runs, if `condition` holds or is absent.
    pub fn surround(
        &mut self,
        op: Op<'c>,
        variables: &[(Motion, Value<'c>)],
        condition: Option<Value<'c>>,
    ) {
        if variables.is_empty() {
            return;
        }
        let site = self.description.sites.len();
        self.description.sites.push(place_of(op.location()));
        Builder::before(op).when(condition, |place| {
            let mut words = Vec::new();
            for (motion, memref) in variables {
                let Strides { start, sizes, strides, element } = Strides::of(place, *memref);
                words.extend([
                    place.index(motion.to_word()),
                    start,
                    element,
                    place.index(sizes.len() as i64),
                ]);
                words.extend(sizes.into_iter().zip(strides).flat_map(<[_; 2]>::from));
            }
            self.call(
                place,
                calls::ENTER,
                &[&[place.index(site as i64)], &list(place, &words)[..]].concat(),
            );
        });
        Builder::after(op).when(condition, |place| self.call(place, calls::EXIT, &[]));
    }

    /// Runs `kernel`, with one index among `words` for each of its arguments.
    pub fn launch(
        &mut self,
        place: Builder<'c>,
        kernel: Kernel,
        gangs: Value<'c>,
        words: &[Value<'c>],
    ) {
        let number = place.index(self.description.kernels.len() as i64);
        self.description.kernels.push(kernel);
        self.call(place, calls::LAUNCH, &[[number, gangs], list(place, words)].concat());
    }

    /// Has the host wait for the device at the end of `construct`, once all its data has moved.
    pub fn wait_after(&self, construct: Op<'c>) {
        self.call(Builder::after(construct), calls::WAIT, &[]);
    }

    fn call(&self, place: Builder<'c>, name: &str, arguments: &[Value<'c>]) {
        if self.module.lookup(name).is_none() {
            let inputs = vec![place.context().index_type(); arguments.len()];
            Builder::at_start(self.module.body(), self.module.location())
                .function(name, FunctionType::new(place.context(), &inputs, &[]));
        }
        place.call(name, arguments, &[]);
    }
}

/// The address and the length of an array that holds `words`.
fn list<'c>(place: Builder<'c>, words: &[Value<'c>]) -> [Value<'c>; 2] {
    let index = place.context().index_type();
    let ty = MemRefType::new(index, &[words.len() as i64], None, None);
    let array = place.function_entry().op("memref.alloca").segments(&[&[], &[]]).value(ty.into());
    (0..)
        .zip(words)
        .for_each(|(position, word)| place.store(*word, array, &[place.index(position)]));
    let address =
        place.op("memref.extract_aligned_pointer_as_index").operands(&[array]).value(index);
    [address, place.index(words.len() as i64)]
}
