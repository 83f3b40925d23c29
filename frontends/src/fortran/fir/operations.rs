//! What we need to know of flang's operations.

use std::iter::successors;

use melior::ir::TypeLike;
use melior::ir::attribute::DenseI32ArrayAttribute;
use pragmata_dialects::ir::{AttributeExt, Op, Value};
use pragmata_passes::analysis::calls::has_body;
use pragmata_passes::analysis::dataflow::captures;
use pragmata_passes::rewrite::builder::Builder;

use crate::fortran::constructs::may_take_gangs;
use crate::fortran::form::peel;
use crate::fortran::note::is_copy;

pub fn is_descriptor(value: Value<'_>) -> bool {
    let text = value.ty().to_string();
    peel(&text, "box").or(peel(&text, "class")).is_some()
}

/// The value of which `value` is another view, or a part. No memory is read on the way.
pub fn source_of(value: Value<'_>) -> Option<Value<'_>> {
    // Flang makes the descriptor of an optional array only if that is present.
    if let Some(branch) = value.defined_by("fir.if").filter(|_| is_descriptor(value)) {
        let optional = branch.operand(0).defined_by("fir.is_present")?.operand(0);
        let made = branch.body().terminator().operand(0).definition()?;
        let is_whole =
            matches!(made.name(), "fir.embox" | "fir.rebox") && made.segment(2).is_empty();
        let is_absent =
            branch.blocks()[1].terminator().operand(0).defined_by("fir.absent").is_some();
        return (is_whole && is_absent && made.operand(0) == optional).then_some(optional);
    }
    let is_view = |op: &Op| match op.name() {
        "fir.embox" | "fir.rebox" | "fir.box_addr" | "fir.array_coor" | "fir.coordinate_of" => true,
        "fir.emboxchar" | "fir.unboxchar" => value.position() == 0,
        "fir.convert" => [value, op.operand(0)].into_iter().all(is_address),
        _ => false,
    };
    Some(value.definition().filter(is_view)?.operand(0))
}

pub fn is_address(value: Value<'_>) -> bool {
    let text = value.ty().to_string();
    let kinds = ["ref", "heap", "ptr", "box", "class", "boxchar"];
    value.ty().is_llvm_pointer_type() || kinds.iter().any(|kind| peel(&text, kind).is_some())
}

/// `value`, and then each view or descriptor behind it.
fn lineage(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    successors(Some(value), |view| {
        let load = view.defined_by("fir.load").filter(|_| is_descriptor(*view));
        source_of(*view).or(load.map(|op| op.operand(0)))
    })
}

/// The variable or the copy of which `view` is a part, as far as that can be told.
pub fn whole_of(view: Value<'_>) -> Value<'_> {
    lineage(view).find(|each| is_copy(*each)).or(lineage(view).last()).unwrap_or(view)
}

pub fn is_part_of<'c>(value: Value<'c>, variable: Value<'c>) -> bool {
    is_address(value) && lineage(value).any(|view| are_alike(view, variable))
}

/// The same as [`is_part_of`], also through associate names.
pub fn is_associated<'c>(value: Value<'c>, variable: Value<'c>) -> bool {
    let selector = whole_of(value).defined_by("fir.declare").map(|op| op.operand(0));
    is_part_of(value, variable) || selector.is_some_and(|it| is_associated(it, variable))
}

