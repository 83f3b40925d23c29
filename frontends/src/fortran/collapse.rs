//! `collapse` and `tile`, where flang does not give a directive one counter for each loop.

use melior::ir::Location;
use pragmata_dialects::ir::{AttributeExt, Op, Value};
use pragmata_passes::analysis::dataflow::inputs;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::report::{Report, Status};

use super::{callees, fir, loops};

/// Loops that flang has made one of.
pub struct JoinedNest<'c> {
    /// That of the directive.
    pub location: Location<'c>,
    /// How many flang takes to be tightly nested.
    pub depth: usize,
    /// Whether no bound depends on a counter. Flang computes them all ahead of the nest.
    pub is_rectangular: bool,
}

pub fn joined_nests(root: Op<'_>) -> Vec<JoinedNest<'_>> {
    let describe = |op| {
        let variables = Vec::from_iter(counter_stores(op, 0).iter().map(|store| store.operand(1)));
        let depth = if is_forced(op) { 1 } else { variables.len() };
        // The bounds of the outermost loop may well use what those variables held before.
        let mut bounds = (0..3).flat_map(|group| op.segment(group).split_off(1));
        let is_rectangular = !bounds.any(|bound| reads_any(bound, &variables, op));
        JoinedNest { location: op.location(), depth, is_rectangular }
    };
    let joins = |op: Op| op.is("acc.loop") && op.body().arguments().len() > 1;
    root.select(joins).into_iter().map(describe).collect()
}

/// Whether `value`, which is computed ahead of `nest`, may depend on one of `variables`.
fn reads_any<'c>(value: Value<'c>, variables: &[Value<'c>], nest: Op<'c>) -> bool {
    let is_fresh = |op: &Op| op.block() == nest.block() && !op.is("fir.declare");
    // An argument that is no variable is stored first.
    let stored = value.users().filter(|op| op.is("fir.store") && op.operand(1) == value);
    let stored = stored.filter(|op| is_fresh(op) && value.defined_by("fir.alloca").is_some());
    let maker = value.definition().filter(is_fresh);
    let inputs = maker.map(inputs).unwrap_or_default();
    let selector = value.defined_by("fir.declare").map(|op| op.operand(0));
    variables.contains(&value)
        || maker.is_some_and(|op| variables.iter().any(|each| callees::name(*each, op)))
        || selector.is_some_and(|selector| variables.contains(&selector))
        || (inputs.into_iter().chain(stored.map(|op| op.operand(0))))
            .any(|input| reads_any(input, variables, nest))
}

/// The stores that give the variables of `op` its counters, from the `first` on.
fn counter_stores(op: Op<'_>, first: usize) -> Vec<Op<'_>> {
    let counters = op.body().arguments().into_iter().skip(first);
    counters.flat_map(Value::users).filter(|user| user.is("fir.store")).collect()
}

/// Under `collapse(force:)` flang counts the inner loops, and yet leaves them in the body.
fn is_forced(op: Op<'_>) -> bool {
    counter_stores(op, 1).into_iter().any(|first| {
        let sets = |user: Op| {
            user != first
                && user.is("fir.store")
                && op.contains(user)
                && user.operand(1) == first.operand(1)
        };
        first.operand(1).users().any(sets)
    })
}

/// Leaves a loop under `collapse(force:)` only its outermost counter.
pub fn undo_force(op: Op<'_>) {
    if !is_forced(op) {
        return;
    }
    let place = Builder::before(op);
    counter_stores(op, 1).into_iter().for_each(Op::erase);
    op.body().keep_arguments(1);
    (0..3).for_each(|group| fir::set_segment(op, group, &op.segment(group)[..1]));
    op.set_attribute("inclusiveUpperbound", loops::inclusive(place, 1));
}

/// Takes off `op` a clause that claims more loops than it has counters.
pub fn fit<'c>(op: Op<'c>, report: &mut Report<'c>) {
    let counters = op.body().arguments().len().max(1) as i64;
    let greatest = |name| {
        let list = op.attribute(name)?;
        let numbers = list
            .as_integers()
            .or_else(|| list.as_array()?.iter().map(|each| each.as_integer()).collect());
        numbers?.into_iter().max()
    };
    let clauses: [(_, &[&str]); 2] = [
        ("collapse", &["collapse", "collapseDeviceType"]),
        ("tile", &["tileOperandsSegments", "tileOperandsDeviceType"]),
    ];
    for (clause, attributes) in
        clauses.into_iter().filter(|(_, names)| greatest(names[0]) > Some(counters))
    {
        attributes.iter().for_each(|name| op.remove_attribute(name));
        if clause == "tile" {
            fir::set_segment(op, 6, &[]);
        }
        let id = report.register(op);
        let why = "only the outermost loop is shared, since code between the loops or a jump within them keeps them apart";
        report.record_for(id, clause, Status::Adjusted, why);
    }
}
