//! What becomes of the scalars that a loop with an OpenACC directive carries.
//!
//! The front end has made each private scalar a value, and each declared reduction a variable in
//! memory. So a carried value is one that the program has said nothing about. It is a reduction, or
//! a temporary that is not assigned on every path, or else a dependence.

use std::collections::HashSet;

use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;
use pragmata_passes::Status;
use pragmata_passes::analysis::dataflow::{Slice, is_invariant, successors};
use pragmata_passes::analysis::loops::{IterArg, Loop};
use pragmata_passes::analysis::reduction::of_iter_arg;
use pragmata_passes::rewrite::builder::Builder;
use serde::Deserialize;

use super::arithmetic::is_number;
use super::counted::ACCUMULATED;
use super::directive::{Directive, Source};
use super::marker::{Kind, Marker};
use super::rows::Rows;

#[derive(Deserialize)]
struct Last {
    name: String,
    /// Whether the program reads what the construct assigns to it, if the front end can tell.
    is_read_later: Option<bool>,
}

/// A firstprivate scalar keeps its value, unless the program evidently wants what a loop accumulates.
pub fn resolve_last_values<'c>(unit: Op<'c>) {
    for marker in Marker::find_all(unit, Kind::Last) {
        let [last, first] = marker.op.operands()[..] else { continue };
        let Some(begin) = Marker::construct_around(marker.op) else {
            marker.op.replace_with(&[first]);
            continue;
        };
        let (construct, carriers) = (begin.fields::<Directive>(), carriers(last));
        let is_accumulated = |(the_loop, carried): &(Loop<'c>, IterArg<'c>)| {
            let directive = Marker::of_loop(the_loop.op).and_then(Marker::loop_directive);
            directive.is_some_and(|it| !it.has("seq"))
                && (of_iter_arg(*the_loop, carried).is_some() || !is_temporary(*the_loop, carried))
        };
        let is_counted = last.definition().is_some_and(|op| op.has_attribute(ACCUMULATED));
        let Last { name, is_read_later } = marker.fields();
        let is_wanted = (construct.name == "parallel" || is_read_later == Some(true))
            && (is_counted || carriers.iter().any(is_accumulated));
        if !is_wanted && is_read_later.unwrap_or(!carriers.is_empty()) {
            let b = Builder::before(begin.op);
            let what =
                format!("'{name}' is firstprivate, so what the construct leaves in it is lost");
            let warning =
                Diagnostic::warning(construct.source.locate(b).location, "firstprivate-lost", what);
            warning.help("to use it later, name it in a 'reduction' or a 'copy' clause").emit();
        }
        marker.op.replace_with(&[if is_wanted { last } else { first }]);
    }
}

/// The loops that pass `value` from one iteration to the next, outermost first, and how each carries it.
fn carriers(value: Value<'_>) -> Vec<(Loop<'_>, IterArg<'_>)> {
    let Some(op) = value.definition().filter(|op| matches!(op.opcode(), scf::IfOp | scf::ForOp))
    else {
        return Vec::new();
    };
    let own = Loop::of(op).map(|it| (it, it.iter_args().swap_remove(value.position())));
    if own.as_ref().is_some_and(|(_, carried)| is_overwritten(op, carried)) {
        return Vec::new();
    }
    let yielded = op.blocks().into_iter().map(|block| block.terminator().operand(value.position()));
    own.into_iter().chain(yielded.filter(|it| it.is_within(op)).flat_map(carriers)).collect()
}

/// Whether either all iterations of `scope` assign it before they read it, or none does.
fn is_overwritten<'c>(scope: Op<'c>, carried: &IterArg<'c>) -> bool {
    fn only_passes<'c>(value: Value<'c>, scope: Op<'c>) -> bool {
        value.uses().into_iter().all(|each| {
            let Some(inner) = each.user.dyn_cast::<scf::ForOp>() else { return false };
            let bounds = Loop { op: *inner }.bounds();
            let Some(position) = each.index.checked_sub(bounds.len()) else { return false };
            bounds.into_iter().all(|bound| is_invariant(bound, scope))
                && inner.block() == value.block()
                && only_passes(inner.body().argument(position + 1), scope)
        })
    }
    only_passes(carried.incoming, scope)
}

