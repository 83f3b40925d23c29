//! Compute, loop and data constructs, and routines.
//!
//! The numbers here are those of upstream's groups of operands.

use melior::ir::Attribute;
use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::{AttributeExt, Block, ContextExt, Op, Value, types_of};
use pragmata_dialects::oacc::{Comparison, Counter};

use super::clauses::{Clauses, Outcome, unsupported};
use super::recipes::Recipes;
use super::sections;
use crate::directives::oacc::marks::{HOST_ONLY, IN_ORDER, PARTIAL, UNCOUNTED};
use crate::directives::oacc::seal::own_variables;
use crate::directives::oacc::structure::counted;
use crate::rewrite::builder::insertion::Builder;
use crate::support::report::{IMPLIED, WRITTEN_AS};

pub fn import<'c>(op: Op<'c>, recipes: &mut Recipes<'c>) -> Outcome<'c> {
    match op.name() {
        "acc.parallel" | "acc.serial" | "acc.kernels" => compute(op, recipes),
        "acc.loop" => the_loop(op, recipes),
        "acc.routine" => routine(op),
        "acc.data" => {
            let mut clauses = Clauses::new(op);
            clauses.condition(0);
            clauses.data(3);
            clauses.queues(1);
            data(op, &clauses.finish())
        }
        // Where memory is shared these do nothing, and an empty `oacc.data` says so in the report.
        "acc.enter_data" | "acc.exit_data" | "acc.update" | "acc.wait" | "acc.init"
        | "acc.shutdown" | "acc.cache" | "acc.set" | "acc.host_data" | "acc.declare"
        | "acc.declare_enter" => data(op, &[]),
        _ => Err(unsupported(op, "it has no counterpart in oacc")),
    }
}