/// The address that `op` assigns to, if it is an assignment of any type.
pub fn destination(op: Op<'_>) -> Option<Value<'_>> {
    let is_assignment = |name: &str| name.starts_with("_FortranAAssign");
    match op.name() {
        "fir.store" | "fir.copy" => Some(op.operand(1)),
        "llvm.intr.memmove" => Some(op.operand(0)),
        _ => is_assignment(callee(op)?.symbol_name()?).then(|| op.operand(0)),
    }
}

pub fn unconverted(value: Value<'_>) -> Value<'_> {
    value.defined_by("fir.convert").map_or(value, |op| unconverted(op.operand(0)))
}

/// The operations within `scope` that use `variable` or a view of it.
pub fn users<'c>(variable: Value<'c>, scope: Op<'c>) -> Vec<Op<'c>> {
    let through = |user: Op<'c>| match user.results().first() {
        Some(view) if source_of(*view) == Some(variable) => users(*view, scope),
        _ if user.is("fir.is_present") || user.is("fir.declare") && user.is_unused() => Vec::new(),
        _ => Vec::from_iter(scope.contains(user).then_some(user)),
    };
    variable.users().flat_map(through).collect()
}

pub fn callee(call: Op<'_>) -> Option<Op<'_>> {
    call.is("fir.call").then(|| call.lookup(call.attribute("callee")?.as_symbol()?))?
}

/// Whether `op` calls a procedure that is not of flang's own runtime.
pub fn calls_procedure(op: Op<'_>) -> bool {
    op.is("fir.dispatch")
        || op.is("fir.call") && callee(op).is_none_or(|callee| !callee.has_attribute("fir.runtime"))
}

/// Whether `op` calls a procedure with a loop that gangs may share.
pub fn calls_gang_routine(op: Op<'_>) -> bool {
    callee(op).is_some_and(|function| function.visit().any(may_take_gangs))
}

/// The procedure that `call` hands `variable` to, once, and the dummy argument that it is there.
pub fn dummy_for<'c>(variable: Value<'c>, call: Op<'c>) -> Option<(Op<'c>, Value<'c>)> {
    let function = callee(call).filter(|function| has_body(*function))?;
    let mut pairs = call.operands().into_iter().zip(function.body().arguments());
    let (_, argument) = pairs.find(|(actual, _)| *actual == variable)?;
    let [declaration] = Vec::from_iter(argument.users())[..] else { return None };
    let is_once = call.operands().into_iter().filter(|each| *each == variable).count() == 1;
    (is_once && declaration.is("fir.declare")).then(|| (function, declaration.result(0)))
}

/// Whether `op` only computes its results, and reads no data.
pub fn is_pure(op: Op<'_>) -> bool {
    let is_view = op.results().first().is_some_and(|result| source_of(*result).is_some());
    op.is_effect_free() || is_view || is_inquiry(op)
}

/// Whether `value` is the same throughout `scope`, in which no descriptor changes.
pub fn is_invariant<'c>(value: Value<'c>, scope: Op<'c>) -> bool {
    !value.is_within(scope)
        || value.definition().is_some_and(|op| {
            (is_pure(op) || op.is("fir.load") && is_descriptor(value))
                && op.operands().into_iter().all(|each| is_invariant(each, scope))
        })
}

/// Whether two values are computed in the same way from the same things.
pub fn are_alike<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    let is_alike = |(left, right): (Op<'c>, Op<'c>)| {
        let mut operands = left.operands().into_iter().zip(right.operands());
        (is_pure(left) || left.is("fir.load"))
            && (left.name(), one.position(), one.ty())
                == (right.name(), other.position(), other.ty())
            && ["value", "predicate", "field_indices"]
                .iter()
                .all(|name| left.attribute(name) == right.attribute(name))
            && left.operands().len() == right.operands().len()
            && operands.all(|(one, other)| are_alike(one, other))
    };
    one == other || one.definition().zip(other.definition()).is_some_and(is_alike)
}

fn is_inquiry(op: Op<'_>) -> bool {
    let name = op.name().strip_prefix("fir.").unwrap_or("");
    const INQUIRIES: [&str; 9] = [
        "convert",
        "no_reassoc",
        "field_index",
        "box_dims",
        "shape",
        "shape_shift",
        "shift",
        "slice",
        "undefined",
    ];
    INQUIRIES.contains(&name)
}

/// Makes again within `scope` the views of `variable` that it takes from outside.
pub fn gather_views<'c>(variable: Value<'c>, scope: Op<'c>) {
    fn rematerialize<'c>(
        head: Builder<'c>,
        value: Value<'c>,
        variable: Value<'c>,
    ) -> Option<Value<'c>> {
        if value == variable {
            return Some(value);
        }
        let old = source_of(value)?;
        let source = rematerialize(head, old, variable)?;
        let copy = head.copy(value.definition()?);
        match copy.is("fir.if") {
            true => old.replace_within(copy, source),
            false => copy.set_operand(0, source),
        }
        Some(copy.result(0))
    }
    let head = Builder::at_start(scope.body(), scope.location());
    for view in captures(scope).into_iter().filter(|value| *value != variable) {
        rematerialize(head, view, variable).inspect(|own| view.replace_within(scope, *own));
    }
}

/// Gives `op` new operands in group `index`.
pub fn set_segment<'c>(op: Op<'c>, index: usize, values: &[Value<'c>]) {
    const SIZES: &str = "operandSegmentSizes";
    let count =
        op.attribute(SIZES).and_then(|sizes| sizes.as_integers()).map_or(0, |all| all.len());
    let mut groups = Vec::from_iter((0..count).map(|group| op.segment(group)));
    groups[index] = values.to_vec();
    let sizes = Vec::from_iter(groups.iter().map(|group| group.len() as i32));
    op.set_operands(&groups.concat());
    op.set_attribute(SIZES, DenseI32ArrayAttribute::new(op.context(), &sizes).into());
}
