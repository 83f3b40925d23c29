//! Small rewrites that several passes share.

use std::collections::HashSet;

use melior::ir::Location;
use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::ir::{FastMath, Op, Value, types_of};

use crate::analysis::flow::inputs;
use crate::analysis::recurrence::rounds;
use crate::builder::Builder;
use crate::oacc::Shape;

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
    inside.finish(&results);
    copy.erase();
    call.replace_with(&body.results());
    body
}

/// Gives leave to reorder the operations of `route`.
pub fn allow_reordering<'c>(route: impl IntoIterator<Item = Op<'c>>) {
    route.into_iter().filter(|op| rounds(*op)).for_each(|op| op.allow(FastMath::REASSOCIATE));
}

/// Replaces the clauses of an OpenACC directive.
pub fn set_clauses<'c>(directive: Op<'c>, clauses: &[Clause<'c>]) {
    let (list, values) = clause::encode(directive.context(), clauses);
    directive.set_attribute(CLAUSES, list);
    directive.set_operands(&values);
}

/// Gives an OpenACC directive one more clause, as the last that holds on every device.
pub fn add_clause<'c>(directive: Op<'c>, new: Clause<'c>) {
    let mut clauses = clause::read(directive).unwrap_or_default();
    let place = clauses.iter().position(|clause| clause.name == "device_type");
    clauses.insert(place.unwrap_or(clauses.len()), new);
    set_clauses(directive, &clauses);
}

/// Erases the operations within `scope` that have no effect and no use.
pub fn remove_dead_code(scope: Op<'_>) {
    for op in scope.walk().into_iter().skip(1).rev() {
        if !op.results().is_empty()
            && op.regions().is_empty()
            && op.is_unused()
            && op.is_effect_free()
        {
            op.erase();
        }
    }
}

/// Replaces a copy between ranked memrefs by loops, whose loads and stores get the locations `at`.
pub fn copy_by_loops<'c>(copy: Op<'c>, at: [Location<'c>; 2]) {
    let memrefs = [copy.operand(0), copy.operand(1)];
    Shape::of(memrefs[0]).for_each(Builder::before(copy), memrefs, &|place, [from, into]| {
        into.store(place.located(at[1]), from.load(place.located(at[0])));
    });
    copy.erase();
}

/// A name that starts with `stem`, ends in a number, and belongs to no symbol of `module`.
pub fn fresh_name(module: Op<'_>, stem: &str) -> String {
    let taken: HashSet<_> = module.body().ops().into_iter().filter_map(Op::symbol_name).collect();
    let mut names = (0..).map(|number| format!("{stem}{number}"));
    names.find(|name| !taken.contains(name.as_str())).expect("names do not run out")
}
