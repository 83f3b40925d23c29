//! Gives every DO loop within a construct the form of an `acc.loop` with counters.
//!
//! Flang would make branches of a loop with no directive. It has already done so with a loop whose
//! body has an EXIT, a DO WHILE or a SELECT CASE, at any depth.

use std::collections::{HashMap, HashSet};

use melior::ir::Attribute;
use pragmata_dialects::ir::{AttributeExt, Block, ContextExt, Op, Value, types_of};
use pragmata_passes::rewrite::builder::Builder;

use super::constructs::{PLAIN, outermost_constructs};
use super::fir;
use crate::fortran::fir::build::FirBuilder;

/// The variables of DO loops. OpenACC makes them private unasked.
#[derive(Default)]
pub struct Counters<'c> {
    /// Each with the loops that it counts. For a loop of branches, that is the operation around it.
    loops: HashMap<Value<'c>, Vec<Op<'c>>>,
    /// Each directive, with each variable of the loops that it governs.
    pub governed: HashSet<(Op<'c>, Value<'c>)>,
}

impl<'c> Counters<'c> {
    /// Whether `variable` counts `scope` or a loop within it.
    pub fn counts_in(&self, variable: Value<'c>, scope: Op<'c>) -> bool {
        self.loops.get(&variable).is_some_and(|all| all.iter().any(|op| scope.contains(*op)))
    }

    fn add(&mut self, variable: Value<'c>, op: Op<'c>) {
        self.loops.entry(variable).or_default().push(op);
    }
}

