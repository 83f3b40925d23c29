//! A DO CONCURRENT with no directive. In `parallel` it is an independent loop, which runs once in all.

use melior::ir::Attribute;
use pragmata_dialects::ir::{Op, Value};
use pragmata_passes::directives::oacc::marks::keep_in_order;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::report::IMPLIED;

use super::constructs::{self, may_be_shared};
use super::form::Form;
use super::loops::{self, Latch};
use super::{clauses, fir};

/// Makes loops of the `acc` dialect of those in `scope`, ahead of any other change to its loops.
pub fn restore(scope: Op<'_>) {
    let is_for_gangs = |op: Op| scope.is("acc.parallel") && !op.ancestors().any(may_be_shared);
    let one_gang = |why| keep_in_order(scope, &format!("its DO CONCURRENT {why}"));
    let has_gangs = has_gangs(scope);

    let latches = scope.visit().flat_map(Op::blocks).filter_map(Latch::of);
    if latches.map(|latch| latch.advance).any(|op| is_index(op.operand(1)) && is_for_gangs(op)) {
        one_gang("has a jump, and must run only once");
    }
    for wrapper in scope.find_all("fir.do_concurrent") {
        let (op, is_shared) = (wrapper.body().terminator(), is_for_gangs(wrapper));
        if !is_shared {
            reduce_in_place(op);
        }
        if !op.segment(3).is_empty() || !op.segment(4).is_empty() || op.blocks().len() > 1 {
            is_shared.then(|| one_gang("has LOCAL or REDUCE, and must run only once"));
        } else if !is_shared {
            make_plain(wrapper);
        } else if fills_gangs_own(wrapper, scope) {
            one_gang("writes a variable that each gang would have for itself");
            make_plain(wrapper);
        } else if has_gangs || is_alone(wrapper, scope) {
            share(wrapper);
        } else {
            // Gangs do not wait for each other, and nothing asks for more than one.
            make_plain(wrapper);
        }
    }
}

/// Whether the clauses and the directives of `launch` may give it several gangs.
pub fn has_gangs(launch: Op<'_>) -> bool {
    let may_bring_gangs = |op| constructs::may_take_gangs(op) || fir::calls_gang_routine(op);
    launch.is("acc.parallel")
        && (!launch.segment(2).is_empty() || launch.visit().any(may_bring_gangs))
}

/// Flang gives an index storage of its own, with no unique name.
fn is_index(variable: Value<'_>) -> bool {
    let storage = variable.defined_by("fir.declare").and_then(|op| op.operand(0).definition());
    storage.is_some_and(|op| op.is("fir.alloca") && !op.has_attribute("uniq_name"))
}

fn is_alone<'c>(wrapper: Op<'c>, launch: Op<'c>) -> bool {
    let only_reads = |op: &Op| op.is("fir.load") || fir::is_pure(*op);
    launch.blocks().len() == 1
        && launch.body().statements().iter().all(|op| *op == wrapper || only_reads(op))
}

/// Takes REDUCE off a loop that keeps its order, so that the loops around it see the updates.
fn reduce_in_place(op: Op<'_>) {
    let (variables, mut arguments) = (op.segment(4), op.body().arguments());
    let copies = arguments.split_off(arguments.len() - variables.len());
    for (copy, variable) in copies.into_iter().zip(variables) {
        let declarations = Vec::from_iter(copy.users().filter(|user| user.is("fir.declare")));
        copy.replace_with(variable);
        declarations.into_iter().for_each(fir::dissolve_association);
    }
    op.body().keep_arguments(arguments.len());
    fir::set_segment(op, 4, &[]);
    ["reduce_syms", "reduce_attrs", "reduce_byref"].iter().for_each(|it| op.remove_attribute(it));
}

/// Scalars are left to [`independence`](super::independence), which knows whose value is used later.
fn fills_gangs_own<'c>(wrapper: Op<'c>, launch: Op<'c>) -> bool {
    let entries = clauses::entries(launch).into_iter().filter(|entry| !entry.is("acc.reduction"));
    let listed = entries.filter_map(|entry| clauses::variable_of(entry.operand(0)));
    let is_in_block = |op: &Op<'c>| {
        let storage = op.operand(0).defined_by("fir.alloca");
        !wrapper.contains(*op) && storage.is_some()
    };
    let of_blocks = launch.find_all("fir.declare").into_iter().filter(is_in_block);
    listed.chain(of_blocks.map(|op| op.result(0))).any(|variable| {
        let writes = |op: Op<'c>| {
            let passed = if op.is("fir.call") { op.operands() } else { Vec::new() };
            let mut written = passed.into_iter().chain(fir::destination(op));
            written.any(|each| fir::is_associated(each, variable))
        };
        Form::of(variable).is_none_or(|form| !form.is_scalar(launch.context()))
            && wrapper.visit().any(writes)
    })
}

fn bounds(op: Op<'_>) -> Vec<[Value<'_>; 3]> {
    (0..op.segment(0).len()).map(|axis| [0, 1, 2].map(|group| op.segment(group)[axis])).collect()
}

fn make_plain(wrapper: Op<'_>) {
    replace(wrapper, |mut place, axes| {
        let mut counters = Vec::new();
        for axis in axes {
            let opened;
            (place, opened) = loops::open(place, &[*axis]);
            counters.extend(opened);
        }
        (place, counters)
    });
}

fn share(wrapper: Op<'_>) {
    replace(wrapper, |place, axes| {
        let (inside, counters) = loops::open(place, axes);
        let op = inside.block().owner();
        op.set_attribute("independent", op.attribute("seq").expect("a plain loop is seq"));
        ["seq", constructs::PLAIN].into_iter().for_each(|name| op.remove_attribute(name));
        op.set_attribute(IMPLIED, Attribute::unit(op.context()));
        (inside, counters)
    });
}

/// Moves the body of `wrapper` to where `open` says, and gives it those counters.
fn replace<'c>(
    wrapper: Op<'c>,
    open: impl FnOnce(Builder<'c>, &[[Value<'c>; 3]]) -> (Builder<'c>, Vec<Value<'c>>),
) {
    let (op, place) = (wrapper.body().terminator(), Builder::before(wrapper));
    wrapper.body().statements().into_iter().for_each(|declaration| place.move_here(declaration));
    let (inside, counters) = open(place, &bounds(op));
    op.body().replace_arguments(&counters);
    op.body().ops().into_iter().for_each(|statement| inside.move_here(statement));
    wrapper.erase();
}
