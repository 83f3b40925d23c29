//! Small rewrites that several passes share.

use std::collections::HashSet;

use melior::ir::attribute::DenseI32ArrayAttribute;
use melior::ir::r#type::FunctionType;
use melior::ir::{Location, Type};
use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::ir::{AttributeExt, ContextExt, FastMath, LocationExt, Op, Value, types_of};

use crate::analysis::calls::has_body;
use crate::analysis::flow::inputs;
use crate::analysis::loops::Loop;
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

/// Whether `call` names `function`, and hands it its arguments as they are.
pub fn can_inline<'c>(call: Op<'c>, function: Op<'c>) -> bool {
    let attributes = function.attribute("arg_attrs").and_then(|list| list.as_array());
    matches!(call.name(), "func.call" | "llvm.call")
        && call.has_attribute("callee")
        && has_body(function)
        && types_of(&call.operands()) == types_of(&function.body().arguments())
        && attributes.into_iter().flatten().all(|each| each.field("llvm.byval").is_none())
}

/// Replaces a call by an `scf.execute_region` with a copy of `function`'s body, and returns that.
pub fn inline<'c>(call: Op<'c>, function: Op<'c>) -> Op<'c> {
    let place = Builder::before(call);
    let body =
        place.op("scf.execute_region").results(&types_of(&call.results())).regions(1).build();
    let (inside, _) = place.enter(body.region(0), &[]);
    let copy = place.copy(function);
    let results =
        inside.splice(copy.region(0), &call.operands(), &format!("{}.return", function.dialect()));
    inside.finish(&results);
    copy.erase();
    call.replace_with(&body.results());
    body
}

/// Puts an `scf.execute_region` around `op`, and returns that.
pub fn enclose(op: Op<'_>) -> Op<'_> {
    let place = Builder::before(op);
    let frame = place.op("scf.execute_region").results(&types_of(&op.results())).regions(1).build();
    op.results().into_iter().zip(frame.results()).for_each(|(old, new)| old.replace_with(new));
    let (inside, _) = place.enter(frame.region(0), &[]);
    inside.take(op);
    inside.finish(&op.results());
    frame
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

/// A copy of `function` called `name`, which only this module can call.
pub fn private_copy<'c>(function: Op<'c>, name: &str) -> Op<'c> {
    let (copy, context) = (Builder::after(function).copy(function), function.context());
    copy.set_attribute("sym_name", context.string(name));
    copy.set_attribute("sym_visibility", context.string("private"));
    ["llvm.emit_c_interface", "llvm.linkage"]
        .into_iter()
        .for_each(|name| copy.remove_attribute(name));
    copy
}

/// Calls a function of a C library, declaring it in `module` unless the program has.
pub fn call_library<'c>(
    place: Builder<'c>,
    module: Op<'c>,
    name: &str,
    arguments: &[Value<'c>],
    result: Type<'c>,
) -> Value<'c> {
    let context = place.context();
    let declared = module.lookup(name).unwrap_or_else(|| {
        Builder::at_start(module.body(), module.location())
            .function(name, FunctionType::new(context, &types_of(arguments), &[result]))
    });
    match declared.name() {
        "llvm.func" => (place.op("llvm.call").segments(&[arguments, &[]]))
            .attribute("callee", context.symbol(name))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(context, &[]).into())
            .value(result),
        _ => place.call(name, arguments, &[result]).result(0),
    }
}

/// Marks a loop's location with its rank among the loops that have come from there.
pub const DIMENSION: &str = "dimension";

/// Lets a report tell apart the loops that one operation has become, given their `counters`.
pub fn number_dimensions(counters: &[Value<'_>]) {
    for (counter, dimension) in counters.iter().zip(0..).skip(1) {
        let Some(Loop { op }) = Loop::counted_by(*counter) else { continue };
        let context = op.context();
        op.set_location(op.location().with_mark(context, DIMENSION, context.integer(dimension)));
    }
}
