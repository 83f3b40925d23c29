//! The report, with one row for each `!$acc` directive as it is written.
//!
//! Flang makes two operations of a combined construct, and one for each variable of some others.

use std::collections::HashMap;

use crate::{Row, Source};

/// What follows the sentinel, if `line` has one.
fn after_sentinel(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('!').or(line.strip_prefix(['c', 'C', '*']))?;
    rest.get(..4).filter(|sentinel| sentinel.eq_ignore_ascii_case("$acc")).map(|_| &rest[4..])
}

/// The words of a directive's line, with no comment.
fn words(line: &str) -> Option<&str> {
    after_sentinel(line)?.split('!').next().map(str::trim)
}

/// Whether line `index` goes on with a directive: after `&`, or in fixed form by a mark in column 6.
fn continues(lines: &[String], index: usize) -> bool {
    let previous = index.checked_sub(1).and_then(|index| words(&lines[index]));
    let rest = lines.get(index).and_then(|line| after_sentinel(line));
    previous.zip(rest).is_some_and(|(previous, rest)| {
        previous.ends_with('&') || !rest.starts_with([' ', '\t', '0'])
    })
}

/// The index of the first line of the directive that `row` is about.
fn start_of(row: &Row, lines: &[String]) -> Option<usize> {
    let at = row.line.checked_sub(1).filter(|at| *at < lines.len())?;
    if after_sentinel(&lines[at]).is_some() {
        return (0..=at).rev().find(|index| !continues(lines, *index));
    }
    // A routine is located at its procedure, and a loop or an atomic may be at its statement.
    let starts_with = |index: &usize, word: &str| {
        words(&lines[*index]).is_some_and(|text| text.to_lowercase().starts_with(word))
    };
    match row.directive.contains("routine") {
        true => (at..lines.len()).find(|index| starts_with(index, "routine")),
        false => (0..at).rev().find(|index| {
            starts_with(index, "") && !starts_with(index, "end") && !continues(lines, *index)
        }),
    }
}

fn spelling(lines: &[String], start: usize) -> String {
    let rest = (start + 1..).take_while(|index| continues(lines, *index));
    let part = |index: usize| {
        let is_marked = index > start
            && after_sentinel(&lines[index]).is_some_and(|rest| !rest.starts_with([' ', '\t']));
        let text = words(&lines[index]).unwrap_or("");
        text.get(usize::from(is_marked)..).unwrap_or(text).trim_matches(['&', ' '])
    };
    Vec::from_iter(["!$acc"].into_iter().chain([start].into_iter().chain(rest).map(part))).join(" ")
}

pub fn by_directive(rows: Vec<Row>, source: &Source) -> Vec<Row> {
    let (mut merged, mut files) = (Vec::<Row>::new(), HashMap::new());
    // What a module's file says of its routines was reported when that was compiled.
    for mut row in rows.into_iter().filter(|row| !row.file.ends_with(".mod")) {
        let lines = files.entry(row.file.clone()).or_insert_with(|| source.lines_of(&row.file));
        if let Some(start) = start_of(&row, lines) {
            row.column = lines[start].find('$').unwrap_or(1);
            (row.line, row.directive) = (start + 1, spelling(lines, start));
        }
        match merged.iter_mut().find(|known| (&known.file, known.line) == (&row.file, row.line)) {
            Some(known) if !known.detail.contains(&row.detail) => {
                known.status = known.status.max(row.status);
                known.detail += &format!("; {}", row.detail);
            }
            Some(_) => {}
            None => merged.push(row),
        }
    }
    merged.sort_by_key(|row| (row.file.clone(), row.line));
    merged
}
