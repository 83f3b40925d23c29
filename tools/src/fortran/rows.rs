//! Gives the report one row for each `!$acc` directive as it is written.
//!
//! Flang makes two operations of a combined construct, and one for each variable of some others.

use std::collections::HashMap;

use melior::Context;
use melior::ir::Location;
use pragmata_dialects::ir::{LocationExt, Op};
use pragmata_passes::{Report, Row, Status};

use super::listing::{Listing, Statement};
use super::text::{self, Written};
use crate::source::Source;

/// The directives of a source and of the files that it includes, by file and in written order.
pub struct Directives(HashMap<String, Vec<Written>>);

/// A routine is located at its procedure, and a loop or an atomic may be at its statement.
fn subject<'a>(row: &Row, all: &'a [Written]) -> Option<&'a Written> {
    let (ahead, rest) = all.split_at(all.partition_point(|each| *each.lines.end() < row.line));
    let own = rest.first().filter(|each| each.lines.contains(&row.line));
    own.or_else(|| match row.directive.contains("routine") {
        true => rest.iter().find(|each| each.is(&["routine"])),
        false => ahead.iter().rfind(|each| !each.is(&["end"])),
    })
}

impl Directives {
    /// One that comes from a macro is spelt as that expands.
    pub fn new(listing: &Listing, source: &Source) -> Self {
        let (mut all, mut files) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (Statement { file, line, .. }, expanded) in
            listing.statements.iter().filter_map(|each| Some((each, each.directive()?)))
        {
            let (lines, written) = files.entry(file).or_insert_with(|| {
                let lines = source.lines_of(file);
                let written = text::directives(&lines);
                (lines, written)
            });
            let own = written.iter().find(|each| each.line() == *line).cloned();
            all.entry(file.clone()).or_default().push(own.unwrap_or_else(|| {
                let indent =
                    lines.get(line.wrapping_sub(1)).map(|it| it.len() - it.trim_start().len());
                Written {
                    lines: *line..=*line,
                    column: indent.unwrap_or(0) + 1,
                    text: expanded.to_owned(),
                }
            }));
        }
        all.values_mut().for_each(|each| each.sort_by_key(Written::line));
        Self(all)
    }

    fn of(&self, file: &str) -> &[Written] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn refuse<'c>(
        &self,
        context: &'c Context,
        report: &mut Report<'c>,
        directive: &Statement,
        reason: &str,
    ) {
        if let Some(own) =
            self.of(&directive.file).iter().find(|each| each.line() == directive.line)
        {
            let location = Location::new(context, &directive.file, own.line(), own.column);
            report.refuse(location, format!("!$acc {}", own.text), reason);
        }
    }

    /// Flang locates an atomic update at the last statement ahead of it that was something else.
    pub fn locate_updates(&self, root: Op<'_>) {
        let mut taken = HashMap::new();
        let is_whole = |op: &Op| !op.block().owner().is("acc.atomic.capture");
        for op in root.find_all("acc.atomic.update").into_iter().filter(is_whole) {
            let Some((file, line, _)) = op.location().position() else { continue };
            let last = taken.entry((file.clone(), line)).or_insert(line);
            let mut later = self.of(&file).iter().filter(|each| each.line() > *last);
            if let Some(own) = later.find(|each| each.is_atomic_update()) {
                *last = own.line();
                let location = Location::new(op.context(), &file, own.line(), own.column);
                op.walk().into_iter().for_each(|part| part.set_location(location));
            }
        }
    }

    pub fn rows(&self, rows: Vec<Row>, source: &Source) -> Vec<Row> {
        // What a module's file says of its routines was reported when that was compiled.
        let mut rows = Vec::from_iter(rows.into_iter().filter(|row| !row.file.ends_with(".mod")));
        for row in &mut rows {
            if let Some(own) = subject(row, self.of(&row.file)) {
                (row.line, row.column) = (own.line(), own.column);
                row.directive = format!("!$acc {}", own.text);
            }
        }
        // Flang says nothing of a procedure that is not called, or that it has heard of already.
        let routines = self.of(source.name()).iter().filter(|each| each.is(&["routine"]));
        let silent = routines.filter(|each| {
            rows.iter().all(|row| (&*row.file, row.line) != (source.name(), each.line()))
        });
        rows.extend(Vec::from_iter(silent.map(|each| Row {
            file: source.name().to_owned(),
            line: each.line(),
            column: each.column,
            directive: format!("!$acc {}", each.text),
            status: Status::Applied,
            detail: "on a CPU, any procedure can be called".to_owned(),
        })));
        rows.sort_by_key(|row| (row.file.clone(), row.line));
        rows.dedup_by(|row, kept| {
            let is_same = (&kept.file, kept.line) == (&row.file, row.line);
            if is_same && !kept.detail.contains(&row.detail) {
                kept.status = kept.status.max(row.status);
                kept.detail += &format!("; {}", row.detail);
            }
            is_same
        });
        rows
    }
}
