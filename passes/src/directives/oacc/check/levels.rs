//! The rules for `gang`, `worker` and `vector`: how they nest, and where they take arguments.

use pragmata_dialects::oacc::{Compute, DEVICE_TYPES, Directive, Level};
use pragmata_dialects::prelude::*;

use super::context::{Diagnostics, OnDevice};
use crate::analysis::calls::{callee, function_around};
use crate::directives::oacc::routine::Routines;
use crate::directives::oacc::structure::{around_in_construct, outer};
use crate::support::report::id_of;

pub fn check_on<'c>(view: &OnDevice<'_, 'c>, routines: &Routines<'c>, diags: &mut Diagnostics<'c>) {
    check_arguments(view, diags);
    check_nesting(view, diags);
    if view.parent.is_none() {
        check_orphan(view, routines, diags);
    }
}

fn describe(level: Option<Level>) -> String {
    match level {
        Some(Level::Gang(dim @ 2..)) => format!("gang(dim: {dim})"),
        _ => level.map_or("seq", Level::name).to_owned(),
    }
}

fn check_arguments<'c>(view: &OnDevice<'_, 'c>, diags: &mut Diagnostics<'c>) {
    let (op, settings) = (view.directive.op, &view.settings);
    let compute = view.parent.as_ref().and_then(Directive::compute);
    let sizes =
        view.parent.as_ref().map(|parent| parent.settings(&view.device)).unwrap_or_default();
    let mut report = |mut diagnostic: Diagnostic<'c>, help: &str| {
        if let Some(parent) = view.parent.as_ref().filter(|parent| parent.op != op) {
            diagnostic = diagnostic.note(parent.op.location(), "the compute construct is here");
        }
        diags.add(op, diagnostic.help(help));
    };
    let under_kernels = compute == Some(Compute::Kernels);
    let gang = settings.gang.unwrap_or_default();

    if gang.num.is_some() && !under_kernels {
        let error = op.error("gang-num-parent", "a loop may count its gangs only under 'kernels'");
        report(error, "put num_gangs(N) on the 'parallel' construct");
    } else if gang.num.is_some() && !sizes.num_gangs.is_empty() {
        let what = "both 'gang' and 'num_gangs' count the gangs";
        report(op.error("gang-num-vs-num-gangs", what), "keep one of the two counts");
    }
    if let (Some(_), Some(compute @ (Compute::Serial | Compute::Kernels))) = (gang.dim, compute) {
        let what = format!("gangs have no 'dim' under '{}'", compute.name());
        report(op.error("gang-dim-parent", what), "remove 'dim', or use 'parallel'");
    }
    if settings.worker.flatten().is_some() && !under_kernels {
        let what = "a loop may count its workers only under 'kernels'";
        report(
            op.error("worker-arg-parent", what),
            "put num_workers(N) on the 'parallel' construct",
        );
    } else if settings.worker.flatten().is_some() && sizes.num_workers.is_some() {
        let what = "both 'worker' and 'num_workers' count the workers";
        report(op.error("worker-arg-vs-num-workers", what), "keep one of the two counts");
    }
    match compute {
        _ if settings.vector.flatten().is_none() => {}
        Some(Compute::Serial) => {
            let what = "'serial' has one lane, so no vector length";
            report(op.error("vector-arg-serial", what), "remove the length");
        }
        Some(Compute::Kernels) if sizes.vector_length.is_some() => {
            let what = "both 'vector' and 'vector_length' give a length";
            report(op.error("vector-arg-vs-vector-length", what), "keep one of the two lengths");
        }
        Some(Compute::Kernels) => {}
        _ => {
            let what = "OpenACC defines a loop's vector length only under 'kernels'";
            let help =
                "Pragmata uses it; for other compilers, put vector_length(N) on the construct";
            report(op.warning("vector-arg-parallel", what), help);
        }
    }
}

