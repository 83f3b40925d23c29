//! What becomes of the scalars that a loop with an OpenACC directive carries.
//!
//! The front end has made each private scalar a value, and each declared reduction a variable in
//! memory. So a carried value is one that the program has said nothing about. It is a reduction, or
//! a temporary that is not assigned on every path, or else a dependence.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;
use pragmata_passes::Status;
use pragmata_passes::analysis::dataflow::{Slice, successors};
use pragmata_passes::analysis::loops::{IterArg, Loop};
use pragmata_passes::analysis::reduction::{Accumulation, of_iter_arg};

use super::directive::{Directive, Source};
use super::marker::{Kind, Marker};
use super::rows::Rows;

/// A firstprivate scalar keeps its value, unless the program evidently wants a reduction's result.
pub fn resolve_last_values(unit: Op<'_>) {
    for marker in Marker::find_all(unit, Kind::Last) {
        let [last, first] = marker.op.operands()[..] else { continue };
        let construct = Marker::construct_around(marker.op).map(Marker::fields::<Directive>);
        let is_wanted = construct.is_some_and(|it| it.name == "parallel") && is_reduced(last);
        marker.op.replace_with(&[if is_wanted { last } else { first }]);
    }
}

/// Whether `value` is the result of a reduction by a shared loop.
fn is_reduced(value: Value<'_>) -> bool {
    let Some(op) = value.definition() else { return false };
    let yielded = || op.blocks().into_iter().map(|it| it.terminator().operand(value.position()));
    match op.opcode() {
        scf::IfOp => yielded().any(is_reduced),
        scf::ForOp => {
            let (the_loop, directive) =
                (Loop { op }, Marker::of_loop(op).and_then(Marker::loop_directive));
            let accumulation = of_iter_arg(the_loop, &the_loop.iter_args()[value.position()]);
            accumulation.and_then(Accumulation::combiner).is_some()
                && (directive.is_some_and(|it| !it.has("seq")) || yielded().any(is_reduced))
        }
        _ => false,
    }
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
