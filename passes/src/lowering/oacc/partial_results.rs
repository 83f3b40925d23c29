//! Where gangs keep the partial results of a reduction.

use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::is_invariant;
use crate::directives::oacc::structure::nests;
use crate::directives::oacc::variable::{Variable, variables};
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::storage::allocate;

/// A buffer with one slice for each gang's partial result of one variable.
#[derive(Clone, Copy)]
pub struct Slices<'c> {
    pub variable: Variable<'c>,
    pub buffer: Value<'c>,
    bytes: Value<'c>,
}

impl<'c> Slices<'c> {
    /// Allocates one for each of `gangs`.
    pub fn new(host: Builder<'c>, variable: Variable<'c>, gangs: Value<'c>) -> Self {
        let bytes = variable.shape.slice_bytes(host);
        let buffer = allocate(host, host.context().int_type(8), host.multiply(bytes, gangs));
        Self { variable, buffer, bytes }
    }

    pub fn of_gang(self, b: Builder<'c>, gang: Value<'c>) -> Value<'c> {
        self.variable.shape.slice(b, self.buffer, b.multiply(gang, self.bytes))
    }
}

/// Where a loop reduces into a variable that all gangs share, each gang gets a copy for the whole
/// of `launch`, and the loop reduces into that. Returns those variables.
pub fn adopt_shared_reductions(launch: Op<'_>) -> Vec<Variable<'_>> {
    let mut adopted: Vec<Variable> = Vec::new();
    for nest in nests(launch).into_iter().filter_map(Directive::of) {
        for mut variable in variables(&nest).into_iter().filter(|each| each.role.is_reduction()) {
            let written = variable.shape.original;
            if !is_invariant(written, launch) {
                continue;
            }
            hoist(written, launch);
            let is_same =
                |other: &&Variable| (other.shape.original, other.role) == (written, variable.role);
            let inside = adopted.iter().find(is_same).map(|other| other.inside);
            let inside = inside.unwrap_or_else(|| {
                variable.inside = launch.body().add_argument(written.ty(), launch.location());
                adopted.push(variable);
                variable.inside
            });
            let renamed = |each| if each == written { inside } else { each };
            nest.op.set_operands(&Vec::from_iter(nest.op.operands().into_iter().map(renamed)));
        }
    }
    adopted
}
