//! Errors and warnings about IR.

use std::fmt::Display;

use melior::ir::Location;

use crate::ir;

/// What is wrong at a place, which rule says so, and what to do about it.
#[derive(Clone, Debug)]
#[must_use = "a diagnostic shows only once it is emitted"]
pub struct Diagnostic<'c> {
    is_error: bool,
    location: Location<'c>,
    rule: &'static str,
    message: String,
    notes: Vec<(Location<'c>, String)>,
}

/// Proof that the user has been shown an error.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

impl<'c> Diagnostic<'c> {
    pub fn error(location: Location<'c>, rule: &'static str, message: impl Display) -> Self {
        Self { is_error: true, location, rule, message: message.to_string(), notes: Vec::new() }
    }

    pub fn warning(location: Location<'c>, rule: &'static str, message: impl Display) -> Self {
        Self { is_error: false, ..Self::error(location, rule, message) }
    }

    /// Points at something else that takes part in the fault.
    pub fn note(mut self, location: Location<'c>, message: impl Display) -> Self {
        self.notes.push((location, message.to_string()));
        self
    }

    /// Says how to repair the fault.
    pub fn help(self, repair: impl Display) -> Self {
        let location = self.location;
        self.note(location, repair)
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// What is wrong, then the rule.
    pub fn headline(&self) -> String {
        format!("{} [{}]", self.message, self.rule)
    }

    pub fn emit(&self) -> Reported {
        ir::emit(self.is_error, self.location, &self.headline(), &self.notes);
        Reported
    }
}

impl From<Diagnostic<'_>> for Reported {
    fn from(diagnostic: Diagnostic<'_>) -> Self {
        diagnostic.emit()
    }
}

/// Emits every diagnostic, and fails if one is an error.
pub fn emit_all<'c>(diagnostics: impl IntoIterator<Item = Diagnostic<'c>>) -> Result<(), Reported> {
    let mut verdict = Ok(());
    for diagnostic in diagnostics {
        let reported = diagnostic.emit();
        if diagnostic.is_error {
            verdict = Err(reported);
        }
    }
    verdict
}

/// Says that `word` is not a known `kind`, offering the nearest of `known` or else all of them.
pub fn unknown(kind: &str, word: &str, known: &[&str]) -> String {
    let lower = word.to_lowercase();
    let nearest = known
        .iter()
        .map(|candidate| (strsim::damerau_levenshtein(&lower, candidate), candidate))
        .min()
        .filter(|(distance, _)| *distance <= (word.len() / 3).max(1));
    match nearest {
        Some((_, candidate)) => format!("unknown {kind} '{word}'; did you mean '{candidate}'?"),
        None => format!("unknown {kind} '{word}'; use one of: {}", known.join(", ")),
    }
}
