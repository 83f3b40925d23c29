//! A loop that promises independence, and whose iterations would still share a scalar that they write.
//!
//! Where they only update it as a reduction, it is one. Otherwise the loop keeps its order.

use pragmata_dialects::ir::{AttributeExt, Op, Value};
use pragmata_dialects::oacc::Operator;
use pragmata_passes::analysis::calls::function_around;
use pragmata_passes::analysis::dataflow::captures;
use pragmata_passes::directives::oacc::marks::{is_in_order, keep_in_order};
use pragmata_passes::support::report::{IMPLIED, Report, Status};

use super::atomics::LOCKED;
use super::cell::Cell;
use super::constructs::{
    is_launch, is_outermost_shared, may_be_shared, may_take_gangs, splits_gang,
};
use super::copies::{self, Purpose};
use super::form::Form;
use super::{callees, concurrent, fir, note, updates};

fn is_promised(op: Op<'_>) -> bool {
    may_be_shared(op) && op.has_attribute("independent") && !is_in_order(op)
}

fn launch_around(op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|outer| is_launch(*outer))
}

/// Whether each gang that meets the loop `op` has a `variable` of its own.
fn is_gangs_own<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    launch_around(op).is_none_or(|launch| launch.is("acc.parallel") && variable.is_within(launch))
}

fn assigns(op: Op<'_>) -> bool {
    op.is("fir.store") && !op.has_attribute(LOCKED)
}

/// Sees to the scalar variables of the loop `op`. The loops around it have had their turn.
pub fn check_variables<'c>(op: Op<'c>, report: &mut Report<'c>) {
    for variable in copies::private_scalars(op) {
        if is_promised(op) && is_carried(variable, op) {
            keep_in_order(op, &carries(variable));
        }
    }
    check_callees(op);
    for variable in scalars_of(op) {
        if is_promised(op) && is_assigned(variable, op) {
            match is_gangs_own(variable, op) {
                true => check_own(variable, op, report),
                false => check_shared(variable, op, report),
            }
        }
    }
}

/// No clause reaches a scalar that a callee names for itself.
fn check_callees(op: Op<'_>) {
    let outer = if is_promised(op) { callees::outer_scalars(op) } else { Vec::new() };
    for (variable, function) in outer {
        if is_assigned(variable, function) && !updates::is_flag(variable, function) {
            let name = fir::name_of(variable);
            return keep_in_order(op, &format!("a procedure that it calls assigns to '{name}'"));
        }
    }
}

fn carries(variable: Value<'_>) -> String {
    format!("each iteration reads the '{}' that the one before has left", copies::name_of(variable))
}

fn shares(variable: Value<'_>) -> String {
    format!(
        "its iterations share '{}'; make that private or a reduction",
        copies::name_of(variable)
    )
}

/// Whether `op` writes `variable`, and no clause makes a reduction of that.
fn is_assigned<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    let is_reduced = |note: Op| copies::operator(note).is_some() && copies::is_listed(note);
    let is_update = |user: Op| user.is("fir.call") && updates::operator(variable, op).is_some();
    !note::note_of(variable).is_some_and(is_reduced)
        && fir::users(variable, op).into_iter().any(|user| assigns(user) || is_update(user))
}

/// Each gang has `variable` for itself, and so would see only its own iterations.
fn check_own<'c>(variable: Value<'c>, op: Op<'c>, report: &mut Report<'c>) {
    let is_meant = note::note_of(variable).is_some_and(copies::is_listed);
    if op.has_attribute(IMPLIED) && is_live_after(variable, op) {
        let why = format!("each gang needs the '{}' that it leaves", copies::name_of(variable));
        return launch_around(op).into_iter().chain([op]).for_each(|op| keep_in_order(op, &why));
    }
    if !is_meant && is_outermost_shared(op) && may_take_gangs(op) {
        let accumulates =
            updates::operator(variable, op).is_some() || updates::is_flag(variable, op);
        if accumulates && is_live_after(variable, op) {
            return keep_in_order(op, &shares(variable));
        } else if !accumulates && is_carried(variable, op) {
            return keep_in_order(op, &carries(variable));
        }
    }
    if splits_gang(op) {
        reduce_or_keep_order(variable, op, report);
    }
}

