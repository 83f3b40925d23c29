//! Diagnostics that outlive the compilation which made them.

use std::fmt::{self, Display};
use std::sync::{Arc, Mutex, PoisonError};

use melior::Context;
use melior::diagnostic::{DiagnosticHandlerId, DiagnosticSeverity};
use melior::ir::Location;
use pragmata_dialects::ir::LocationExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A location in a source. Line 0 stands for the whole file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub position: Position,
    pub message: String,
    pub notes: Vec<Diagnostic>,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        ["error", "warning", "note"][self as usize]
    }
}

impl Position {
    pub(crate) fn of(location: Location<'_>, default_file: &str) -> Self {
        let (file, line, column) = location.position().unwrap_or((default_file.to_owned(), 0, 0));
        Self { file, line, column }
    }
}

impl Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { file, line: 0, .. } => write!(formatter, "{file}"),
            Self { file, line, column } => write!(formatter, "{file}:{line}:{column}"),
        }
    }
}

impl Diagnostic {
    pub(crate) fn error(position: Position, message: String) -> Self {
        Self { severity: Severity::Error, position, message, notes: Vec::new() }
    }

    pub(crate) fn names_rule(&self) -> bool {
        self.message.ends_with(']')
    }

    fn of(diagnostic: &melior::diagnostic::Diagnostic<'_>, file: &str) -> Self {
        let notes = (0..diagnostic.note_count()).filter_map(|index| diagnostic.note(index).ok());
        Self {
            severity: match diagnostic.severity() {
                DiagnosticSeverity::Error => Severity::Error,
                DiagnosticSeverity::Warning => Severity::Warning,
                DiagnosticSeverity::Note | DiagnosticSeverity::Remark => Severity::Note,
            },
            position: Position::of(diagnostic.location(), file),
            message: diagnostic.to_string(),
            notes: notes.map(|note| Self::of(&note, file)).collect(),
        }
    }
}

/// One line, without the notes.
impl Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}: {}", self.position, self.severity.name(), self.message)
    }
}

/// Gathers all that a context reports.
pub(crate) struct Collector(Arc<Mutex<Vec<Diagnostic>>>, DiagnosticHandlerId);

impl Collector {
    /// A diagnostic without a location is attributed to `file`.
    pub fn attach(context: &Context, file: &str) -> Self {
        let (gathered, file) = (Arc::<Mutex<Vec<_>>>::default(), file.to_owned());
        let sink = Arc::clone(&gathered);
        let handler = context.attach_diagnostic_handler(move |diagnostic| {
            sink.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(Diagnostic::of(&diagnostic, &file));
            true
        });
        Self(gathered, handler)
    }

    pub fn detach(self, context: &Context) -> Vec<Diagnostic> {
        context.detach_diagnostic_handler(self.1);
        self.take()
    }

    pub fn extend(&self, more: Vec<Diagnostic>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(more);
    }

    pub fn take(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
