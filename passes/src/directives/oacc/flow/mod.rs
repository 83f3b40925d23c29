//! The rules of OpenACC that need to know where data flows, through calls too.
//!
//! They are checked on the sealed form, where each copy of a variable is a value of its own.
//! A warning is given only for what is certain, so a correct program gets none. A construct
//! that would compute something else in parallel is repaired, or made to run in order.

pub mod private;
pub mod race;
pub mod reductions;
pub mod span;
pub mod updates;

use std::collections::HashSet;

use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use crate::support::report::id_of;

/// Checks the sealed constructs whose ids are `fresh`, and repairs those that break a rule.
pub fn check_and_repair<'c>(root: Op<'c>, fresh: &HashSet<i64>) -> Vec<Diagnostic<'c>> {
    let is_fresh = |op: &Op| {
        matches!(op.opcode(), oacc::LaunchOp | oacc::NestOp)
            && id_of(*op).is_some_and(|id| fresh.contains(&id))
    };
    let constructs = Vec::from_iter(root.walk().into_iter().filter(is_fresh));
    let mut diags = span::infer(&constructs);
    for op in constructs {
        Directive::of(op).inspect(|it| reductions::withdraw_misused(it, root, &mut diags));
        // That may change its clauses.
        let Some(construct) = Directive::of(op) else { continue };
        private::initialize_early_reads(&construct, &mut diags);
        if construct.is_loop() {
            diags.extend(race::serialize_if_racy(&construct));
            diags.extend(race::check_sizes(&construct));
        }
    }
    diags
}
