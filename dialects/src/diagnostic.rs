//! Errors and warnings about IR.
#![allow(unsafe_code)]

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use melior::ir::Location;
use melior::{ContextRef, StringRef};
use mlir_sys::{MlirOperation, mlirOperationGetContext};

use crate::ir::{LocationExt, Op, Value, ffi};

/// An error or a warning, with its rule and its notes.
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

    /// Points at another location that is involved.
    pub fn note(mut self, location: Location<'c>, message: impl Display) -> Self {
        self.notes.push((location, message.to_string()));
        self
    }

    /// Says how to fix it.
    pub fn help(self, advice: impl Display) -> Self {
        let location = self.location;
        self.note(location, advice)
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// What is wrong, then the rule.
    pub fn headline(&self) -> String {
        format!("{} [{}]", self.message, self.rule)
    }

    pub fn emit(&self) -> Reported {
        let note = |location: Location, message| ffi::Note {
            location: location.without_marks().to_raw(),
            message: StringRef::new(message).to_raw(),
        };
        let headline = self.headline();
        let notes = Vec::from_iter(self.notes.iter().map(|(at, text)| note(*at, text)));
        let head = note(self.location, &headline);
        // SAFETY: the glue copies the strings before it returns.
        unsafe { ffi::pragmataEmit(self.is_error, head, notes.as_ptr(), notes.len()) };
        Reported
    }
}

impl<'c> Op<'c> {
    pub fn error(self, rule: &'static str, message: impl Display) -> Diagnostic<'c> {
        Diagnostic::error(self.display_location(), rule, message)
    }

    pub fn warning(self, rule: &'static str, message: impl Display) -> Diagnostic<'c> {
        Diagnostic::warning(self.display_location(), rule, message)
    }

    /// A folded constant has lost its location, so a user of it or an operation around it stands in.
    fn display_location(self) -> Location<'c> {
        let users = self.results().into_iter().flat_map(Value::users);
        let mut locations =
            [self].into_iter().chain(users).chain(self.ancestors()).map(Op::location);
        locations.find(|each| each.position().is_some()).unwrap_or(self.location())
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

/// Runs `work` for a caller in C++, and says whether it succeeded. A panic becomes an error.
///
/// # Safety
///
/// `raw` is a live operation, and stays so during the call.
pub unsafe fn with_raw_op(
    raw: MlirOperation,
    work: impl FnOnce(Op<'_>) -> Result<(), Reported>,
) -> bool {
    let context = unsafe { ContextRef::from_raw(mlirOperationGetContext(raw)) };
    let op = Op::wrap(unsafe { context.to_ref() }, raw).expect("a live operation");
    match catch_unwind(AssertUnwindSafe(|| work(op))) {
        Ok(verdict) => verdict.is_ok(),
        Err(_) => {
            op.error("internal", "Pragmata failed here; this is a bug in the compiler").emit();
            false
        }
    }
}
