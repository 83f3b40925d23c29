//! `--hint-to-metadata`: replaces the hints of each loop by an annotation, and reports on them.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::hint::{Hint, Written};
use pragmata_dialects::prelude::*;

use super::{access_groups, interleave_groups, metadata, plan};
use crate::analysis::hint_binding::loop_named;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::rewrite::descriptor::expand_view;
use crate::rewrite::fast_math;
use crate::support::hint_stages::Stage;
use crate::support::marks::IMPLIED_BY;
use crate::support::report::{LOOP_NUMBER, Outcome, Report, Request, Status, id_of};

/// Unless it is `for_own_backend`, the result must be safe with stock LLVM.
pub fn to_metadata(root: Op<'_>, for_own_backend: bool) -> Result<(), Reported> {
    let escaping = access_groups::with_escaping_scratch(root);
    let mut numbers = 0..;
    replace_hints(root, |the_loop, clauses, report| {
        let number = numbers.next().unwrap_or(0);
        lower_loop(the_loop, number, clauses, &escaping, for_own_backend, report);
    });
    Ok(())
}

/// Hands the clauses of each hinted loop to `lower`, and then removes all of the `hint` dialect.
pub(super) fn replace_hints<'c>(
    root: Op<'c>,
    mut lower: impl FnMut(Loop<'c>, Vec<Written<'c>>, &mut Report<'c>),
) {
    let mut report = Report::of(root);
    let mut hints: HashMap<Op, Vec<Op>> = HashMap::new();
    for op in root.find_all(hint::LoopOp) {
        match op.cast::<hint::LoopOp>().target().and_then(|handle| loop_named(handle).ok()) {
            Some(the_loop) => hints.entry(the_loop.op).or_default().push(op),
            None => report.refuse_hint(op, "it is not tied to a loop"),
        }
    }
    let hinted = root.walk().into_iter().filter_map(|op| Some((Loop { op }, hints.remove(&op)?)));
    for (the_loop, hints) in hinted {
        let hints = in_written_order(hints);
        for (op, _) in hints.iter().filter(|(_, clauses)| clauses.is_empty()) {
            report.record(*op, "", Status::Applied, "it asks for nothing");
        }
        lower(the_loop, hints.into_iter().flat_map(|(_, clauses)| clauses).collect(), &mut report);
    }
    for op in root.select(|op| op.dialect() == "hint").into_iter().rev() {
        match op.opcode() {
            hint::ScratchOp => op.replace_with(&[op.cast::<hint::ScratchOp>().storage()]),
            hint::ElementOp => op.replace_with(&[op.cast::<hint::ElementOp>().address()]),
            hint::ViewOp => op.replace_with(&[expand_view(op.cast())]),
            _ => op.erase(),
        }
    }
    report.store(root);
}

fn implied_by(op: Op<'_>) -> Option<&str> {
    op.attribute(IMPLIED_BY)?.as_str()
}

/// The hints of one loop with their clauses. Copies of one hint count once.
fn in_written_order(mut hints: Vec<Op<'_>>) -> Vec<(Op<'_>, Vec<Written<'_>>)> {
    hints.sort_by_key(|op| id_of(*op));
    hints.dedup_by(|one, other| id_of(*one).is_some() && id_of(*one) == id_of(*other));
    hints.into_iter().map(|op| (op, hint::read(op).unwrap_or_default())).collect()
}

