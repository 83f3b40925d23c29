//! Replaces an `oacc.launch` by a kernel, and by a second one where gangs have results to combine.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{Op, Value};
use pragmata_dialects::oacc::{Compute, Directive, Role};

use super::data::is_written;
use super::finish::Partials;
use super::gang::Gang;
use super::grid::{Grid, needs_single_gang};
use super::host::Host;
use super::kernel::Draft;
use super::plan::Plan;
use super::runs::Traffic;
use crate::directives::oacc::variable::{self, Variable, scratch};
use crate::lowering::oacc::partial_results;
use crate::lowering::oacc::schedule::Schedules;
use crate::lowering::oacc::space::Gangs;
use crate::rewrite::builder::insertion::Builder;
use crate::support::report::Status;

pub fn lower<'c>(
    op: Op<'c>,
    schedules: &Schedules<'c>,
    host: &mut Host<'_, 'c>,
) -> Result<(), Reported> {
    let (directive, offload, place) =
        (Directive::of(op).expect("a sealed construct"), host.offload, Builder::before(op));
    let plan = Plan::decide(op, schedules, offload, &mut host.report);
    let single =
        needs_single_gang(op, schedules).filter(|_| directive.compute() != Some(Compute::Serial));
    let grid =
        if single.is_some() { None } else { Grid::choose(&directive, schedules, &plan, offload) };
    let total = place.product(&grid.map_or(Vec::new(), |grid| grid.counts.to_vec()));
    single.inspect(|why| {
        host.report.record(op, "gangs", Status::Adjusted, format!("one gang, since {why}"))
    });

    let mut variables = variable::variables(&directive);
    for variable in variables.iter_mut().filter(|each| each.role == Role::FirstPrivate) {
        let original = host.formulas.name_of(variable.shape.original);
        *variable = snapshot(op, *variable);
        host.formulas.name(variable.shape.original, "firstprivate", &original);
    }
    let cells = Vec::from_iter(op.results().into_iter().map(|result| {
        let ty = MemRefType::new(result.ty(), &[], None, None);
        place.function_entry().op("memref.alloca").segments(&[&[], &[]]).value(ty.into())
    }));
    cells
        .iter()
        .enumerate()
        .for_each(|(position, cell)| host.formulas.name(*cell, "result", &position.to_string()));
    let partials = grid.map(|_| {
        variables.extend(partial_results::adopt_shared_reductions(op));
        Partials::new(op, total, &variables, schedules, host)
    });

    let draft = Draft::open(op, host);
    let mut gang = Gang::new(&plan, offload, draft.thread);
    gang.gangs = grid.map(|grid| Gangs::locate(draft.inside, draft.gang, grid.counts));
    gang.covered = grid.and_then(|grid| grid.covered);
    let end = op.body().terminator();
    for (position, value) in end.operands().into_iter().enumerate() {
        match &partials {
            Some(partials) => {
                Builder::before(end).store(value, partials.results[position].0, &[draft.gang])
            }
            None => Builder::before(end).store(value, cells[position], &[]),
        }
    }
    run_body(op, &mut gang, &draft, &variables, partials.as_ref());
    draft.launch(plan.size(), total, host)?;

    partials.map_or(Ok(()), |partials| partials.combine(op, &cells, host))?;
    let after = Builder::after(op);
    op.replace_with(&Vec::from_iter(cells.iter().map(|cell| after.load(*cell, &[]))));
    Ok(())
}

/// A `firstprivate` starts from the host's value, even where the device has one of its own.
fn snapshot<'c>(launch: Op<'c>, variable: Variable<'c>) -> Variable<'c> {
    let copy = variable.open(Builder::before(launch));
    let snapshot = variable.over(copy.value);
    copy.close(Builder::after(launch));
    snapshot
}

/// Moves the body of `launch` into the kernel, between the opening and the closing of its copies.
fn run_body<'c>(
    launch: Op<'c>,
    gang: &mut Gang<'_, 'c>,
    draft: &Draft<'c>,
    variables: &[Variable<'c>],
    partials: Option<&Partials<'c>>,
) {
    let (place, whole) = (draft.inside, gang.whole);
    let mut slices = partials.into_iter().flat_map(|partials| &partials.variables);
    let (mut arguments, mut copies) = (Vec::<Value>::new(), Vec::new());
    for variable in variables {
        if variable.role == Role::FirstPrivate && !is_written(variable.inside, launch) {
            arguments.push(variable.shape.original);
            continue;
        }
        if let Some(slices) = variable.role.is_reduction().then(|| slices.next()).flatten() {
            let slice = slices.of_gang(place, draft.gang);
            whole.work_on(place, *variable, |place, variable| variable.initialize(place, slice));
            arguments.push(scratch(place, slice));
        } else {
            let copy = gang.open(place, *variable, whole, false);
            arguments.push(copy.value);
            copies.push(copy);
        }
        gang.have(if variable.role == Role::Private { Traffic::None } else { Traffic::Writes });
    }
    launch.body().replace_arguments(&arguments);
    gang.block(launch.body(), whole);
    place.splice(launch.region(0), &[], "oacc.yield");
    launch.body().terminator().set_operands(&[]);
    copies.into_iter().for_each(|copy| gang.close(place, copy, whole));
}
