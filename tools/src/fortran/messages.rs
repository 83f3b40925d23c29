//! Flang's messages, as diagnostics.

use std::path::absolute;

use crate::diagnostic::{Diagnostic, Position, Severity};

/// Ends a message about a failure of flang's own.
const UNSUPPORTED: &str = " [unsupported]";

pub fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|each| each.severity == Severity::Error)
}

/// The messages in `text` that name a place. `name` is the user's for the source.
pub fn parse(text: &str, name: &str) -> Vec<Diagnostic> {
    let mut all: Vec<Diagnostic> = Vec::new();
    for (mut position, message) in text.lines().filter_map(split) {
        if absolute(&position.file).ok() == absolute(name).ok() {
            position.file = name.to_owned();
        }
        let kinds = [
            ("error: ", Severity::Error),
            ("warning: ", Severity::Warning),
            ("portability: ", Severity::Warning),
        ];
        let kind = kinds
            .iter()
            .find_map(|(label, severity)| Some((message.strip_prefix(label)?, *severity)));
        let (message, severity) = kind.unwrap_or((&message, Severity::Note));
        let message = match message.split_once("not yet implemented: ") {
            Some((_, what)) => format!("flang 22 lacks this: {what}{UNSUPPORTED}"),
            None if message.starts_with('\'') && message.contains("' op ") => {
                format!("flang 22 makes invalid code of this: {message}{UNSUPPORTED}")
            }
            None => message.trim_start_matches("note: ").to_owned(),
        };
        let diagnostic = Diagnostic { severity, position, message, notes: Vec::new() };
        match all.last_mut() {
            Some(last) if severity == Severity::Note => last.notes.push(diagnostic),
            _ => all.extend((severity != Severity::Note).then_some(diagnostic)),
        }
    }
    all
}

/// Splits `file:line:column: message`. MLIR's passes write `error: loc("file":line:column): message`.
fn split(line: &str) -> Option<(Position, String)> {
    if let Some((label, rest)) = line
        .split_once("loc(\"")
        .filter(|(label, _)| matches!(*label, "" | "error: " | "warning: "))
    {
        let (place, message) = rest.split_once("): ")?;
        return Some((position(&place.replacen("\":", ":", 1))?, format!("{label}{message}")));
    }
    let mut splits = line.match_indices(": ").map(|(at, _)| (&line[..at], &line[at + 2..]));
    splits.find_map(|(place, message)| Some((position(place)?, message.to_owned())))
}

fn position(text: &str) -> Option<Position> {
    let (rest, column) = text.rsplit_once(':')?;
    let (file, line) = rest.rsplit_once(':')?;
    Some(Position { file: file.to_owned(), line: line.parse().ok()?, column: column.parse().ok()? })
}