fn check_shared<'c>(variable: Value<'c>, op: Op<'c>, report: &mut Report<'c>) {
    let Some(launch) = launch_around(op) else { return };
    let is_used_elsewhere = fir::users(variable, launch).iter().any(|user| !op.contains(*user));
    // Other gangs would repeat the loop, or go on before the first has run it.
    let needs_one_gang = match reduce_or_keep_order(variable, op, report) {
        true => is_outermost_shared(op) && !may_take_gangs(op),
        false => is_used_elsewhere,
    };
    if needs_one_gang && concurrent::has_gangs(launch) {
        keep_in_order(launch, &format!("its gangs would share '{}'", copies::name_of(variable)));
    }
}

/// Says whether the iterations of `op` may still run at once.
fn reduce_or_keep_order<'c>(variable: Value<'c>, op: Op<'c>, report: &mut Report<'c>) -> bool {
    if updates::is_flag(variable, op) {
        let (id, name) = (report.register(op), copies::name_of(variable));
        let detail =
            format!("'{name}' is only ever set to one constant, so it is inferred to be shared");
        report.record_for(id, "", Status::Applied, &detail);
    } else if let Some(operator) =
        updates::operator(variable, op).filter(|_| may_reduce(variable, op))
    {
        infer(variable, op, operator, report);
    } else {
        keep_in_order(op, &shares(variable));
    }
    !is_in_order(op)
}

/// Whether the result of a reduction on `op` would be there in time, and in the right place.
fn may_reduce<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    let is_in_loop = |user: Op| user.ancestors().any(may_be_shared);
    match launch_around(op) {
        _ if fir::is_alias(variable) || callees::name(variable, op) => false,
        None => !may_take_gangs(op) && fir::is_local(variable),
        // What gangs share has its result only when they end.
        Some(launch) if launch.is("acc.parallel") && !variable.is_within(launch) => {
            updates::operator(variable, launch).is_some()
                && fir::users(variable, launch).into_iter().all(is_in_loop)
        }
        Some(_) => true,
    }
}

fn infer<'c>(variable: Value<'c>, op: Op<'c>, operator: Operator, report: &mut Report<'c>) {
    let symbol = match operator {
        Operator::Add => "+".to_owned(),
        Operator::Mul => "*".to_owned(),
        Operator::And | Operator::Or => format!("i{}", operator.name()),
        Operator::Xor => "ieor".to_owned(),
        _ if operator.is_logical() => format!(".{}.", operator.name().trim_start_matches('l')),
        _ => operator.name().to_owned(),
    };
    let (id, clause) =
        (report.register(op), format!("reduction({symbol}: {})", copies::name_of(variable)));
    report.record_for(id, &clause, Status::Applied, "inferred, since the loop only updates it so");
    copies::make_implied(op, variable, Purpose::Reduction(operator));
}

/// Whether the value that `op` leaves in `variable` may be read.
pub fn is_live_after<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    let cell = Cell::of(variable).zip(function_around(op));
    cell.is_none_or(|(cell, function)| cell.reader_after(op, function).is_some())
}

/// The load with which the body of `op` certainly reads `variable` before it writes it.
pub fn first_read<'c>(variable: Value<'c>, op: Op<'c>) -> Option<Op<'c>> {
    let all = fir::users(variable, op);
    let first = op.visit().find(|each| all.contains(each) && !copies::is_blank(*each))?;
    let is_conditional =
        first.ancestors().take_while(|outer| *outer != op).any(|outer| outer.is("fir.if"));
    (first.is("fir.load") && !(is_conditional && all.iter().any(|each| assigns(*each))))
        .then_some(first)
}

