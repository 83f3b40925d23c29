//! What OpenACC leaves unsaid about scalars.
//!
//! 1. One that each iteration writes before it reads, and whose last value is not used, moves into
//!    the body of the loop. So does the variable of a DO loop.
//! 2. Any other that `parallel` or `serial` writes is `firstprivate`, unless a data clause names it.
//! 3. A loop whose threads or lanes would still write one scalar is not taken for independent.
//! 4. A load whose value is known gives way to that value, so that subscripts show what they are.

use std::collections::HashMap;
use std::rc::Rc;

use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{Block, Op, Value};

use super::atomics::LOCKED;
use super::cell::{Cell, Event};
use super::copies::{self, Purpose};
use super::data::Shared;
use super::fir;
use super::form::Form;
use super::loops::{Counters, is_directive};
use super::note::Note;
use super::{is_construct, is_launch, outermost_constructs};
use crate::analysis::flow::captures;
use crate::builder::Builder;
use crate::oacc::keep_in_order;

/// Returns warnings.
pub fn settle<'c>(
    function: Op<'c>,
    counters: &Counters<'c>,
    shared: &Shared<'c>,
) -> Vec<Diagnostic<'c>> {
    let (scopes, mut warnings) = (outermost_constructs(function), Vec::new());
    let loops = scopes.iter().flat_map(|scope| scope.find_all("acc.loop"));
    let (loops, mut stand_ins) = (Vec::from_iter(loops), HashMap::new());
    let mut move_temporaries = || {
        for (op, variable) in loops
            .iter()
            .flat_map(|op| scalars_of(*op).into_iter().map(move |variable| (*op, variable)))
        {
            let written = stand_ins.get(&variable).copied().unwrap_or(variable);
            if counters.all.contains(&written) && is_watched(variable, op) {
                continue;
            }
            if counters.governed.contains(&(op, written))
                || is_temporary(variable, op, function, counters.all.contains(&written))
            {
                stand_ins.insert(localize(variable, op), written);
            }
        }
    };
    move_temporaries();
    for launch in scopes.iter().filter(|op| matches!(op.name(), "acc.parallel" | "acc.serial")) {
        for variable in scalars_of(*launch) {
            let is_counter = counters.all.contains(&variable);
            let is_shared = shared.contains(&(*launch, variable))
                || is_counter && is_watched(variable, *launch);
            if !is_shared && is_firstprivate(variable, *launch) {
                warnings.extend(lost_value(variable, *launch, function).filter(|_| !is_counter));
                copies::make(*launch, variable, Purpose::FirstPrivate);
            }
        }
    }
    // Nothing reads a firstprivate copy after its construct.
    move_temporaries();
    loops.into_iter().filter(|op| is_directive(*op)).for_each(check_independence);
    scopes.into_iter().for_each(|scope| forward_within(scope, &mut Known::new()));
    warnings
}

/// The scalar variables from outside that `scope` uses.
fn scalars_of(scope: Op<'_>) -> Vec<Value<'_>> {
    let mut found = Vec::new();
    for value in captures(scope) {
        let mut views = std::iter::successors(Some(value), |view| fir::source_of(*view));
        let variable = views.find(|view| {
            copies::note_of(*view).is_some()
                || view.definition().is_some_and(|op| op.is("fir.declare") || op.is("fir.alloca"))
        });
        let is_scalar = |variable: &Value| {
            Form::of(*variable).is_some_and(|form| form.is_scalar(scope.context()))
        };
        found.extend(variable.filter(|variable| is_scalar(variable) && !found.contains(variable)));
    }
    found
}

/// The operations within `scope` that use `variable` or a view of it.
fn users<'c>(variable: Value<'c>, scope: Op<'c>) -> Vec<Op<'c>> {
    let through = |user: Op<'c>| match user.results().first() {
        Some(view) if fir::source_of(*view) == Some(variable) => users(*view, scope),
        _ => Vec::from_iter(scope.contains(user).then_some(user)),
    };
    variable.users().flat_map(through).collect()
}

/// Whether `scope` calls a procedure that may name `variable` too, which a copy would then escape.
fn is_watched<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let names = |function: Op<'c>, global| {
        let is_read_unset =
            |each: Value<'c>| Cell::of(each).is_none_or(|cell| cell.closed().flows_into(function));
        let mut variables = function.find_all("fir.declare").into_iter().map(|op| op.result(0));
        variables.any(|each| {
            each != variable
                && fir::global_behind(each) == Some(global)
                && fir::name_of(each) == fir::name_of(variable)
                && is_read_unset(each)
        })
    };
    let is_named_elsewhere = || {
        fir::global_behind(variable).is_some_and(|global| {
            global.block().ops().into_iter().any(|op| {
                op.is("func.func")
                    && !op.contains(scope)
                    && !op.blocks().is_empty()
                    && names(op, global)
            })
        })
    };
    scope.visit().any(fir::calls_procedure)
        && (fir::is_declared(variable, &["internal_assoc"]) || is_named_elsewhere())
}

fn is_temporary<'c>(variable: Value<'c>, op: Op<'c>, function: Op<'c>, is_counter: bool) -> bool {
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
    variable.replace_within(op, own);
    own
}