fn lower_loop<'c>(
    the_loop: Loop<'c>,
    number: i64,
    clauses: Vec<Written<'c>>,
    escaping: &HashSet<Op<'c>>,
    for_own_backend: bool,
    report: &mut Report<'c>,
) {
    let context = the_loop.op.context();
    let (mut implied, mut clauses): (Vec<_>, Vec<_>) =
        clauses.into_iter().partition(|each| implied_by(each.op).is_some());
    // A promise is costly to check, and of no use to LLVM in a loop that has its vectors already.
    if the_loop.op.visit().any(|op| op.is(vector::LoadOp) || op.is(vector::MaskedLoadOp)) {
        implied.retain(|each| each.hint != Hint::Ivdep);
    }
    // What OpenACC implies goes where LLVM would do it anyway.
    let late = |each: &Written| Stage::of(each.hint) > Some(Stage::Jam);
    let at = clauses.iter().position(late).unwrap_or(clauses.len());
    clauses.splice(at..at, implied);

    let has = |wanted: fn(Hint) -> bool| clauses.iter().any(|each| wanted(each.hint));
    if has(|hint| matches!(hint, Hint::Reassociate | Hint::Simd)) {
        fast_math::allow_reordering(recurrence::reductions(the_loop));
    }
    let vectorizes = has(|hint| Stage::of(hint) == Some(Stage::Vectorize));
    let strict = vectorizes.then(|| recurrence::strict_fp_op(the_loop)).flatten();
    let has_ivdep = has(|hint| hint == Hint::Ivdep);
    let race = has_ivdep.then(|| access_groups::race(the_loop)).flatten();
    let is_withheld = has_ivdep && !for_own_backend && interleave_groups::may_reorder(the_loop);
    let group = (has_ivdep && race.is_none() && !is_withheld).then(|| context.access_group());
    let covers_all =
        group.is_none_or(|group| access_groups::mark_accesses(the_loop, group, escaping));

    let mut kept = Vec::new();
    let refusals = plan::refusals(&clauses, strict);
    for (Written { op, clause, hint }, refusal) in clauses.iter().zip(refusals) {
        let is_implied = implied_by(*op).is_some();
        let refusal = refusal.or(race.clone().filter(|_| *hint == Hint::Ivdep));
        if refusal.is_none() && !(is_implied && clauses.iter().any(|other| overrides(other, *hint)))
        {
            kept.push(*hint);
        }
        let (status, detail) = match (&refusal, hint) {
            (_, Hint::Ivdep | Hint::Interleave(_)) if is_implied => continue,
            (Some(reason), _) if is_implied => {
                (Status::Adjusted, format!("one lane, since {reason}"))
            }
            (Some(reason), _) => (Status::Refused, reason.clone()),
            (None, Hint::Ivdep) if is_withheld => {
                let why =
                    "not handed to LLVM, which could then reorder the accesses of one iteration";
                (Status::Adjusted, why.to_owned())
            }
            (None, Hint::Ivdep) if !covers_all => {
                (Status::Adjusted, "it covers every access but those of local variables".to_owned())
            }
            (None, hint) => (Status::Applied, describe_applied(*hint).to_owned()),
        };
        let request = (refusal.is_none() && Stage::of(*hint).is_some()).then(|| Request {
            loop_number: number,
            clause: clause.clone(),
            is_implied,
            is_innermost: the_loop.is_innermost(),
        });
        let subject = implied_by(*op).map_or_else(|| clause.to_string(), str::to_owned);
        report.add(*op, Outcome { subject, status, detail, request });
    }

    if kept.iter().any(|hint| *hint != Hint::Reassociate) || group.is_some() {
        let op = the_loop.op;
        op.set_attribute("loop_annotation", metadata::annotation(context, &kept, group));
        // The back edge gets the location of the loop or, in an `scf.while`, of a terminator.
        let number = context.integer(number);
        for part in op.blocks().into_iter().map(Block::terminator).chain([op]) {
            part.set_location(part.location().with_mark(context, LOOP_NUMBER, number));
        }
    }
}

/// Whether the user's own `written` takes the place of a hint that OpenACC implies.
fn overrides(written: &Written<'_>, implied: Hint) -> bool {
    let same_kind = match written.hint {
        Hint::Vectorize(_) | Hint::Simd | Hint::VectorizeOff => true,
        Hint::Interleave(_) => matches!(implied, Hint::Interleave(_)),
        _ => false,
    };
    same_kind && implied_by(written.op).is_none()
}

fn describe_applied(hint: Hint) -> &'static str {
    match hint {
        Hint::Ivdep => "every access is marked independent",
        Hint::Reassociate => "floating-point reductions may be reordered",
        hint if Stage::of(hint).is_none() => "switched off for this loop",
        _ => "left to LLVM as loop metadata",
    }
}
