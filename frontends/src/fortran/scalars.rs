//! What OpenACC leaves unsaid about scalars.
//!
//! 1. One that each iteration writes before it reads, and whose last value is not used, moves into
//!    the body of the loop. So does the variable of a DO loop.
//! 2. One that a loop only updates as a reduction, and whose value is used later, stays shared.
//!    [`independence`](super::independence) then gives the loop that reduction.
//! 3. Any other that `parallel` or `serial` writes is `firstprivate`, unless a data clause or a callee
//!    names it.
//! 4. A private one that may be read before it is written starts from the original's value.

use std::collections::HashMap;

use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{Op, Value};
use pragmata_passes::analysis::calls::function_around;
use pragmata_passes::directives::oacc::flow::private::read_before_written;
use pragmata_passes::directives::oacc::marks::keep_in_order;
use pragmata_passes::rewrite::builder::Builder;

use super::atomics::LOCKED;
use super::cell::Cell;
use super::constructs::{
    is_construct, is_directive, is_launch, may_be_shared, outermost_constructs,
};
use super::copies::{self, Purpose};
use super::data::Shared;
use super::form::Form;
use super::independence::{first_read, is_live_after, scalars_of};
use super::loops::Counters;
use super::{callees, concurrent, fir, updates};
use crate::fortran::fir::build::FirBuilder;

/// Returns warnings.
pub fn settle<'c>(
    function: Op<'c>,
    counters: &Counters<'c>,
    shared: &Shared<'c>,
) -> Vec<Diagnostic<'c>> {
    let constructs = function.select(is_construct).into_iter().rev();
    let mut warnings = Vec::from_iter(constructs.flat_map(initialize_privates));
    let scopes = outermost_constructs(function);
    let loops = scopes.iter().flat_map(|scope| scope.find_all("acc.loop"));
    let (loops, mut stand_ins) = (Vec::from_iter(loops), HashMap::new());
    let mut move_temporaries = || {
        for (op, variable) in loops
            .iter()
            .flat_map(|op| scalars_of(*op).into_iter().map(move |variable| (*op, variable)))
        {
            let written = stand_ins.get(&variable).copied().unwrap_or(variable);
            let is_counter = counters.counts_in(written, op);
            if is_counter && is_watched(variable, op) {
                continue;
            }
            if counters.governed.contains(&(op, written))
                || is_temporary(variable, op, function, is_counter)
            {
                stand_ins.insert(localize(variable, op), written);
            }
        }
    };
    move_temporaries();
    for launch in
        scopes.iter().copied().filter(|op| matches!(op.name(), "acc.parallel" | "acc.serial"))
    {
        for variable in scalars_of(launch) {
            let is_counter = counters.counts_in(variable, launch);
            let is_shared = shared.contains(&(launch, variable))
                || fir::is_alias(variable)
                || match is_counter {
                    true => is_watched(variable, launch),
                    false => callees::name(variable, launch),
                };
            if !is_shared && is_firstprivate(variable, launch) && !is_result(variable, launch) {
                warnings.extend(lost_value(variable, launch, function).filter(|_| !is_counter));
                copies::make_implied(launch, variable, Purpose::FirstPrivate);
            }
        }
    }
    // Nothing reads a firstprivate copy after its construct.
    move_temporaries();
    warnings
}

/// Returns a warning for each that is certainly read first.
fn initialize_privates(construct: Op<'_>) -> Vec<Diagnostic<'_>> {
    let mut warnings = Vec::new();
    for copy in copies::private_scalars(construct) {
        if Cell::of(copy).is_none_or(|cell| cell.closed().flows_into(construct)) {
            copies::initialize(copy);
        }
        let warn = |read| read_before_written(construct, Some(copies::name_of(copy)), read);
        warnings.extend(first_read(copy, construct).map(warn));
    }
    warnings
}

/// Whether a function other than `function` may read the global `variable` before it writes it.
fn is_read_elsewhere<'c>(variable: Value<'c>, function: Op<'c>) -> bool {
    let reads = |other: Op<'c>| {
        let is_read_unset =
            |each: Value<'c>| Cell::of(each).is_none_or(|cell| cell.closed().flows_into(other));
        let mut variables = other.find_all("fir.declare").into_iter().map(|op| op.result(0));
        variables.any(|each| fir::overlap(each, variable) && is_read_unset(each))
    };
    let mut functions = function.block().ops().into_iter().filter(|op| op.is("func.func"));
    fir::global_behind(variable).is_some() && functions.any(|op| op != function && reads(op))
}