fn is_carried<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    first_read(variable, op).is_some() && fir::users(variable, op).into_iter().any(assigns)
}

/// Sees to what all iterations of `op` read and write, and OpenACC calls no scalar: a component as in
/// `s%total = s%total + a(i)`, an element, a string or an allocatable. Stores have been forwarded.
pub fn check_parts<'c>(op: Op<'c>) {
    let is_single = |address: Value| {
        let is_variable = address.defined_by("fir.declare").is_some() || note::is_copy(address);
        Form::of(address).is_some_and(|form| {
            form.extents.is_empty() && !(is_variable && form.is_scalar(op.context()))
        })
    };
    let is_shared = |whole: Value<'c>| {
        let is_temporary = whole.defined_by("fir.alloca").is_some();
        note::note_of(whole).and_then(copies::operator).is_none()
            && !is_temporary
            && (splits_gang(op) || !is_gangs_own(whole, op))
    };
    let is_read = |address: Value<'c>| {
        op.visit().filter(|each| !fir::is_pure(*each)).any(|each| {
            let is_input = |operand: &Value<'c>| Some(*operand) != fir::destination(each);
            let mut inputs = each.operands().into_iter().filter(is_input);
            inputs.any(|input| fir::is_part_of(input, address))
        })
    };
    let writers = op.select(|each| is_promised(op) && !each.has_attribute(LOCKED));
    for writer in writers {
        for address in updated_by(writer).into_iter().map(fir::unconverted) {
            if is_single(address)
                && fir::is_invariant(address, op)
                && is_shared(fir::whole_of(address))
                && !is_for_one_iteration(writer, op)
                && is_read(address)
            {
                let name = copies::name_of(fir::whole_of(address));
                let why = format!("its iterations all read and write one part of '{name}'");
                return keep_in_order(op, &why);
            }
        }
    }
}

/// The addresses that `op` assigns to, or hands to a procedure that accumulates there.
fn updated_by<'c>(op: Op<'c>) -> Vec<Value<'c>> {
    let accumulates = |actual: &Value<'c>| {
        fir::dummy_for(*actual, op)
            .is_some_and(|(function, dummy)| updates::operator(dummy, function).is_some())
    };
    op.operands().into_iter().filter(accumulates).chain(fir::destination(op)).collect()
}

/// Whether `op` stands under a test like `i == 1`, where `i` counts `the_loop`.
fn is_for_one_iteration<'c>(op: Op<'c>, the_loop: Op<'c>) -> bool {
    let counters = the_loop.body().arguments();
    let picks_one = |branch: Op<'c>| {
        let test = branch.is("fir.if").then(|| branch.operand(0).defined_by("arith.cmpi"));
        test.flatten().is_some_and(|test| {
            test.attribute("predicate").and_then(|each| each.as_integer()) == Some(0)
                && branch.body().ops().iter().any(|each| each.contains(op))
                && test
                    .operands()
                    .into_iter()
                    .any(|each| counters.contains(&fir::unconverted(each)))
        })
    };
    op.ancestors().take_while(|outer| *outer != the_loop).any(picks_one)
}

/// The scalar variables from outside that `scope` uses.
pub fn scalars_of(scope: Op<'_>) -> Vec<Value<'_>> {
    let mut found = Vec::new();
    for value in captures(scope) {
        let mut views = std::iter::successors(Some(value), |view| fir::source_of(*view));
        let variable = views.find(|view| {
            note::note_of(*view).is_some()
                || view.definition().is_some_and(|op| op.is("fir.declare") || op.is("fir.alloca"))
        });
        let is_scalar = |variable: &Value| {
            Form::of(*variable).is_some_and(|form| form.is_scalar(scope.context()))
        };
        found.extend(variable.filter(|variable| is_scalar(variable) && !found.contains(variable)));
    }
    found
}
