//! Imports compute, loop and data constructs, and routines.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Comparison, Compute, Counter};
use pragmata_dialects::prelude::*;

use super::clauses::{Clauses, Outcome, unsupported};
use super::recipes::Recipes;
use super::sections;
use crate::directives::oacc::marks::{HOST_ONLY, IN_ORDER, PARTIAL, UNCOUNTED};
use crate::directives::oacc::seal::privatize_variables;
use crate::directives::oacc::structure::counted;
use crate::rewrite::builder::Builder;
use crate::support::report::{IMPLIED, WRITTEN_AS};

pub fn import<'c>(op: Op<'c>, recipes: &mut Recipes<'c>) -> Outcome<'c> {
    match op.opcode() {
        acc::ParallelOp | acc::SerialOp | acc::KernelsOp => compute(op, recipes),
        acc::LoopOp => the_loop(op.cast(), recipes),
        acc::RoutineOp => routine(op),
        acc::DataOp => {
            let (mut clauses, view) = (Clauses::new(op), op.cast::<acc::DataOp>());
            clauses.condition(view.if_cond());
            clauses.data(view.data_clause_operands());
            clauses.queues(view.async_operands(), view.wait_operands());
            data(op, &clauses.finish())
        }
        acc::EnterDataOp | acc::ExitDataOp | acc::UpdateOp | acc::WaitOp => standalone(op),
        // Where memory is shared these do nothing, and an empty `oacc.data` says so in the report.
        acc::InitOp
        | acc::ShutdownOp
        | acc::CacheOp
        | acc::SetOp
        | acc::HostDataOp
        | acc::DeclareOp
        | acc::DeclareEnterOp => data(op, &[]),
        _ => Err(unsupported(op, "it has no counterpart in oacc")),
    }
}

