//! Replaces an `oacc.launch` by a kernel, and by a second one where gangs have results to combine.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::oacc::{Compute, Directive, Role};
use pragmata_dialects::prelude::*;

use super::check::{check_construct, check_externals};
use super::data::is_written;
use super::footprints::footprints_of;
use super::gang::Gang;
use super::gang_reduction::Partials;
use super::grid::{Grid, needs_single_gang};
use super::host::Host;
use super::kernel::KernelBuilder;
use super::plan::Plan;
use super::raw_memory::lower_allocations;
use super::segments::MemoryEffect;
use crate::directives::oacc::variable::{self, Variable, scratch};
use crate::lowering::oacc::partial_results;
use crate::lowering::oacc::schedule::Schedules;
use crate::lowering::oacc::space::Gangs;
use crate::rewrite::builder::Builder;
use crate::support::report::Status;

pub fn lower<'c>(
    op: Op<'c>,
    schedules: &Schedules<'c>,
    host: &mut Host<'_, 'c>,
) -> Result<(), Reported> {
    let (directive, offload, b) =
        (Directive::of(op).expect("a sealed construct"), host.offload, Builder::before(op));
    check_construct(op).map_or(Ok(()), Err)?;
    check_externals(op)?;
    let plan = Plan::decide(op, schedules, offload, &mut host.report);
    host.footprints = footprints_of(op);
    let single =
        needs_single_gang(op, schedules).filter(|_| directive.compute() != Some(Compute::Serial));
    let grid =
        if single.is_some() { None } else { Grid::choose(&directive, schedules, &plan, offload) };
    let total = b.product(&grid.map_or(Vec::new(), |grid| grid.counts.to_vec()));
    lower_allocations(op)?;
    single.inspect(|why| {
        host.report.record(op, "gangs", Status::Adjusted, format!("one gang, since {why}"))
    });

    let mut variables = variable::variables(&directive);
    for variable in variables.iter_mut().filter(|each| each.role == Role::FirstPrivate) {
        let original = host.formulas.name_of(variable.shape.original);
        *variable = snapshot(op, *variable);
        host.formulas.name(variable.shape.original, "firstprivate", &original);
    }
    let slots = Vec::from_iter(op.results().into_iter().map(|result| {
        let ty = MemRefType::new(result.ty(), &[], None, None);
        b.function_entry().op(memref::AllocaOp::with(&[], &[])).value(ty.into())
    }));
    for (position, slot) in slots.iter().enumerate() {
        host.formulas.name(*slot, "result", &position.to_string());
    }
    let partials = grid.map(|_| {
        variables.extend(partial_results::adopt_shared_reductions(op));
        Partials::new(op, total, &variables, schedules, host)
    });

    let kernel = KernelBuilder::open(op, host);
    let mut gang = Gang::new(&plan, offload, kernel.thread);
    gang.gangs = grid.map(|grid| Gangs::locate(kernel.inside, kernel.gang, grid.counts, false));
    gang.direct_loop = grid.and_then(|grid| grid.direct_loop);
    let end = op.body().terminator();
    for (position, value) in end.operands().into_iter().enumerate() {
        let b = Builder::before(end);
        match &partials {
            Some(partials) => b.store(value, partials.results[position].0, &[kernel.gang]),
            None => b.store(value, slots[position], &[]),
        }
    }
    lower_body(op, &mut gang, &kernel, &variables, partials.as_ref());
    kernel.launch(plan.size(), total, host)?;

    partials.map_or(Ok(()), |partials| partials.combine(op, &slots, host))?;
    let after = Builder::after(op);
    op.replace_with(&Vec::from_iter(slots.iter().map(|slot| after.load(*slot, &[]))));
    Ok(())
}

/// A `firstprivate` starts from the host's value, even where the device has one of its own.
fn snapshot<'c>(launch: Op<'c>, variable: Variable<'c>) -> Variable<'c> {
    let copy = variable.open(Builder::before(launch));
    let snapshot = variable.over(copy.value);
    copy.close(Builder::after(launch));
    snapshot
}

/// Moves the body of `launch` into the kernel, and gives it the gang's copies of its variables.
fn lower_body<'c>(
    launch: Op<'c>,
    gang: &mut Gang<'_, 'c>,
    kernel: &KernelBuilder<'c>,
    variables: &[Variable<'c>],
    partials: Option<&Partials<'c>>,
) {
    let (b, whole) = (kernel.inside, gang.whole);
    let mut slices = partials.into_iter().flat_map(|partials| &partials.variables);
    let (mut arguments, mut copies) = (Vec::<Value>::new(), Vec::new());
    for variable in variables {
        if variable.role == Role::FirstPrivate && !is_written(variable.inside, launch) {
            arguments.push(variable.shape.original);
            continue;
        }
        if let Some(slices) = variable.role.is_reduction().then(|| slices.next()).flatten() {
            let slice = slices.of_gang(b, kernel.gang);
            whole.distribute(b, *variable, |b, variable| variable.initialize(b, slice));
            arguments.push(scratch(b, slice));
        } else {
            let copy = gang.open_copy(b, *variable, whole, false);
            arguments.push(copy.value);
            copies.push(copy);
        }
        if variable.role != Role::Private {
            gang.record(MemoryEffect::Write);
        }
    }
    launch.body().replace_arguments(&arguments);
    gang.lower_block(launch.body(), whole);
    b.splice(launch.region(0), &[], oacc::YieldOp);
    launch.body().terminator().set_operands(&[]);
    copies.into_iter().for_each(|copy| gang.close_copy(b, copy, whole));
}
