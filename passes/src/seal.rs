//! `--pragmata-seal`: from directives as written to a form that other passes cannot misread.
//!
//! A directive with an `id` is sealed already and is left alone, so sealing twice does nothing.

use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::Op;

use crate::report::Report;
use crate::{hint, oacc};

pub fn run(root: Op<'_>) -> Result<(), Reported> {
    if !root.walk().iter().any(|op| matches!(op.dialect(), "hint" | "oacc")) {
        return Ok(());
    }
    let oacc_verdict = oacc::check(root);
    emit_all(hint::check(root)).and(oacc_verdict)?;

    let mut report = Report::of(root);
    report.enrol_all(root);
    hint::name_closest_loops(root);
    oacc::seal(root, &mut report);
    hint::seal(root);
    report.store(root);
    Ok(())
}
