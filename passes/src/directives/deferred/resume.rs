//! Turns what stands for the deferred directives into directives again.

use pragmata_dialects::prelude::*;

use super::form::{
    ATTRIBUTES, FRAMED, NAME, is_loop_construct, move_regions, stand_in_of, stands_for,
};
use crate::analysis::dataflow::{inputs, is_invariant};
use crate::analysis::loops::Loop;
use crate::analysis::structured::Structured;
use crate::directives::linalg::hints_on;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::inline::inline_region;

/// Brings back the directives of a function that has no tensors any more. A directive that has lost its loop
/// or its frame is dropped, and so its row says that it is refused.
pub fn resume(function: Op<'_>) {
    let all = function.find_all(hint::DeferredOp);
    for op in all.iter().filter(|op| !op.has_attribute(NAME)) {
        op.replace_uses(&op.operands());
    }
    let (framed, plain): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|op| op.has_attribute(FRAMED));
    let restored = Vec::from_iter(plain.into_iter().filter_map(|op| {
        let original = op.has_attribute(NAME).then(|| restore(op, op, 0));
        original.inspect(|it| op.replace_uses(&it.results()));
        op.erase();
        original
    }));
    for names in restored.iter().filter(|op| op.is(hint::LoopsOp)) {
        let frame = names.block().owner();
        let structured = frame
            .body()
            .ops()
            .into_iter()
            .rfind(|it| Structured::of(*it).is_some_and(|it| it.rank == names.results().len()));
        let hints = [vec![*names], hints_on(*names)].concat();
        match structured {
            Some(op) => hints.into_iter().for_each(|it| it.move_before(op)),
            None => hints.into_iter().rev().for_each(Op::erase),
        }
        if frame.is(scf::ExecuteRegionOp)
            && !frame.body().ops().iter().any(|it| it.has_attribute(FRAMED))
        {
            inline_region(frame);
        }
    }
    framed.into_iter().rev().for_each(resume_construct);
}

/// Builds the operation of `stand_in` ahead of `place`, with the results of that.
fn restore<'c>(stand_in: Op<'c>, place: Op<'c>, regions: usize) -> Op<'c> {
    let opcode = stands_for(stand_in).expect("it has a name");
    let draft = Builder::before(place)
        .located(stand_in.location())
        .op(opcode)
        .operands(&stand_in.operands());
    let attributes = stand_in.attribute(ATTRIBUTES).and_then(|it| it.fields()).unwrap_or_default();
    let draft = attributes.into_iter().fold(draft, |draft, (name, it)| draft.attribute(name, it));
    draft.results(&types_of(&place.results())).regions(regions).build()
}

fn resume_construct(marker: Op<'_>) {
    let frame = marker.block().owner();
    let is_guard = stands_for(marker) == Some(feature::IfOp);
    if stand_in_of(frame) != Some(marker) || is_guard != frame.is(scf::IfOp) {
        return marker.erase();
    }
    // A pass may have moved the constants of its clauses.
    marker.operands().into_iter().for_each(|it| hoist(it, frame));
    if stands_for(marker).is_some_and(is_loop_construct) && !clear_around_loop(frame) {
        marker.erase();
        return inline_region(frame);
    }
    let construct = restore(marker, frame, frame.regions().len());
    marker.erase();
    move_regions(frame, construct, if is_guard { feature::YieldOp } else { oacc::YieldOp });
    frame.replace_with(&construct.results());
}

/// Moves out of a loop construct what its tensors have become ahead of the loop, and after it. Says whether
/// it still has a loop.
fn clear_around_loop(frame: Op<'_>) -> bool {
    let statements = frame.body().statements();
    let at = (statements.iter().position(|op| Loop::of(*op).is_some()))
        .or_else(|| statements.iter().rposition(|op| Structured::of(*op).is_some()));
    let Some((ahead, behind)) = at.map(|at| (&statements[..at], &statements[at + 1..])) else {
        return false;
    };
    let is_of_tensors = |op: &Op| {
        op.dialect() == "linalg"
            || matches!(op.opcode(), memref::AllocOp | memref::CopyOp | memref::DeallocOp)
    };
    let prologue = &ahead[..ahead.iter().rposition(is_of_tensors).map_or(0, |last| last + 1)];
    prologue.iter().filter(|op| op.dialect() != "hint").for_each(|op| op.move_before(frame));
    let after = Builder::after(frame);
    for op in behind.iter().filter(|op| is_of_tensors(op)) {
        if inputs(*op).into_iter().all(|it| is_invariant(it, frame)) {
            inputs(*op).into_iter().for_each(|it| hoist(it, frame));
            after.move_here(*op);
        }
    }
    true
}
