//! The private, firstprivate and reduction variables of a sealed construct, and the code that
//! allocates, initializes, combines and frees their copies.

use pragmata_dialects::oacc::{Directive, Operator, Role};
use pragmata_dialects::prelude::*;

use super::marks::pointees;
use crate::analysis::alias::uses_through_views;
use crate::analysis::calls::{is_call, reachable};
use crate::analysis::dataflow::Slice;
use crate::analysis::recurrence;
use crate::analysis::reduction::{Combiner, applied_by};
use crate::rewrite::builder::Builder;
use crate::rewrite::fast_math;
use crate::rewrite::reduction::{combine, identity};
use crate::rewrite::storage::{Shape, free};
use crate::support::marks::FRESH;

/// A variable of a sealed construct.
#[derive(Clone, Copy, Debug)]
pub struct Variable<'c> {
    pub shape: Shape<'c>,
    pub role: Role<'c>,
    /// The block argument that stands for its copy.
    pub inside: Value<'c>,
    ignores_nan: bool,
}

impl<'c> Variable<'c> {
    /// If this is a reduction, permits its updates in `construct` to be reassociated.
    pub fn allow_reordering(self, construct: Op<'c>) {
        if self.role.is_reduction() {
            let updates = recurrence::through_memory(construct, &accesses(self.inside));
            fast_math::allow_reordering(updates);
        }
    }

    pub fn combiner(self, operator: Operator) -> Combiner {
        Combiner { ignores_nan: self.ignores_nan, ..operator.into() }
    }

    /// The same clause, as if it named `original`.
    pub fn over(self, original: Value<'c>) -> Self {
        Self { shape: Shape { original, ..self.shape }, ..self }
    }

    /// Allocates and initializes a copy.
    pub fn open(self, b: Builder<'c>) -> PrivateCopy<'c> {
        let on_heap = || {
            let (storage, buffer) = self.shape.on_heap(b);
            (storage, Some(buffer))
        };
        let (storage, heap) = self.shape.on_stack(b).map_or_else(on_heap, |slot| (slot, None));
        self.initialize(b, storage);
        PrivateCopy { value: fresh_scratch(b, storage), heap }
    }

    pub fn initialize(self, b: Builder<'c>, copy: Value<'c>) {
        match self.role {
            Role::Private => {}
            Role::FirstPrivate => self.assign(b, copy, self.shape.original),
            Role::Reduction(operator) => self.shape.for_each(b, [copy], &|b, [element]| {
                element.store(b, identity(b, operator, element.ty));
            }),
            Role::Recipe { init, .. } => _ = b.call(init, &[copy, self.shape.original], &[]),
        }
    }

    pub fn assign(self, b: Builder<'c>, into: Value<'c>, from: Value<'c>) {
        self.shape.for_each(b, [into, from], &|b, [into, from]| into.store(b, from.load(b)));
    }

    /// Combines the partial result `from` into the variable, if this is a reduction.
    pub fn reduce(self, b: Builder<'c>, from: Value<'c>) {
        let into = self.shape.original;
        match self.role {
            Role::Reduction(operator) => {
                self.shape.for_each(b, [into, from], &|b, [into, from]| {
                    let combiner = self.combiner(operator);
                    into.store(b, combine(b, combiner, into.load(b), from.load(b)));
                })
            }
            Role::Recipe { combine, .. } => _ = b.call(combine, &[into, from], &[]),
            Role::Private | Role::FirstPrivate => {}
        }
    }
}

/// Storage for one copy.
pub struct PrivateCopy<'c> {
    pub value: Value<'c>,
    heap: Option<Value<'c>>,
}

impl<'c> PrivateCopy<'c> {
    /// Storage that something else owns.
    pub fn borrowed(b: Builder<'c>, storage: Value<'c>) -> Self {
        Self { value: scratch(b, storage), heap: None }
    }

    pub fn close(self, b: Builder<'c>) {
        if let Some(buffer) = self.heap {
            free(b, buffer);
        }
    }
}

pub fn variables<'c>(directive: &Directive<'c>) -> Vec<Variable<'c>> {
    let mut pointees = pointees(directive.op).into_iter().filter_map(|each| each.as_type());
    let variable = |(variable, inside): (pragmata_dialects::oacc::Variable<'c>, _)| {
        let (original, role) = (variable.value, variable.role);
        let pointee = original.ty().is_llvm_pointer_type().then(|| pointees.next()).flatten();
        let is_extremum = matches!(role, Role::Reduction(Operator::Max | Operator::Min));
        let ignores_nan = is_extremum && ignores_nan(inside, directive.op);
        Variable { shape: Shape { pointee, ..Shape::of(original) }, role, inside, ignores_nan }
    };
    directive.copies().into_iter().map(variable).collect()
}

/// The loads and stores of `copy`, and of the copies that inner loops make of it.
fn accesses(copy: Value<'_>) -> Vec<LoadOrStoreOp<'_>> {
    let mut found = Vec::new();
    for each in uses_through_views(copy) {
        found.extend(LoadOrStoreOp::unmasked(each.user));
        let inner = Directive::of(each.user).map(|inner| inner.copies()).unwrap_or_default();
        let reduced = inner.iter().filter(|(it, _)| it.value == copy && it.role.is_reduction());
        found.extend(reduced.flat_map(|(_, inside)| accesses(*inside)));
    }
    found
}

/// Whether the updates of `copy` prefer a number to a NaN, as `maxnumf` does.
fn ignores_nan<'c>(copy: Value<'c>, scope: Op<'c>) -> bool {
    let loaded =
        Vec::from_iter(accesses(copy).into_iter().filter(|a| !a.writes()).map(|a| a.value()));
    let slice = Slice::forward(&loaded, scope);
    let mut steps = slice.values().filter_map(Value::definition).flat_map(|op| match is_call(op) {
        true => reachable(op),
        false => vec![op],
    });
    steps.any(|op| applied_by(op).is_some_and(|combiner| combiner.ignores_nan))
}

/// Tells later passes that iterations share `storage`, though the program says they do not.
pub fn scratch<'c>(b: Builder<'c>, storage: Value<'c>) -> Value<'c> {
    b.op(hint::ScratchOp::with(storage)).value(storage.ty())
}

/// The same, for storage that was just allocated and that nothing else refers to.
pub fn fresh_scratch<'c>(b: Builder<'c>, storage: Value<'c>) -> Value<'c> {
    let view = scratch(b, storage);
    view.definition().inspect(|op| op.set_attribute(FRESH, Attribute::unit(b.context())));
    view
}
