//! OpenACC's rules for loops and compute constructs.
//!
//! | Rules about | Where |
//! |---|---|
//! | the arguments of one clause | the dialect, which reads them |
//! | the clauses of one directive | `clauses` |
//! | the loops associated with a directive | `nest` |
//! | levels, by parent, nesting and routine | `levels` |
//! | private, reduction and data variables | `variables` |
//! | where data flows | `oacc::flow`, once the directives are sealed |
//!
//! Rules on the form of a C loop header and on jumps have no counterpart: IR cannot break them.
//! A rule about two clauses is broken only if some device gets both.
//!
//! A directive with an `id` was checked when it was sealed and is not checked again, since
//! inlining and CSE may by then have made legal code look illegal.

pub mod clauses;
pub mod context;
pub mod levels;
pub mod nest;
pub mod variables;

use std::collections::HashSet;

use pragmata_dialects::oacc::{DEVICE_TYPES, Directive};
use pragmata_dialects::prelude::*;

use self::context::{Diagnostics, OnDevice};
use super::routine::Routines;
use super::structure::parent;
use crate::analysis::calls::is_call;
use crate::support::report::id_of;

/// The diagnostics, and the operations of `root`, such as functions, that hold an error.
pub fn check(root: Op<'_>) -> (Vec<Diagnostic<'_>>, HashSet<Op<'_>>) {
    let routines = Routines::of(root);
    let mut diags = Diagnostics::default();
    let is_unchecked =
        |op: &Op| op.dialect() == "oacc" && !op.is(oacc::YieldOp) && id_of(*op).is_none();
    let ops = root.walk();
    if !ops.iter().any(is_unchecked) {
        return Default::default();
    }
    let mut broken = HashSet::new();
    for op in ops {
        let earlier = diags.found.len();
        if is_call(op) {
            levels::check_call(op, &routines, &mut diags);
        }
        let Some(mut directive) = Directive::of(op).filter(|_| is_unchecked(&op)) else { continue };
        diags.found.append(&mut directive.errors);
        clauses::check(&directive, &routines, &mut diags);
        variables::check(&directive, &mut diags);
        if directive.is_loop() {
            nest::check(&directive, &mut diags);
        }
        let parent = &parent(&directive);
        for device in DEVICE_TYPES {
            let settings = directive.settings(&[device]);
            let view = OnDevice { directive: &directive, device: [device], settings, parent };
            variables::check_on(&view, &mut diags);
            if directive.is_loop() {
                levels::check_on(&view, &routines, &mut diags);
            }
        }
        if diags.found[earlier..].iter().any(Diagnostic::is_error) {
            let mut around = std::iter::once(op).chain(op.ancestors());
            broken.extend(around.find(|op| op.parent() == Some(root)));
        }
    }
    (diags.found, broken)
}