/// Whether `scope` calls a procedure that may name `variable` too, which a copy would then escape.
fn is_watched<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let function = function_around(scope);
    scope.visit().any(fir::calls_procedure)
        && (fir::is_declared(variable, &["internal_assoc"])
            || function.is_some_and(|function| is_read_elsewhere(variable, function)))
}

pub fn is_temporary<'c>(
    variable: Value<'c>,
    op: Op<'c>,
    function: Op<'c>,
    is_counter: bool,
) -> bool {
    let Some(cell) = Cell::of(variable) else { return false };
    let (cell, limit) = match op.ancestors().filter(|outer| is_construct(*outer)).last() {
        Some(outermost) if is_counter => (cell.closed(), outermost),
        None if is_counter => return !cell.closed().flows_into(op),
        _ => (cell, function),
    };
    cell.may_change_in(op)
        && !cell.is_seen_from(op)
        && !cell.flows_into(op)
        && cell.reader_after(op, limit).is_none()
}

/// Gives the body of `op` a variable of its own in place of `variable`, and returns that.
fn localize<'c>(variable: Value<'c>, op: Op<'c>) -> Value<'c> {
    fir::gather_views(variable, op);
    let form = Form::of(variable).expect("a scalar");
    let head = Builder::at_start(op.body(), op.location());
    let own = head.convert(head.local(&form.data), variable.ty());
    fir::set_name(own, copies::name_of(variable));
    variable.replace_within(op, own);
    own
}

/// One that `launch` only reads needs no copy. One that it only reduces or updates atomically is
/// meant to be shared, and other compilers take it so.
fn is_firstprivate<'c>(variable: Value<'c>, launch: Op<'c>) -> bool {
    let all = fir::users(variable, launch);
    let is_atomic = |op: &Op| op.name().starts_with("acc.atomic") || op.has_attribute(LOCKED);
    let is_updated = |op: &Op| copies::operator(*op).is_some() || is_atomic(op);
    let is_assigned = all.iter().any(|op| op.is("fir.store") && !is_atomic(op));
    let is_passed = all.iter().any(|op| op.is("fir.call") || op.is("fir.dispatch"));
    !fir::is_declared(variable, &["parameter", "intent_in"])
        && (is_assigned || is_passed && !all.iter().any(is_updated))
}

/// Whether a shared loop of `launch` only updates `variable` as a reduction, and its value may be used
/// after `launch`. If the loop is in a routine, there is one gang, since it cannot reduce across gangs.
fn is_result<'c>(variable: Value<'c>, launch: Op<'c>) -> bool {
    let is_conditional =
        |op: &Op| !is_construct(op.block().owner()) || op.block() != op.block().owner().body();
    let reduces = |op: Op<'c>| {
        updates::operator(variable, op).is_some()
            || updates::only_feeds_itself(variable, op)
            || updates::is_flag(variable, op) && fir::users(variable, op).iter().all(is_conditional)
    };
    // Under `serial` flang calls every loop `seq`.
    let is_shared =
        |op: Op| if launch.is("acc.serial") { is_directive(op) } else { may_be_shared(op) };
    let loops = launch.select(|op| is_shared(op) && !op.ancestors().any(is_shared));
    let calls = fir::users(variable, launch).into_iter().all(fir::calls_gang_routine);
    if !is_live_after(variable, launch) {
        return false;
    }
    let is_in_routine = calls && updates::operator(variable, launch).is_some();
    if is_in_routine && concurrent::has_gangs(launch) {
        keep_in_order(launch, &format!("its gangs would share '{}'", fir::name_of(variable)));
    }
    is_in_routine || loops.into_iter().any(reduces)
}

fn lost_value<'c>(variable: Value<'c>, launch: Op<'c>, function: Op<'c>) -> Option<Diagnostic<'c>> {
    let all = fir::users(variable, launch);
    let store = launch.visit().find(|op| op.is("fir.store") && all.contains(op))?;
    let reader = Cell::of(variable)?.closed().reader_after(launch, function)?;
    let name = fir::name_of(variable);
    let is_on_host = !reader.ancestors().any(is_launch);
    // A module may also hold temporaries, which are written and then read here alone.
    let is_temporary = reader == function
        && fir::global_behind(variable).is_some()
        && all.iter().any(|op| op.is("fir.load"))
        && first_read(variable, launch).is_none()
        && !is_read_elsewhere(variable, function);
    let what = format!(
        "'{name}' is firstprivate, so what is assigned to it here is lost when the construct ends"
    );
    (is_on_host && !is_temporary).then(|| {
        (store.warning("firstprivate-lost", what).note(launch.location(), "the construct is here"))
            .help(format!("name it in a 'reduction', or in 'copy({name})'"))
    })
}
