//! `--pragmata-seal`: checks the directives, and *seals* them: ties each to its loops and variables
//! in a form that no other pass can break by folding or moving code.
//!
//! A directive with an `id` is sealed already and is left alone, so sealing twice does nothing.

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;

use super::deferred::defer;
use super::feature::check;
use super::hint::seal;
use super::linalg::{expose_accesses, expose_loops};
use super::oacc::{self, flow, import};
use crate::analysis::structured::has_tensors;
use crate::rewrite::builder::Builder;
use crate::support::report::Report;

pub fn run(root: Op<'_>) -> Result<(), Reported> {
    emit_all(check::unknown_names(root))?;
    if !root.visit().any(|op| matches!(op.dialect(), "hint" | "oacc")) {
        return Ok(());
    }
    prepare(root)?;
    expose_accesses(root)?;
    let (mut diagnostics, broken) = oacc::check::check(root);
    diagnostics.extend(seal::check(root));

    // Functions without errors are still sealed, so that one run also checks their data flow.
    let mut report = Report::of(root);
    let fresh = report.register_all(root);
    seal::name_closest_loops(root);
    for op in root.blocks().into_iter().flat_map(Block::ops).filter(|op| !broken.contains(op)) {
        oacc::seal::seal(op, &mut report);
    }
    oacc::seal::mark_offloaded_tests(root);
    diagnostics.extend(flow::check_and_repair(root, &fresh));
    emit_all(diagnostics)?;

    seal::seal(root);
    report.store(root);
    Ok(())
}

/// Defers the directives of functions with tensors, and gives the others the loops that they name.
pub fn prepare(root: Op<'_>) -> Result<(), Reported> {
    let mut report = Report::of(root);
    for op in root.blocks().into_iter().flat_map(Block::ops) {
        match op.is(func::FuncOp) && has_tensors(op) {
            true => defer(op, &mut report)?,
            false => expose_loops(op)?,
        }
    }
    report.store(root);
    Ok(())
}

/// `--oacc-import`.
pub fn import_and_run(root: Op<'_>) -> Result<(), Reported> {
    import::import(root)?;
    run(root)
}

/// `--oacc-check`. Some rules are checked on the sealed form, so this seals a copy.
pub fn check(root: Op<'_>) -> Result<(), Reported> {
    let Some(block) = root.blocks().first().copied() else { return Ok(()) };
    let copy = Builder::at_start(block, root.location()).copy(root);
    let result = import_and_run(copy);
    copy.erase();
    result
}
