//! What the rules are given: a directive as one device sees it, and the list of diagnostics.

use std::collections::HashSet;

use pragmata_dialects::oacc::{Directive, Settings};
use pragmata_dialects::prelude::*;

/// A directive as one device sees it.
pub struct OnDevice<'a, 'c> {
    pub directive: &'a Directive<'c>,
    pub device: [&'static str; 1],
    pub settings: Settings<'c>,
    pub parent: &'a Option<Directive<'c>>,
}

#[derive(Default)]
pub struct Diagnostics<'c> {
    pub found: Vec<Diagnostic<'c>>,
    /// A diagnostic that several devices or several clauses share is reported once.
    seen: HashSet<(Op<'c>, String)>,
}

impl<'c> Diagnostics<'c> {
    pub fn add(&mut self, op: Op<'c>, diagnostic: Diagnostic<'c>) {
        if self.seen.insert((op, diagnostic.headline())) {
            self.found.push(diagnostic);
        }
    }
}