/// Under `kernels` a temporary is shared, and so has a value after its loop. The last iteration stores
/// that, and the loop then carries nothing.
pub fn store_last_values(unit: Op<'_>) {
    let constructs = Marker::find_all(unit, Kind::Construct).into_iter();
    let regions =
        constructs.filter(|it| it.fields::<Directive>().name == "kernels").map(Marker::region);
    for outermost in Vec::from_iter(regions.flatten()) {
        for op in outermost.all::<scf::ForOp>() {
            let (the_loop, directive) =
                (Loop { op: *op }, Marker::of_loop(*op).and_then(Marker::loop_directive));
            let may_be_shared =
                directive.map_or(*op == outermost || !the_loop.is_innermost(), |it| !it.has("seq"));
            for (carried, result) in the_loop.iter_args().into_iter().zip(op.results()) {
                if may_be_shared
                    && is_number(result.ty())
                    && !result.is_unused()
                    && is_overwritten(*op, &carried)
                {
                    store_last(op, &carried, result);
                }
            }
        }
    }
}

fn store_last<'c>(op: scf::ForOp<'c>, carried: &IterArg<'c>, result: Value<'c>) {
    let (b, init) = (Builder::before(*op), op.init_args()[result.position()]);
    let slot = b
        .op(memref::AllocaOp::with(&[], &[]))
        .value(MemRefType::new(result.ty(), &[], None, None).into());
    b.store(init, slot, &[]);
    result.replace_with(Builder::after(*op).load(slot, &[]));
    carried.incoming.replace_with(init);
    let end = op.body().terminator();
    let (b, last) = (Builder::before(end), end.operand(result.position()));
    let is_last = b.compare(b.add(op.body().argument(0), op.step()), CmpI::Sge, op.upper_bound());
    b.when(Some(is_last), |b| b.store(last, slot, &[]));
    end.set_operand(result.position(), carried.incoming);
}

fn name_of(carried: &IterArg<'_>) -> String {
    carried.incoming.name().map_or("a variable".to_owned(), |name| format!("'{name}'"))
}

/// Gives each iteration of an independent loop its own temporaries. Returns why the loop must run in
/// order, if it must.
pub fn privatize(the_loop: Loop<'_>, source: &Source, rows: &mut Rows) -> Option<String> {
    let (mut temporaries, mut reductions) = (Vec::new(), Vec::new());
    for (position, carried) in the_loop.iter_args().into_iter().enumerate() {
        let (name, is_used_later) = (name_of(&carried), !the_loop.op.result(position).is_unused());
        match of_iter_arg(the_loop, &carried) {
            Some(accumulation) => reductions.extend(accumulation.combiner().map(|it| (name, it))),
            None if !is_temporary(the_loop, &carried) => {
                return Some(format!("{name} passes a value from one iteration to the next"));
            }
            None if is_used_later => {
                return Some(format!("the last value of {name} is used after the loop"));
            }
            None => temporaries.push((carried, the_loop.init_args()[position])),
        }
    }
    for (carried, init) in temporaries {
        carried.incoming.replace_with(init);
        carried.outgoing.iter().for_each(|it| it.user.set_operand(it.index, carried.incoming));
    }
    for (name, combiner) in reductions {
        let operator = combiner.operator.name();
        rows.note(
            source,
            Status::Applied,
            format!("a reduction of {name} by '{operator}' is inferred"),
        );
    }
    None
}

/// Whether the old value only shows through where an assignment is skipped, and is then not read for
/// certain.
fn is_temporary<'c>(the_loop: Loop<'c>, carried: &IterArg<'c>) -> bool {
    let (mut merged, mut pending) = (HashSet::new(), vec![carried.incoming]);
    let mut reads = Vec::new();
    while let Some(value) = pending.pop() {
        for each in value.uses().into_iter().filter(|each| !carried.outgoing.contains(each)) {
            let merges = match each.user.opcode() {
                scf::YieldOp => true,
                arith::SelectOp | llvm::SelectOp => each.index > 0,
                scf::ForOp => !Loop { op: each.user }.bounds().contains(&value),
                _ => false,
            };
            if merges {
                pending.extend(successors(each).into_iter().filter(|next| merged.insert(*next)));
            } else if value == carried.incoming || each.user.block().owner() == the_loop.op {
                return false;
            } else {
                reads.extend(successors(each));
            }
        }
    }
    let computed = Slice::forward(&reads, the_loop.op);
    !carried.yielded().any(|next| computed.contains(next))
}
