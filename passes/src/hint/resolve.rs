//! `--hint-resolve`: refuses the sealed hints that can no longer be followed.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::hint;
use pragmata_dialects::ir::{Op, Value};

use super::seal::{directives, names};
use crate::analysis::loops::Loop;
use crate::report::{Report, Status};

const GONE: &str = "its loop is gone: an earlier pass folded or replaced it";
const CHANGED: &str = "an earlier pass changed its loop";

pub fn resolve(root: Op<'_>) -> Result<(), Reported> {
    let mut report = Report::of(root);
    let mut refused = Vec::new();
    for op in directives(root) {
        let fault = |name: Value| match name.defined_by("hint.split") {
            Some(split) => refused
                .contains(&split)
                .then_some("it names a loop that a refused hint.split would have made"),
            None => loop_named(name).err(),
        };
        let reason = names(op)
            .into_iter()
            .find_map(fault)
            .or_else(|| op.is("hint.loop").then(|| check_body(op).err())?);
        if let Some(reason) = reason {
            refuse(&mut report, op, reason);
            refused.push(op);
        }
    }
    refused.into_iter().rev().for_each(Op::erase);
    root.find_all("hint.end").into_iter().for_each(Op::erase);
    report.store(root);
    Ok(())
}

/// Refuses every clause of `op`.
pub fn refuse<'c>(report: &mut Report<'c>, op: Op<'c>, reason: &str) {
    let clauses = if op.is("hint.loop") { hint::read(op).unwrap_or_default() } else { Vec::new() };
    if clauses.is_empty() {
        report.record(op, "", Status::Refused, reason);
    }
    for each in clauses {
        report.record(op, each.clause, Status::Refused, reason);
    }
}

/// The loop to which the operand of a sealed hint is still tied.
pub fn loop_named(handle: Value<'_>) -> Result<Loop<'_>, &'static str> {
    let name = handle.definition().ok_or(GONE)?;
    let (anchor, the_loop) = match name.operands()[..] {
        _ if !name.is("hint.bind") => return Err(GONE),
        [anchor, counter] => (anchor, Loop::counted_by(counter)),
        ref operands => (operands[0], Loop::around(name).filter(|around| around.is_while())),
    };
    if anchor.defined_by("hint.anchor").is_none() || anchor.uses().len() > 1 {
        return Err(CHANGED);
    }
    the_loop.filter(|the_loop| !anchor.is_within(the_loop.op)).ok_or(GONE)
}

/// Checks that no code has been fused into a body for which independence was promised.
fn check_body(hint: Op<'_>) -> Result<(), &'static str> {
    let handle = *hint.operands().first().ok_or(GONE)?;
    let Some(end) = handle.users().find(|user| user.is("hint.end")) else { return Ok(()) };
    let body = handle.block().statements();
    let ahead = body.iter().take_while(|op| Some(**op) != handle.definition());
    let behind = body.iter().skip_while(|op| **op != end);
    let is_harmless = |op: &Op| op.dialect() == "hint" || op.is_effect_free();
    if ahead.chain(behind).all(is_harmless) { Ok(()) } else { Err(CHANGED) }
}
