//! `--pragmata-seal`: from directives as written to a form that other passes cannot misread.
//!
//! A directive with an `id` is sealed already and is left alone, so sealing twice does nothing.

use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::Op;

use super::{feature, hint, oacc};
use crate::rewrite::builder::insertion::Builder;
use crate::support::report::Report;

pub fn run(root: Op<'_>) -> Result<(), Reported> {
    emit_all(feature::check::unknown_names(root))?;
    if !root.visit().any(|op| matches!(op.dialect(), "hint" | "oacc")) {
        return Ok(());
    }
    let (mut faults, broken) = oacc::check::check(root);
    faults.extend(hint::seal::check(root));

    // Whatever has no error is sealed even so, for one run to report its data flow as well.
    let mut report = Report::of(root);
    let fresh = report.register_all(root);
    hint::seal::name_closest_loops(root);
    let mut sound = root.blocks().into_iter().flat_map(|block| block.ops()).collect::<Vec<_>>();
    sound.retain(|op| !broken.contains(op));
    sound.into_iter().for_each(|op| oacc::seal::seal(op, &mut report));
    faults.extend(oacc::flow::check(root, &fresh));
    emit_all(faults)?;

    hint::seal::seal(root);
    report.store(root);
    Ok(())
}

/// `--oacc-import`.
pub fn import_and_run(root: Op<'_>) -> Result<(), Reported> {
    oacc::import::import(root)?;
    run(root)
}

/// `--oacc-check`. Some rules are checked on the sealed form, so this seals a copy.
pub fn check(root: Op<'_>) -> Result<(), Reported> {
    let Some(block) = root.blocks().first().copied() else { return Ok(()) };
    let copy = Builder::at_start(block, root.location()).copy(root);
    let verdict = import_and_run(copy);
    copy.erase();
    verdict
}
