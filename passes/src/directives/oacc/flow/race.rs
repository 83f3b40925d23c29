//! `independent-race` and `size-invariant`. A loop whose promise is certainly false keeps its order.

use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{Compute, Directive, Mode, OaccClause, Size};

use crate::analysis::accesses::{Callees, MemoryAccess, copied_variable, of_op};
use crate::analysis::alias::{LoadOrStore, Origin, origin, root};
use crate::analysis::calls::function_around;
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::race::find_race;
use crate::directives::oacc::marks::{is_in_order, keep_in_order};
use crate::directives::oacc::structure::{is_shared_within_gang, on_some_device, parent};
use crate::support::report::line_of;

pub fn check<'c>(nest: &Directive<'c>, faults: &mut Vec<Diagnostic<'c>>) {
    let launch = parent(nest);
    if !is_in_order(nest.op) && on_some_device(nest, |_, mode| mode == Mode::Independent) {
        faults.extend(race(nest, launch.as_ref()));
    }
    if let Some(launch) = launch.filter(|launch| launch.compute() == Some(Compute::Kernels)) {
        faults.extend(varying_size(nest, launch.op));
    }
}

fn race<'c>(nest: &Directive<'c>, launch: Option<&Directive<'c>>) -> Option<Diagnostic<'c>> {
    let op = nest.op;
    // Under `parallel` and in a routine, what is declared around the loop belongs to one gang,
    // which runs its share in order.
    let gang_scope = match launch {
        Some(launch) => (launch.compute() == Some(Compute::Parallel)).then_some(launch.op),
        None => function_around(op),
    };
    let has_lanes = is_shared_within_gang(nest);
    let is_shared = |access: &MemoryAccess<'c>| {
        let storage = root(access.base);
        let role = copied_variable(storage).map(|variable| variable.role);
        let is_declared_in = |scope| {
            storage.is_within(scope) && (role.is_some() || origin(storage) == Origin::Allocation)
        };
        !is_declared_in(op)
            && !role.is_some_and(|role| role.is_reduction())
            && (has_lanes || !gang_scope.is_some_and(is_declared_in))
    };
    let accesses = op.walk().into_iter().filter(|inner| LoadOrStore::of(*inner).is_some());
    let accesses = accesses.filter_map(|inner| of_op(inner, &mut Callees::new())).flatten();
    let (write, other) = find_race(Loop { op }, &Vec::from_iter(accesses.filter(is_shared)))?;
    let [here, there] = [write, other].map(|access| line_of(access.location()));
    keep_in_order(
        op,
        &format!("what one iteration writes{here}, another certainly touches{there}"),
    );

    let mut warning = (op.warning(
        "independent-race",
        "the iterations of this loop are not independent, so it runs in order",
    ))
    .note(write.location(), "one iteration writes an element here");
    if other != write {
        warning = warning.note(other.location(), "and another touches the same element here");
    }
    Some(
        warning.help(
            "use 'private', 'reduction' or an atomic for it, or mark the loop 'seq' or 'auto'",
        ),
    )
}

fn varying_size<'c>(nest: &Directive<'c>, launch: Op<'c>) -> Option<Diagnostic<'c>> {
    let loops = nest.op.ancestors().take_while(|op| *op != launch).filter_map(Loop::of);
    let changing = Vec::from_iter(loops.flat_map(|around| around.op.body().arguments()));
    let varying = Slice::forward(&changing, launch);
    let (clause, _) = nest.clauses.iter().find(|(_, meaning)| {
        let (OaccClause::Worker(size) | OaccClause::Vector(size)) = meaning else { return false };
        matches!(size, Some(Size::Value(size)) if varying.contains(*size))
    })?;
    let what = format!("the size in '{}' changes within the 'kernels' construct", clause.name);
    let warning =
        nest.op.warning("size-invariant", what).note(launch.location(), "the construct is here");
    Some(warning.help("compute one size ahead of it"))
}
