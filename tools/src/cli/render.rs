//! Prints diagnostics and the report, with their source lines.

use std::fmt::Write;

use pragmata_passes::Row;

use super::messages::say;
use crate::diagnostic::{Diagnostic, Position};
use crate::source::Source;

/// The most characters of a source line that are shown.
const WIDTH: usize = 200;

fn line_at(source: &Source, file: &str, line: usize) -> Option<String> {
    let included = || source.lines_of(file).into_iter().nth(line.checked_sub(1)?);
    let is_own = file == source.name() && !source.bytes().is_empty();
    if is_own { source.line(line) } else { included() }.filter(|text| text.len() <= WIDTH)
}

pub fn show(diagnostics: &[Diagnostic], source: &Source) {
    for diagnostic in diagnostics {
        let mut shown = None;
        for part in std::iter::once(diagnostic).chain(&diagnostic.notes) {
            say(format_args!("{part}"));
            let Position { file, line, column } = &part.position;
            let is_new = shown != Some(&part.position)
                && (shown.is_none() || part.position != diagnostic.position);
            if let Some(text) = line_at(source, file, *line).filter(|_| is_new) {
                let ahead = text.char_indices().take_while(|(index, _)| index + 1 < *column);
                let margin = String::from_iter(ahead.map(|(_, c)| if c == '\t' { c } else { ' ' }));
                say(format_args!("{text}\n{margin}^"));
            }
            shown = Some(&part.position);
        }
    }
}

pub fn report(rows: &[Row], source: &Source) -> String {
    let mut text = String::new();
    for Row { file, line, column, directive, status, detail } in rows {
        _ = writeln!(text, "{file}:{line}:{column}: {status}: {directive}");
        if let Some(written) = line_at(source, file, *line) {
            _ = writeln!(text, "{line:>5} | {}", written.trim_start());
        }
        _ = writeln!(text, "      = {}", detail.replace('\n', "\n        "));
    }
    if rows.is_empty() {
        _ = writeln!(text, "{} has no directives", source.name());
    }
    text
}
