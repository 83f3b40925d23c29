//! `--hint-resolve`: refuses the sealed hints whose loops other passes have removed or changed.

use pragmata_dialects::prelude::*;

use crate::analysis::hint_binding::{CHANGED, GONE, directives, loop_named, loop_operands};
use crate::support::report::Report;

pub fn resolve(root: Op<'_>) -> Result<(), Reported> {
    let mut report = Report::of(root);
    let mut refused = Vec::new();
    for op in directives(root) {
        let refusal = |name: Value| match name.defined_by(hint::SplitOp) {
            Some(split) => refused
                .contains(&split)
                .then_some("it names a loop that a refused hint.split would have made"),
            None => loop_named(name).err(),
        };
        let reason = loop_operands(op)
            .into_iter()
            .find_map(refusal)
            .or_else(|| op.is(hint::LoopOp).then(|| check_body(op).err())?);
        if let Some(reason) = reason {
            report.refuse_hint(op, reason);
            refused.push(op);
        }
    }
    refused.into_iter().rev().for_each(Op::erase);
    root.find_all(hint::EndOp).into_iter().for_each(Op::erase);
    report.store(root);
    Ok(())
}

/// Checks that no code has been fused into a body for which independence was promised.
fn check_body(hint: Op<'_>) -> Result<(), &'static str> {
    let handle = *hint.operands().first().ok_or(GONE)?;
    let Some(end) = handle.users().find(|user| user.is(hint::EndOp)) else { return Ok(()) };
    let body = handle.block().statements();
    let ahead = body.iter().take_while(|op| Some(**op) != handle.definition());
    let behind = body.iter().skip_while(|op| **op != end);
    let is_harmless = |op: &Op| op.dialect() == "hint" || op.is_effect_free();
    if ahead.chain(behind).all(is_harmless) { Ok(()) } else { Err(CHANGED) }
}
