//! The rules of OpenACC that need to know where data flows, through calls too.
//!
//! They are checked on the sealed form, where each copy of a variable is a value of its own.
//! A warning is given only for what is certain, so a correct program gets none.

pub mod private;
pub mod race;
pub mod reductions;
pub mod span;
pub mod updates;

use std::collections::HashSet;

use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::Directive;

use crate::support::report::id_of;

/// Checks the sealed constructs whose ids are `fresh`, and gives them the reductions they lack.
pub fn check<'c>(root: Op<'c>, fresh: &HashSet<i64>) -> Vec<Diagnostic<'c>> {
    let is_fresh = |op: &Op| {
        matches!(op.name(), "oacc.launch" | "oacc.nest")
            && id_of(*op).is_some_and(|id| fresh.contains(&id))
    };
    let constructs = Vec::from_iter(root.walk().into_iter().filter(is_fresh));
    let mut faults = span::infer(&constructs);
    for op in constructs {
        Directive::of(op).inspect(|construct| reductions::check(construct, root, &mut faults));
        // Those checks may change its clauses.
        let Some(construct) = Directive::of(op) else { continue };
        private::check(&construct, &mut faults);
        if construct.is_loop() {
            race::check(&construct, &mut faults);
        }
    }
    faults
}