/// Makes the operation `name` with the body of `op`, if that has one, and erases `op`.
fn rebuild<'c>(op: Op<'c>, name: &str, clauses: &[Clause<'c>]) -> Op<'c> {
    let place = Builder::before(op);
    let draft = place
        .op(name)
        .clauses(clauses)
        .attributes_from(op, &[UNCOUNTED, IN_ORDER, IMPLIED, PARTIAL])
        .regions(1);
    let new = draft.attribute(WRITTEN_AS, op.context().string(op.name())).build();
    let entries = op.operands().into_iter().filter_map(Value::definition);
    if entries.flat_map(Op::operands).any(|operand| operand.defined_by("acc.bounds").is_some()) {
        new.set_attribute(PARTIAL, Attribute::unit(op.context()));
    }
    if let Some(what) = needs_shared_memory(op) {
        new.set_attribute(HOST_ONLY, what);
    }
    let arguments = op.blocks().first().map(|entry| entry.arguments()).unwrap_or_default();
    let (inside, arguments) = place.enter(new.region(0), &types_of(&arguments));
    for end in op.blocks().into_iter().map(Block::terminator).filter(|end| end.dialect() == "acc") {
        Builder::before(end).op("oacc.yield").build();
        end.erase();
    }
    if !op.blocks().is_empty() {
        inside.splice(op.region(0), &arguments, "oacc.yield");
    }
    inside.op("oacc.yield").build();
    op.erase();
    new
}

/// What `op` asks for that means nothing on a CPU, and that `oacc` cannot ask of a device.
fn needs_shared_memory(op: Op<'_>) -> Option<Attribute<'_>> {
    let why = match op.name() {
        "acc.set" if op.has_attribute("device_type") || !op.segment(1).is_empty() => {
            "acc.set cannot choose another device"
        }
        "acc.shutdown" => "acc.shutdown cannot free the data on a device",
        _ => {
            return op
                .operands()
                .into_iter()
                .find_map(|entry| entry.definition()?.attribute(HOST_ONLY));
        }
    };
    Some(op.context().string(why))
}

/// Replaces `op` by the construct `name`, with copies for the results of `acc.private` and its kin.
fn construct<'c>(
    op: Op<'c>,
    name: &str,
    mut clauses: Clauses<'c>,
    entries: &[Value<'c>],
    recipes: &mut Recipes<'c>,
) -> Outcome<'c> {
    if !op.is_unused() {
        return Err(unsupported(op, "its results are used; pass them through memory"));
    }
    let copies = recipes.copies(entries, &mut clauses)?;
    entries
        .iter()
        .filter_map(|entry| entry.definition())
        .try_for_each(|entry| sections::confine(entry, op))?;
    let new = rebuild(op, name, &clauses.finish());
    copies.complete(new);
    if name != "oacc.loop" {
        own_variables(new, &[]);
    }
    Ok(())
}

fn compute<'c>(op: Op<'c>, recipes: &mut Recipes<'c>) -> Outcome<'c> {
    let mut clauses = Clauses::new(op);
    clauses.push(Clause::new(&op.name()["acc.".len()..]));
    let condition = if op.is("acc.serial") { 2 } else { 5 };
    if !op.is("acc.serial") {
        clauses.sizes("num_gangs", 2, "numGangs");
        clauses.sizes("num_workers", 3, "numWorkers");
        clauses.sizes("vector_length", 4, "vectorLength");
    }
    clauses.queues(0);
    clauses.condition(condition);
    clauses.on_host(condition + 1);
    clauses.data(condition + 5);
    let entries = Vec::from_iter((2..5).flat_map(|offset| op.segment(condition + offset)));
    construct(op, "oacc.launch", clauses, &entries, recipes)
}

fn the_loop<'c>(op: Op<'c>, recipes: &mut Recipes<'c>) -> Outcome<'c> {
    let (place, counters) = (Builder::before(op), op.body().arguments());
    let mut clauses = Clauses::new(op);
    let inclusive = op
        .attribute("inclusiveUpperbound")
        .and_then(|flags| flags.as_integers())
        .unwrap_or_default();
    if counters.len() != op.segment(0).len() {
        return Err(unsupported(op, "it needs one block argument for each lower bound"));
    }
    for (axis, counter) in counters.iter().enumerate() {
        let [from, bound, step] =
            [0, 1, 2].map(|group| place.resize(op.segment(group)[axis], counter.ty(), true));
        let comparison =
            if inclusive.get(axis) == Some(&1) { Comparison::Through } else { Comparison::To };
        clauses.push(Counter { from, comparison, bound, step }.to_clause());
    }

    // Without counters it is a wrapper, as ours are. Around anything but a counted loop, it can
    // still be a construct of one trip.
    let wraps_loop = counters.is_empty()
        && op.blocks().len() == 1
        && op.body().ops().into_iter().any(|op| counted(op).is_some());
    let is_uncounted = counters.is_empty() && !wraps_loop;
    if is_uncounted {
        let [from, bound] = [0, 1].map(|n| place.index(n));
        clauses.push(Counter { from, comparison: Comparison::To, bound, step: bound }.to_clause());
        op.body().add_argument(from.ty(), op.location());
        op.set_attribute(UNCOUNTED, Attribute::unit(op.context()));
    }
    ["gang", "worker", "vector", "seq", "independent"]
        .into_iter()
        .for_each(|name| clauses.flags(name, name));
    clauses.flags("auto", "auto_");
    clauses.sizes("gang", 3, "gangOperands");
    clauses.sizes("worker", 4, "workerNumOperands");
    clauses.sizes("vector", 5, "vectorOperands");
    clauses.sizes("tile", 6, "tileOperands");
    clauses.constants("collapse", Some("force"), "collapse");
    if counters.len() > 1 && !clauses.has("collapse") && !clauses.has("tile") {
        clauses.push(Clause::new("collapse").with(None, Term::Integer(counters.len() as i64)));
    }
    let entries: Vec<Value> = (8..11).flat_map(|group| op.segment(group)).collect();
    construct(op, if wraps_loop { "oacc.loop" } else { "oacc.nest" }, clauses, &entries, recipes)
}

fn data<'c>(op: Op<'c>, clauses: &[Clause<'c>]) -> Outcome<'c> {
    for result in op.results() {
        // The token of a `declare_enter` reaches only the `declare_exit`, which will be erased.
        result.users().for_each(|user| user.set_operands(&[]));
    }
    rebuild(op, "oacc.data", clauses);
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
        Builder::before(op)
            .op("oacc.routine")
            .attribute("function", function)
            .clauses(&clauses)
            .build();
    }
    op.erase();
    Ok(())
}
