//! The rules `independent-race` and `size-invariant`.

use pragmata_dialects::oacc::{Compute, Directive, Mode, OaccClause, Size};
use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{Callees, MemoryAccess, accesses_of, copied_variable};
use crate::analysis::alias::{Origin, origin, root};
use crate::analysis::calls::{function_around, is_call};
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::race::find_race;
use crate::directives::oacc::marks::{is_in_order, keep_in_order};
use crate::directives::oacc::structure::{is_shared_within_gang, on_some_device, parent};
use crate::support::report::line_of;

/// If `nest` is declared independent and certainly is not, keeps it in order and warns.
pub fn serialize_if_racy<'c>(nest: &Directive<'c>) -> Option<Diagnostic<'c>> {
    let op = nest.op;
    if is_in_order(op) || !on_some_device(nest, |_, mode| mode == Mode::Independent) {
        return None;
    }
    // Under `parallel` and in a routine, what is declared around the loop belongs to one gang,
    // which runs its share in order.
    let gang_scope = match parent(nest) {
        Some(launch) => (launch.compute() == Some(Compute::Parallel)).then_some(launch.op),
        None => function_around(op),
    };
    let has_lanes = is_shared_within_gang(nest);
    let is_shared = |access: &MemoryAccess<'c>| {
        let storage = root(access.base);
        let role = copied_variable(storage).map(|variable| variable.role);
        let is_declared_in = |scope| may_belong_to(scope, storage);
        !is_declared_in(op)
            && !role.is_some_and(|role| role.is_reduction())
            && (has_lanes || !gang_scope.is_some_and(is_declared_in))
    };
    let accesses = op.walk().into_iter().filter(|inner| LoadOrStoreOp::unmasked(*inner).is_some());
    let accesses = accesses.filter_map(|inner| accesses_of(inner, &mut Callees::new())).flatten();
    let (write, other) = find_race(Loop { op }, &Vec::from_iter(accesses.filter(is_shared)))?;
    let [here, there] = [write, other].map(|access| line_of(access.location()));
    let why = format!("what one iteration writes{here}, another certainly touches{there}");
    keep_in_order(op, &why);

    let what = "the iterations of this loop are not independent, so it runs in order";
    let mut warning = op.warning("independent-race", what);
    warning = warning.note(write.location(), "one iteration writes an element here");
    if other != write {
        warning = warning.note(other.location(), "and another touches the same element here");
    }
    let help = "use 'private', 'reduction' or an atomic for it, or mark the loop 'seq' or 'auto'";
    Some(warning.help(help))
}

/// Whether each run of `scope` may have `storage` to itself: it has declared it, has got it from a
/// call, or has loaded its address from such memory.
fn may_belong_to<'c>(scope: Op<'c>, storage: Value<'c>) -> bool {
    let is_own_address = |op: Op<'c>| {
        let load = LoadOrStoreOp::unmasked(op);
        is_call(op) || load.is_some_and(|it| may_belong_to(scope, root(it.memory())))
    };
    storage.is_within(scope)
        && (copied_variable(storage).is_some()
            || origin(storage) == Origin::Allocation
            || storage.definition().is_some_and(is_own_address))
}

/// Warns if the worker count or vector length of `nest` varies within its `kernels` construct.
pub fn check_sizes<'c>(nest: &Directive<'c>) -> Option<Diagnostic<'c>> {
    let launch = parent(nest).filter(|launch| launch.compute() == Some(Compute::Kernels))?.op;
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