/// One that `launch` only reads needs no copy. One that it only reduces or updates atomically is
/// meant to be shared, and other compilers take it so.
fn is_firstprivate<'c>(variable: Value<'c>, launch: Op<'c>) -> bool {
    let all = users(variable, launch);
    let is_atomic = |op: &Op| op.name().starts_with("acc.atomic") || op.has_attribute(LOCKED);
    let is_updated = |op: &Op| Note::Copy.is(*op) && copies::reduces(*op) || is_atomic(op);
    let is_assigned = all.iter().any(|op| op.is("fir.store") && !is_atomic(op));
    let is_passed = all.iter().any(|op| op.is("fir.call") || op.is("fir.dispatch"));
    !fir::is_declared(variable, &["optional", "parameter", "intent_in"])
        && (is_assigned || is_passed && !all.iter().any(is_updated))
}

fn lost_value<'c>(variable: Value<'c>, launch: Op<'c>, function: Op<'c>) -> Option<Diagnostic<'c>> {
    let store = users(variable, launch).into_iter().find(|op| op.is("fir.store"))?;
    let reader = Cell::of(variable)?.closed().reader_after(launch, function)?;
    let name = fir::name_of(variable);
    let is_on_host = !reader.ancestors().any(is_launch);
    let is_result = reader != function || fir::global_behind(variable).is_none();
    let what = format!(
        "'{name}' is firstprivate, so what is assigned to it here is lost when the construct ends"
    );
    (is_on_host && is_result).then(|| {
        (store.warning("firstprivate-lost", what).note(launch.location(), "the construct is here"))
            .help(format!("name it in a 'reduction', or in 'copy({name})'"))
    })
}

fn check_independence(op: Op<'_>) {
    let launch = op.ancestors().find(|outer| is_launch(*outer));
    let splits_gang =
        ["worker", "vector", "workerNumOperandsDeviceType", "vectorOperandsDeviceType"]
            .iter()
            .any(|level| op.has_attribute(level));
    for variable in scalars_of(op).into_iter().filter(|_| op.has_attribute("independent")) {
        let is_gangs_own = launch.is_none_or(|l| l.is("acc.parallel") && variable.is_within(l));
        let all = users(variable, op);
        let assigns = |op: &Op| op.is("fir.store") && !op.has_attribute(LOCKED);
        let sets_flag = |op: &Op| {
            let value = op.operand(0);
            let value = value.defined_by("fir.convert").map_or(value, |op| op.operand(0));
            op.is("fir.store") && value.definition().is_some_and(Op::is_constant)
        };
        if all.iter().any(assigns)
            && !all.iter().all(sets_flag)
            && !copies::note_of(variable).is_some_and(copies::reduces)
            && (splits_gang || !is_gangs_own)
        {
            let name = copies::name_of(variable);
            let why = format!("its iterations share '{name}'; make that private or a reduction");
            return keep_in_order(op, &why);
        }
    }
}

/// Each cell whose value is known, with that value.
type Known<'c> = HashMap<Value<'c>, (Rc<Cell<'c>>, Value<'c>)>;

fn forget_changes<'c>(known: &mut Known<'c>, ops: &[Op<'c>]) {
    known.retain(|_, (cell, _)| !ops.iter().any(|op| cell.may_change_in(*op)));
}

/// Forwards values within the regions of `op`, given those that are known ahead of it.
fn forward_within<'c>(op: Op<'c>, known: &mut Known<'c>) {
    let before = op.is("fir.if").then(|| known.clone());
    forget_changes(known, &[op]);
    for variable in if is_construct(op) { scalars_of(op) } else { Vec::new() } {
        let is_steady = |cell: &Cell<'c>| {
            !cell.may_change_in(op) && users(variable, op).iter().any(|user| user.is("fir.load"))
        };
        if !known.contains_key(&variable)
            && !fir::is_declared(variable, &["optional"])
            && let Some(cell) = Cell::of(variable).filter(is_steady)
        {
            known.insert(variable, (cell.into(), Builder::before(op).read(variable)));
        }
    }
    for region in op.regions() {
        let blocks = region.blocks();
        let Some((entry, others)) = blocks.split_first() else { continue };
        let mut inside = before.clone().unwrap_or_else(|| known.clone());
        forward(*entry, &mut inside);
        forget_changes(&mut inside, &Vec::from_iter(others.iter().flat_map(|block| block.ops())));
        others.iter().for_each(|block| forward(*block, &mut inside.clone()));
    }
}

fn forward<'c>(block: Block<'c>, known: &mut Known<'c>) {
    for op in block.ops() {
        if !op.regions().is_empty() {
            forward_within(op, known);
            continue;
        }
        known.retain(|_, (cell, _)| cell.event(op).is_none_or(|event| event == Event::Read));
        let (variable, value) = match op.name() {
            "fir.load" => (op.operand(0), op.result(0)),
            "fir.store" => (op.operand(1), op.operand(0)),
            _ => continue,
        };
        match known.get(&variable) {
            Some((_, value)) => op.replace_with(&[*value]),
            None => known.extend(Cell::of(variable).map(|cell| (variable, (cell.into(), value)))),
        }
    }
}
