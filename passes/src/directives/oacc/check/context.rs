//! What the rules are given: a directive as one device sees it, and the list of faults.

use std::collections::HashSet;

use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{Directive, Settings};

/// A directive as one device sees it.
pub struct OnDevice<'a, 'c> {
    pub directive: &'a Directive<'c>,
    pub device: [&'static str; 1],
    pub settings: Settings<'c>,
    pub parent: &'a Option<Directive<'c>>,
}

#[derive(Default)]
pub struct Faults<'c> {
    pub found: Vec<Diagnostic<'c>>,
    /// A fault that several devices or several clauses share is reported once.
    seen: HashSet<(Op<'c>, String)>,
}

impl<'c> Faults<'c> {
    pub fn add(&mut self, op: Op<'c>, fault: Diagnostic<'c>) {
        if self.seen.insert((op, fault.headline())) {
            self.found.push(fault);
        }
    }
}
