//! Small rewrites that several passes share.

use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::ir::{FastMath, Op, Value, types_of};

use crate::analysis::flow::inputs;
use crate::analysis::recurrence::rounds;
use crate::builder::Builder;

/// Moves what computes `value` ahead of `scope`, in which it is invariant.
pub fn hoist<'c>(value: Value<'c>, scope: Op<'c>) {
    if let Some(op) = value.definition().filter(|_| value.is_within(scope)) {
        inputs(op).into_iter().for_each(|input| hoist(input, scope));
        op.move_before(scope);
    }
}

/// Replaces a call by an `scf.execute_region` with a copy of `function`'s body, and returns that.
pub fn inline<'c>(call: Op<'c>, function: Op<'c>) -> Op<'c> {
    let place = Builder::before(call);
    let body =
        place.op("scf.execute_region").results(&types_of(&call.results())).regions(1).build();
    let (inside, _) = place.enter(body.region(0), &[]);
    let copy = place.copy(function);
    let results = inside.splice(copy.region(0), &call.operands(), "func.return");
    inside.op("scf.yield").operands(&results).build();
    copy.erase();
    call.replace_with(&body.results());
    body
}

/// Gives leave to reorder the operations of `route`.
pub fn allow_reordering<'c>(route: impl IntoIterator<Item = Op<'c>>) {
    route.into_iter().filter(|op| rounds(*op)).for_each(|op| op.allow(FastMath::REASSOCIATE));
}

/// Gives an OpenACC directive one more clause, as the last that holds on every device.
pub fn add_clause<'c>(directive: Op<'c>, new: Clause<'c>) {
    let mut clauses = clause::read(directive).unwrap_or_default();
    let place = clauses.iter().position(|clause| clause.name == "device_type");
    clauses.insert(place.unwrap_or(clauses.len()), new);
    let (list, values) = clause::encode(directive.context(), &clauses);
    directive.set_attribute(CLAUSES, list);
    directive.set_operands(&values);
}