fn check_nesting<'c>(view: &OnDevice<'_, 'c>, diags: &mut Diagnostics<'c>) {
    let op = view.directive.op;
    let under_kernels = view.parent.as_ref().and_then(Directive::compute) == Some(Compute::Kernels);
    for around in outer(view.directive).into_iter().filter(Directive::is_loop) {
        for outside in around.settings(&view.device).levels() {
            for inside in view.settings.levels() {
                let rule = match (inside, outside) {
                    (Level::Gang(_), Level::Gang(_)) if under_kernels => "gang-in-gang-kernels",
                    _ if inside < outside => continue,
                    (Level::Gang(_), Level::Gang(_)) => "gang-in-gang",
                    (Level::Gang(_), Level::Worker) => "gang-in-worker",
                    (Level::Gang(_), _) => "gang-in-vector",
                    (Level::Worker, Level::Worker) => "worker-in-worker",
                    (Level::Worker, _) => "worker-in-vector",
                    (Level::Vector, _) => "vector-in-vector",
                };
                let (inside, outside) = (describe(Some(inside)), describe(Some(outside)));
                let help = match rule {
                    "gang-in-gang" => {
                        "give the outer loop the higher 'dim', or join the two with 'collapse'"
                    }
                    _ => "levels go gang, worker, vector from the outside in, each once",
                };
                let error = op
                    .error(rule, format!("a {inside} loop may not stand within a {outside} loop"));
                let error = error.note(around.op.location(), format!("the {outside} loop is here"));
                diags.add(op, error.help(help));
            }
        }
    }
}

fn check_orphan<'c>(view: &OnDevice<'_, 'c>, routines: &Routines<'c>, diags: &mut Diagnostics<'c>) {
    let op = view.directive.op;
    let Some(routine) = function_around(op).and_then(|function| routines.get(function)) else {
        return;
    };
    let (used, allowed) = (view.settings.levels().first().copied(), routine.settings(&view.device));
    let is_stated = allowed.mode.is_some() || !allowed.levels().is_empty();
    let allowed = allowed.levels().first().copied();
    if is_stated && used > allowed {
        let (used, allowed) = (describe(used), describe(allowed));
        let error =
            op.error("routine-level", format!("a {allowed} routine may not have a {used} loop"));
        let error = error.note(routine.op.location(), "the routine's level is given here");
        diags.add(op, error.help(format!("make it a {used} routine, or use a finer level")));
    }
}

pub fn check_call<'c>(call: Op<'c>, routines: &Routines<'c>, diags: &mut Diagnostics<'c>) {
    let around = around_in_construct(call);
    let is_orphaned = around.last().is_none_or(|directive| directive.compute().is_none());
    let routine =
        function_around(call).filter(|_| is_orphaned).and_then(|function| routines.get(function));
    let loops = Vec::from_iter(around.iter().filter(|d| d.is_loop() && id_of(d.op).is_none()));
    let Some(function) = (routine.is_some() || !loops.is_empty()).then(|| callee(call)).flatten()
    else {
        return;
    };
    for device in DEVICE_TYPES.map(|device| [device]) {
        let Some(needed) = routines.level(function, &device) else { continue };
        let level_of = |directive: &Directive| directive.settings(&device).levels();
        let in_loop = loops.iter().find_map(|directive| {
            let finest = level_of(directive).pop().filter(|finest| *finest <= needed)?;
            Some((directive.op, format!("{} loop", describe(Some(finest)))))
        });
        let in_routine = routine.and_then(|routine| {
            let level = level_of(routine).first().copied();
            (level < Some(needed)).then(|| (routine.op, format!("{} routine", describe(level))))
        });
        if let Some((at, context)) = in_loop.or(in_routine) {
            let (name, needed) = (function.symbol_name().unwrap_or(""), describe(Some(needed)));
            let what = format!("@{name} is a {needed} routine, and is called within a {context}");
            let declared = routines.get(function).map_or(function, |routine| routine.op);
            let error = (call.error("routine-call-level", what))
                .note(at.location(), format!("the {context} is here"))
                .note(declared.location(), format!("@{name} gets its level here"));
            let help = "give the callee a finer level, or the caller a coarser one";
            diags.add(call, error.help(help));
        }
    }
}