pub fn restore(function: Op<'_>) -> Counters<'_> {
    let mut counters = Counters::default();
    let all = outermost_constructs(function).into_iter().flat_map(Op::walk);
    for op in Vec::from_iter(all.filter(|op| !op.regions().is_empty())).into_iter().rev() {
        let latches = op.blocks().into_iter().filter_map(Latch::of);
        latches.for_each(|latch| counters.add(latch.advance.operand(1), op));
        match op.name() {
            "fir.do_loop" => _ = keep_counted(op).map(|(variable, op)| counters.add(variable, op)),
            "acc.loop" => {
                let is_counted = !op.body().arguments().is_empty() || recount(op).is_some();
                for variable in take_counters(op) {
                    counters.add(variable, op);
                    counters.governed.extend(is_counted.then_some((op, variable)));
                }
            }
            _ => {}
        }
    }
    counters
}

/// Removes the `private` that flang gives a loop for its own variables, and returns those.
fn take_counters(directive: Op<'_>) -> Vec<Value<'_>> {
    let stores = directive.body().arguments().into_iter().flat_map(Value::users);
    let stored = Vec::from_iter(stores.filter(|op| op.is("fir.store")).map(|op| op.operand(1)));
    let is_counter = |entry: &Value| {
        entry.definition().is_some_and(|entry| {
            entry.attribute("implicit") == Some(entry.context().boolean(true))
                || stored.contains(&entry.operand(0))
        })
    };
    let (counters, others): (Vec<_>, Vec<_>) =
        directive.segment(8).into_iter().partition(is_counter);
    fir::set_segment(directive, 8, &others);
    let entries = Vec::from_iter(counters.into_iter().filter_map(Value::definition));
    let variables = entries.iter().map(|entry| entry.operand(0)).collect();
    entries.into_iter().for_each(Op::erase);
    variables
}

/// Says of so many `counters` that they reach their bounds.
pub fn inclusive(place: Builder<'_>, counters: usize) -> Attribute<'_> {
    let text = format!("array<i1: {}>", vec!["true"; counters].join(", "));
    Attribute::parse(place.context(), &text).expect("a well-formed attribute")
}

/// Opens a plain loop with a first value, a last one and a step for each counter. Returns the end of
/// its body, and its counters as indices.
pub fn open<'c>(place: Builder<'c>, axes: &[[Value<'c>; 3]]) -> (Builder<'c>, Vec<Value<'c>>) {
    let context = place.context();
    let bounds =
        [0, 1, 2].map(|at| Vec::from_iter(axes.iter().map(|axis| place.to_wide(axis[at]))));
    let mut groups: [&[Value]; 11] = [&[]; 11];
    groups.iter_mut().zip(&bounds).for_each(|(group, bound)| *group = bound);
    let op = (place.op("acc.loop").segments(&groups).regions(1))
        .attribute("inclusiveUpperbound", inclusive(place, axes.len()))
        .parsed("seq", "[#acc.device_type<none>]")
        .attribute(PLAIN, Attribute::unit(context))
        .build();
    let (inside, counters) = place.enter(op.region(0), &vec![context.int_type(64); axes.len()]);
    let inside = Builder::before(inside.op("acc.yield").build());
    (inside, counters.iter().map(|each| inside.convert(*each, context.index_type())).collect())
}

/// Replaces a `fir.do_loop` that carries nothing but its variable. Returns that, and the new loop.
fn keep_counted(op: Op<'_>) -> Option<(Value<'_>, Op<'_>)> {
    let (place, arguments) = (Builder::before(op), op.body().arguments());
    let [from, to, step] = [0, 1, 2].map(|index| op.operand(index));
    let variable = match (&arguments[..], op.results().len()) {
        ([_], 0) => None,
        ([_, carried], 1) => {
            let first = op.body().first().filter(|first| first.is("fir.store"))?;
            let next = op.body().terminator().operand(0).defined_by("arith.addi")?;
            let counts = first.operand(0) == *carried
                && next.operand(0).defined_by("fir.load")?.operand(0) == first.operand(1);
            Some(counts.then_some(first.operand(1))?)
        }
        _ => return None,
    };
    let (inside, counters) = open(place, &[[from, to, step]]);
    let values =
        Vec::from_iter(types_of(&arguments).iter().map(|ty| inside.convert(counters[0], *ty)));
    inside.splice(op.region(0), &values, "fir.result");
    let last = op.results().first().map(|result| {
        let trips = place.binary("arith.divsi", place.add(place.subtract(to, from), step), step);
        let trips = place.binary("arith.maxsi", trips, place.index(0));
        place.convert(place.add(from, place.multiply(trips, step)), result.ty())
    });
    op.replace_with(last.as_slice());
    Some((variable?, inside.block().owner()))
}

/// The last block of a loop of branches. It counts down the trips, and advances the variable.
pub struct Latch<'c> {
    count: Op<'c>,
    pub advance: Op<'c>,
}

/// The last two stores of `block`, if it ends in a plain branch.
fn last_stores(block: Block<'_>) -> Option<[Op<'_>; 2]> {
    let mut stores = block.ops().into_iter().rev().filter(|op| op.is("fir.store"));
    let (last, previous) = (stores.next()?, stores.next()?);
    let is_of_temporary = previous.operand(1).defined_by("fir.alloca").is_some();
    (is_of_temporary && block.terminator().is("cf.br")).then_some([previous, last])
}

impl<'c> Latch<'c> {
    pub fn of(block: Block<'c>) -> Option<Self> {
        let [count, advance] = last_stores(block)?;
        count
            .operand(0)
            .defined_by("arith.subi")
            .and(advance.operand(0).defined_by("arith.addi"))?;
        Some(Self { count, advance })
    }
}

/// Whether `op` ends the program.
fn stops(op: Op<'_>) -> bool {
    let callee = op.attribute("callee").and_then(|name| name.as_symbol());
    callee.is_some_and(|name| name.starts_with("_FortranAStopStatement"))
}

/// Gives a directive on a loop of branches its counter back, unless the loop can be left early.
fn recount(op: Op<'_>) -> Option<()> {
    let (entry, blocks) = (op.body(), op.blocks());
    let [set_trips, set_first] = last_stores(entry)?;
    let header = entry.terminator().successors()[0];
    let [body, exit] = header.terminator().successors()[..] else { return None };
    let leading_to = |target: Block| {
        let leads = |block: &&Block| block.terminator().successors().contains(&target);
        Vec::from_iter(blocks.iter().filter(leads).copied())
    };
    let [_, back] = leading_to(header)[..] else { return None };
    let latch = Latch::of(back).filter(|latch| latch.count.operand(1) == set_trips.operand(1))?;
    let ends = blocks
        .iter()
        .filter(|block| block.terminator().is("acc.yield") && !block.ops().into_iter().any(stops));
    let only_ends_there = ends.eq([&exit]) && leading_to(exit) == [header];
    let has_arguments = [header, body, exit].iter().any(|block| !block.arguments().is_empty());
    if !only_ends_there || has_arguments || !exit.statements().is_empty() {
        return None;
    }
    let mut step = latch.advance.operand(0).definition()?.operand(1);
    if let Some(load) = step.defined_by("fir.load").filter(|load| load.block() != entry) {
        let is_set = |op: &Op| op.is("fir.store") && op.operand(1) == load.operand(0);
        step = entry.ops().into_iter().find(is_set)?.operand(0);
    }

    // The entry computes the bounds, which now happens once. It also holds the body's storage.
    let place = Builder::before(op);
    let serves_body = |value: Value| {
        let is_elsewhere = |user: Op| user.block() != entry || user.is("fir.declare");
        value.users().any(is_elsewhere)
    };
    let stays = |op: &Op| match op.name() {
        "fir.alloca" => serves_body(op.result(0)),
        "fir.declare" => op.operand(0).block() == entry,
        "fir.store" => *op == set_first || op.operand(1).block() == entry,
        _ => false,
    };
    let leaving = Vec::from_iter(entry.statements().into_iter().filter(|op| !stays(op)));
    let follows = |op: &Op| {
        op.is("fir.store")
            && op.operand(1).definition().is_some_and(|storage| leaving.contains(&storage))
    };
    for statement in entry.statements() {
        if leaving.contains(&statement) || follows(&statement) {
            place.move_here(statement);
        }
    }
    let (first, trips) = (set_first.operand(0), set_trips.operand(0));
    let further = place.subtract(place.convert(trips, first.ty()), place.integer(first.ty(), 1));
    let last = place.add(first, place.multiply(further, step));
    [first, last, step]
        .iter()
        .enumerate()
        .for_each(|(at, bound)| fir::set_segment(op, at, &[*bound]));
    set_first.set_operand(0, entry.add_argument(first.ty(), op.location()));
    op.set_attribute("inclusiveUpperbound", inclusive(place, 1));
    op.remove_attribute("unstructured");
    op.set_location(exit.terminator().location());

    [latch.count, latch.advance].into_iter().for_each(Op::erase);
    for (from, to) in [(header, body), (back, exit)] {
        let old = from.terminator();
        Builder::before(old).op("cf.br").successors(&[to]).build();
        old.erase();
    }
    Some(())
}