fn standalone(op: Op<'_>) -> Outcome<'_> {
    let mut clauses = Clauses::new(op);
    let opcode = if let Some(op) = op.dyn_cast::<acc::UpdateOp>() {
        clauses.data(op.data_clause_operands());
        clauses.flag("if_present", "ifPresent");
        clauses.condition(op.if_cond());
        clauses.queues(op.async_operands(), op.wait_operands());
        oacc::UpdateOp
    } else if let Some(op) = op.dyn_cast::<acc::WaitOp>() {
        clauses.condition(op.if_cond());
        clauses.plain_queues(op.async_operand(), op.wait_operands());
        oacc::WaitOp
    } else {
        // Entering and exiting have the same operands.
        let view = acc::EnterDataOp { op };
        clauses.data(view.data_clause_operands());
        clauses.flag("finalize", "finalize");
        clauses.condition(view.if_cond());
        clauses.plain_queues(view.async_operand(), view.wait_operands());
        if op.is(acc::EnterDataOp) { oacc::EnterDataOp } else { oacc::ExitDataOp }
    };
    counterpart(op, opcode, &clauses.finish(), 0);
    op.erase();
    Ok(())
}

/// Makes an `opcode` with empty `regions` ahead of `op`.
fn counterpart<'c>(op: Op<'c>, opcode: Opcode, clauses: &[Clause<'c>], regions: usize) -> Op<'c> {
    let draft = Builder::before(op).op(opcode).clauses(clauses).regions(regions);
    let draft = draft.attributes_from(op, &[UNCOUNTED, IN_ORDER, IMPLIED, PARTIAL]);
    let new = draft.attribute(WRITTEN_AS, op.context().string(op.name())).build();
    let entries = op.operands().into_iter().filter_map(Value::definition);
    if entries.flat_map(Op::operands).any(|each| each.defined_by(acc::DataBoundsOp).is_some()) {
        new.set_attribute(PARTIAL, Attribute::unit(op.context()));
    }
    if let Some(what) = needs_shared_memory(op) {
        new.set_attribute(HOST_ONLY, what);
    }
    new
}

/// Makes an `opcode` with the body of `op`, if that has one, and erases `op`.
fn rebuild<'c>(op: Op<'c>, opcode: Opcode, clauses: &[Clause<'c>]) -> Op<'c> {
    let (b, new) = (Builder::before(op), counterpart(op, opcode, clauses, 1));
    let arguments = op.blocks().first().map(|entry| entry.arguments()).unwrap_or_default();
    let (inside, arguments) = b.enter(new.region(0), &types_of(&arguments));
    for end in op.blocks().into_iter().map(Block::terminator).filter(|end| end.dialect() == "acc") {
        Builder::before(end).op(oacc::YieldOp).build();
        end.erase();
    }
    if !op.blocks().is_empty() {
        inside.splice(op.region(0), &arguments, oacc::YieldOp);
    }
    inside.op(oacc::YieldOp).build();
    op.erase();
    new
}

/// What `op` asks for that means nothing on a CPU, and that `oacc` cannot ask of a device.
fn needs_shared_memory(op: Op<'_>) -> Option<Attribute<'_>> {
    let picks_device =
        |set: acc::SetOp| set.has_attribute("device_type") || set.device_num().is_some();
    let why = match op.opcode() {
        acc::SetOp if picks_device(op.cast()) => "acc.set cannot choose another device",
        acc::ShutdownOp => "acc.shutdown cannot free the data on a device",
        _ => return op.operands().iter().find_map(|it| it.definition()?.attribute(HOST_ONLY)),
    };
    Some(op.context().string(why))
}

/// Replaces `op` by an `opcode`, with copies for its private, firstprivate and reduction `entries`.
fn construct<'c>(
    op: Op<'c>,
    opcode: Opcode,
    mut clauses: Clauses<'c>,
    entries: &[Value<'c>],
    recipes: &mut Recipes<'c>,
) -> Outcome<'c> {
    if !op.is_unused() {
        return Err(unsupported(op, "its results are used; pass them through memory"));
    }
    let copies = recipes.copies(entries, &mut clauses)?;
    for entry in entries.iter().filter_map(|entry| entry.definition()) {
        sections::confine(entry, op)?;
    }
    let new = rebuild(op, opcode, &clauses.finish());
    copies.complete(new);
    if opcode != oacc::LoopOp {
        privatize_variables(new, &[]);
    }
    Ok(())
}

fn compute<'c>(op: Op<'c>, recipes: &mut Recipes<'c>) -> Outcome<'c> {
    let mut clauses = Clauses::new(op);
    // The three constructs give their operands the same names, but share no view.
    macro_rules! read {
        ($op:ident, $kind:expr, $sizes:expr) => {{
            let [gangs, workers, length] = $sizes;
            clauses.push(Clause::new($kind.name()));
            clauses.sizes("num_gangs", gangs, "numGangs");
            clauses.sizes("num_workers", workers, "numWorkers");
            clauses.sizes("vector_length", length, "vectorLength");
            clauses.queues($op.async_operands(), $op.wait_operands());
            clauses.condition($op.if_cond());
            clauses.on_host($op.self_cond());
            clauses.data($op.data_clause_operands());
            [$op.reduction_operands(), $op.private_operands(), $op.firstprivate_operands()].concat()
        }};
    }
    let entries = if let Some(op) = op.dyn_cast::<acc::ParallelOp>() {
        read!(op, Compute::Parallel, [op.num_gangs(), op.num_workers(), op.vector_length()])
    } else if let Some(op) = op.dyn_cast::<acc::KernelsOp>() {
        read!(op, Compute::Kernels, [op.num_gangs(), op.num_workers(), op.vector_length()])
    } else {
        let op = op.cast::<acc::SerialOp>();
        read!(op, Compute::Serial, [vec![], vec![], vec![]])
    };
    construct(op, oacc::LaunchOp, clauses, &entries, recipes)
}

fn the_loop<'c>(op: acc::LoopOp<'c>, recipes: &mut Recipes<'c>) -> Outcome<'c> {
    let (b, ivs, mut clauses) = (Builder::before(*op), op.body().arguments(), Clauses::new(*op));
    let inclusive = op.attribute("inclusiveUpperbound").and_then(|flags| flags.as_integers());
    let inclusive = inclusive.unwrap_or_default();
    if ivs.len() != op.lowerbound().len() {
        return Err(unsupported(*op, "it needs one block argument for each lower bound"));
    }
    for (axis, iv) in ivs.iter().enumerate() {
        let bounds = [op.lowerbound(), op.upperbound(), op.step()];
        let [from, bound, step] = bounds.map(|all| b.resize(all[axis], iv.ty(), true));
        let comparison =
            if inclusive.get(axis) == Some(&1) { Comparison::Through } else { Comparison::To };
        clauses.push(Counter { from, comparison, bound, step }.to_clause());
    }

    // Without induction variables it wraps a loop, as `oacc.loop` does. Around anything but a
    // counted loop, it can still be a construct with one iteration.
    let wraps_loop = ivs.is_empty()
        && op.blocks().len() == 1
        && op.body().ops().into_iter().any(|op| counted(op).is_some());
    let is_uncounted = ivs.is_empty() && !wraps_loop;
    if is_uncounted {
        let [from, bound] = [0, 1].map(|n| b.index(n));
        clauses.push(Counter { from, comparison: Comparison::To, bound, step: bound }.to_clause());
        op.body().add_argument(from.ty(), op.location());
        op.set_attribute(UNCOUNTED, Attribute::unit(op.context()));
    }
    for name in ["gang", "worker", "vector", "seq", "independent"] {
        clauses.flags(name, name);
    }
    clauses.flags("auto", "auto_");
    clauses.sizes("gang", op.gang_operands(), "gangOperands");
    clauses.sizes("worker", op.worker_num_operands(), "workerNumOperands");
    clauses.sizes("vector", op.vector_operands(), "vectorOperands");
    clauses.sizes("tile", op.tile_operands(), "tileOperands");
    clauses.constants("collapse", Some("force"), "collapse");
    if ivs.len() > 1 && !clauses.has("collapse") && !clauses.has("tile") {
        clauses.push(Clause::new("collapse").with(None, Term::Integer(ivs.len() as i64)));
    }
    let entries = [op.private_operands(), op.firstprivate_operands(), op.reduction_operands()];
    let opcode = if wraps_loop { oacc::LoopOp } else { oacc::NestOp };
    construct(*op, opcode, clauses, &entries.concat(), recipes)
}

fn data<'c>(op: Op<'c>, clauses: &[Clause<'c>]) -> Outcome<'c> {
    for result in op.results() {
        // The token of a `declare_enter` reaches only the `declare_exit`, which will be erased.
        result.users().for_each(|user| user.set_operands(&[]));
    }
    rebuild(op, oacc::DataOp, clauses);
    Ok(())
}

fn routine(op: Op<'_>) -> Outcome<'_> {
    if op.has_attribute("bindIdName") || op.has_attribute("bindStrName") {
        return Err(unsupported(op, "'bind' is not supported")
            .help("call the bound function by its own name"));
    }
    let mut clauses = Clauses::new(op);
    ["gang", "worker", "vector", "seq"].into_iter().for_each(|level| clauses.flags(level, level));
    clauses.constants("gang", Some("dim"), "gangDim");
    let function = op.attribute("func_name").filter(|name| name.as_symbol().is_some());
    let function = function.ok_or_else(|| unsupported(op, "its function is in another module"))?;
    // With no level it says no more than an implicit routine does.
    let clauses = clauses.finish();
    if !clauses.is_empty() {
        let draft = Builder::before(op).op(oacc::RoutineOp);
        draft.attribute("function", function).clauses(&clauses).build();
    }
    op.erase();
    Ok(())
}
