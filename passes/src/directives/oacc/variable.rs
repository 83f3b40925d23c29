//! A private, firstprivate or reduction variable of a sealed construct, and the life of its copies.

use melior::ir::{Attribute, TypeLike};
use pragmata_dialects::ir::{AttributeExt, Op, Value};
use pragmata_dialects::oacc::{Directive, Operator, Role};

use crate::analysis::alias::{LoadOrStore, uses_through_views};
use crate::analysis::calls::{is_call, reachable};
use crate::analysis::dataflow::Slice;
use crate::analysis::recurrence;
use crate::analysis::reduction::{Combiner, applied_by};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::reduction::{self, combine, identity};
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
    /// Passes on the leave that a reduction gives to reorder its updates within `construct`.
    pub fn allow_reordering(self, construct: Op<'c>) {
        if self.role.is_reduction() {
            reduction::allow_reordering(recurrence::through_memory(
                construct,
                &accesses(self.inside),
            ));
        }
    }

    pub fn combiner(self, operator: Operator) -> Combiner {
        Combiner { ignores_nan: self.ignores_nan, ..operator.into() }
    }

    /// The same clause, as if it named `original`.
    pub fn over(self, original: Value<'c>) -> Self {
        Self { shape: Shape { original, ..self.shape }, ..self }
    }

    /// A new copy with its first value.
    pub fn open(self, place: Builder<'c>) -> Copy<'c> {
        let (storage, heap) = match self.shape.on_stack(place) {
            Some(storage) => (storage, None),
            None => {
                let (storage, buffer) = self.shape.on_heap(place);
                (storage, Some(buffer))
            }
        };
        self.initialize(place, storage);
        Copy { value: fresh_scratch(place, storage), heap }
    }

    pub fn initialize(self, place: Builder<'c>, copy: Value<'c>) {
        match self.role {
            Role::Private => {}
            Role::FirstPrivate => self.assign(place, copy, self.shape.original),
            Role::Reduction(operator) => self.shape.for_each(place, [copy], &|place, [element]| {
                element.store(place, identity(place, operator, element.ty));
            }),
            Role::Recipe { init, .. } => _ = place.call(init, &[copy, self.shape.original], &[]),
        }
    }

    pub fn assign(self, place: Builder<'c>, into: Value<'c>, from: Value<'c>) {
        self.shape.for_each(place, [into, from], &|place, [into, from]| {
            into.store(place, from.load(place))
        });
    }

    /// Combines the partial result `from` into the variable, if this is a reduction.
    pub fn reduce(self, place: Builder<'c>, from: Value<'c>) {
        let into = self.shape.original;
        match self.role {
            Role::Reduction(operator) => {
                self.shape.for_each(place, [into, from], &|place, [into, from]| {
                    let combiner = self.combiner(operator);
                    into.store(place, combine(place, combiner, into.load(place), from.load(place)));
                })
            }
            Role::Recipe { combine, .. } => _ = place.call(combine, &[into, from], &[]),
            Role::Private | Role::FirstPrivate => {}
        }
    }
}

/// Storage for one copy.
pub struct Copy<'c> {
    pub value: Value<'c>,
    heap: Option<Value<'c>>,
}

impl<'c> Copy<'c> {
    /// Storage that something else owns.
    pub fn borrowed(place: Builder<'c>, storage: Value<'c>) -> Self {
        Self { value: scratch(place, storage), heap: None }
    }

    pub fn close(self, place: Builder<'c>) {
        if let Some(buffer) = self.heap {
            free(place, buffer);
        }
    }
}

pub fn variables<'c>(directive: &Directive<'c>) -> Vec<Variable<'c>> {
    let pointees = directive.op.attribute("pointees").and_then(|list| list.as_array());
    let mut pointees = pointees.into_iter().flatten().filter_map(|pointee| pointee.as_type());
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
fn accesses(copy: Value<'_>) -> Vec<LoadOrStore<'_>> {
    let mut found = Vec::new();
    for each in uses_through_views(copy) {
        found.extend(LoadOrStore::of(each.user));
        let inner = Directive::of(each.user).map(|inner| inner.copies()).unwrap_or_default();
        let reduced = inner
            .into_iter()
            .filter(|(variable, _)| variable.value == copy && variable.role.is_reduction());
        found.extend(reduced.flat_map(|(_, inside)| accesses(inside)));
    }
    found
}

/// Whether the program lets a number beat a NaN when it updates `copy`.
fn ignores_nan<'c>(copy: Value<'c>, scope: Op<'c>) -> bool {
    let loaded = Vec::from_iter(accesses(copy).into_iter().filter(|a| !a.writes).map(|a| a.value));
    let slice = Slice::forward(&loaded, scope);
    let mut steps = slice.values().filter_map(Value::definition).flat_map(|op| match is_call(op) {
        true => reachable(op),
        false => vec![op],
    });
    steps.any(|op| applied_by(op).is_some_and(|combiner| combiner.ignores_nan))
}

/// Tells later passes that iterations share `storage`, though the program says they do not.
pub fn scratch<'c>(place: Builder<'c>, storage: Value<'c>) -> Value<'c> {
    place.op("hint.scratch").operands(&[storage]).value(storage.ty())
}

pub fn fresh_scratch<'c>(place: Builder<'c>, storage: Value<'c>) -> Value<'c> {
    let view = scratch(place, storage);
    view.definition().inspect(|op| op.set_attribute(FRESH, Attribute::unit(place.context())));
    view
}
