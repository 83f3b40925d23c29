//! Replaces an `oacc.launch` by code for one gang, or by a fork of several.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Compute, Directive, Settings, Size};
use pragmata_dialects::prelude::*;

use super::fork::Fork;
use super::openmp::{self, MAX_TEAM};
use super::{nest, work};
use crate::directives::oacc::structure::nests;
use crate::directives::oacc::variable;
use crate::lowering::oacc::device_types::CPU;
use crate::lowering::oacc::schedule::{Schedules, Sharing};
use crate::lowering::oacc::space::size_value;
use crate::rewrite::builder::Builder;
use crate::rewrite::outline::Outliner;
use crate::support::report::{Report, Status};

pub fn lower<'c>(
    op: Op<'c>,
    always_fork: bool,
    schedules: &Schedules<'c>,
    outliner: &mut Outliner<'c>,
    report: &mut Report<'c>,
) {
    let directive = Directive::of(op).expect("a sealed construct");
    let settings = directive.settings(CPU);
    let under_kernels =
        directive.compute() == Some(Compute::Kernels) && schedules.needs_single_gang(op).is_none();
    // Lowering a loop lowers those within it, so the ones to isolate are listed first.
    let needs_own_launch = |nest: &Op<'c>| match schedules.of(*nest).sharing {
        Sharing::Gangs(_) => under_kernels,
        sharing => sharing == Sharing::Workers,
    };
    for nest in Vec::from_iter(nests(op).into_iter().filter(needs_own_launch)) {
        let own = Directive::of(nest).expect("a sealed loop").settings(CPU);
        let count = match schedules.of(nest).sharing {
            Sharing::Workers => own.worker.flatten().or(settings.num_workers),
            _ => own.gang.and_then(|gang| gang.num).or(settings.num_gangs.first().copied()),
        };
        let launch = isolate(nest, count, settings.condition);
        lower_launch(&launch, always_fork, schedules, outliner, report);
    }
    lower_launch(&directive, always_fork, schedules, outliner, report);
}

/// Lowers a launch with the loops that are still its own.
fn lower_launch<'c>(
    directive: &Directive<'c>,
    always_fork: bool,
    schedules: &Schedules<'c>,
    outliner: &mut Outliner<'c>,
    report: &mut Report<'c>,
) {
    let (op, settings) = (directive.op, directive.settings(CPU));
    let is_single = schedules.needs_single_gang(op).is_some();
    let counts = (directive.compute() == Some(Compute::Parallel) && !is_single)
        .then(|| gang_counts(op, &settings, schedules, outliner.module));
    let Some(counts) = counts.flatten() else { return run_in_place(directive, schedules) };
    let is_our_choice =
        !always_fork && settings.num_gangs.is_empty() && schedules.exchanging_nests(op).is_empty();
    let is_worth_threads = is_our_choice.then(|| work::emit_threshold_test(op)).flatten();
    let fork = Fork::new(directive, counts, is_worth_threads, schedules);
    let may_be_many = |size: &Size| size.constant().is_none_or(|count| count > MAX_TEAM);
    if fork.needs_team() && settings.num_gangs.iter().any(may_be_many) {
        let detail = format!("at most {MAX_TEAM}, since the gangs wait for each other's results");
        report.record(op, "num_gangs", Status::Adjusted, detail);
    }
    fork.lower(outliner);
}

/// Wraps a loop in a `parallel` construct of its own, with `count` gangs.
fn isolate<'c>(
    nest: Op<'c>,
    count: Option<Size<'c>>,
    condition: Option<Value<'c>>,
) -> Directive<'c> {
    let b = Builder::before(nest);
    let count = count.and_then(|size| size_value(b, size));
    let options = [("num_gangs", count), ("if", condition)].into_iter();
    let options =
        options.filter_map(|(name, value)| Some(Clause::new(name).with(None, Term::Value(value?))));
    let clauses = Vec::from_iter([Clause::new("parallel")].into_iter().chain(options));
    let draft = b.op(oacc::LaunchOp).clauses(&clauses);
    let launch = draft.results(&types_of(&nest.results())).regions(1).build();
    nest.results().into_iter().zip(launch.results()).for_each(|(old, new)| old.replace_with(new));
    let (inside, _) = b.enter(launch.region(0), &[]);
    inside.move_here(nest);
    inside.op(oacc::YieldOp::with(&nest.results())).build();
    Directive::of(launch).expect("a sealed construct")
}

/// The number of gangs along each dimension, unless there is just one gang.
/// By default there is a gang for each thread.
fn gang_counts<'c>(
    launch: Op<'c>,
    settings: &Settings<'c>,
    schedules: &Schedules<'c>,
    module: Op<'c>,
) -> Option<[Value<'c>; 3]> {
    let b = Builder::before(launch);
    let mut counts = [None; 3];
    if settings.num_gangs.is_empty() {
        counts[usize::from(schedules.dimension_to_fill(launch)?) - 1] =
            Some(openmp::max_threads(b, module));
    } else if settings.num_gangs.iter().all(|size| Size::constant(*size) == Some(1)) {
        return None;
    }
    for (count, size) in counts.iter_mut().zip(&settings.num_gangs) {
        *count = size_value(b, *size);
    }
    let one = b.index(1);
    let is_on = settings.condition.map(|flag| b.nonzero(flag));
    Some(counts.map(|count| match (count, is_on) {
        (Some(count), Some(is_on)) => b.select(is_on, count, one),
        _ => count.unwrap_or(one),
    }))
}

/// Lowers a construct with one gang, which is the thread that meets it.
fn run_in_place<'c>(launch: &Directive<'c>, schedules: &Schedules<'c>) {
    let (op, b) = (launch.op, Builder::before(launch.op));
    let (variables, loops) = (variable::variables(launch), nests(op));
    if launch.compute() != Some(Compute::Serial) {
        variables.iter().for_each(|variable| variable.allow_reordering(op));
    }
    let copies = Vec::from_iter(variables.iter().map(|variable| variable.open(b)));
    let results =
        b.splice(op.region(0), &Vec::from_iter(copies.iter().map(|c| c.value)), oacc::YieldOp);
    for (variable, copy) in variables.into_iter().zip(copies) {
        variable.reduce(b, copy.value);
        copy.close(b);
    }
    op.replace_with(&results);
    loops.into_iter().for_each(|nest| nest::lower(nest, schedules.of(nest), None));
}
