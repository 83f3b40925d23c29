//! Each directive in the tests and the examples has one row in the report.

use std::path::{Path, PathBuf};

use crate::shell;

/// What stands in a file and has no row of its own.
const PARTS: [&str; 13] = [
    "oacc.yield",
    "hint.anchor",
    "hint.bind",
    "hint.element",
    "hint.end",
    "hint.loops",
    "hint.scratch",
    "feature.if",
    "feature.yield",
    "feature.all",
    "feature.any",
    "feature.not",
    "feature.to_i1",
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).expect("a folder").flatten().map(|entry| entry.path());
    entries
        .flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|ending| ending == "mlir"))
        .collect()
}

/// The line of each directive, read from the text alone.
fn written_lines(text: &str) -> Vec<usize> {
    let is_directive = |word: &&str| {
        ["hint.", "oacc.", "cache.", "feature."].iter().any(|dialect| word.starts_with(dialect))
            && !PARTS.contains(word)
    };
    let count = |line: &str| {
        line.split("//").next().unwrap_or("").split([' ', '{', '}']).filter(is_directive).count()
    };
    text.lines().zip(1..).flat_map(|(line, number)| vec![number; count(line)]).collect()
}

pub fn each_directive_has_one_row() {
    let (mut files, mut rows) = (0, 0);
    for path in ["test", "examples", "bench"]
        .into_iter()
        .flat_map(|folder| sources(&shell::repository().join(folder)))
    {
        let text = std::fs::read_to_string(&path).expect("a text");
        let command =
            format!("pragmata explain -O0 --format json {} 2>/dev/null", shell::quote(&path));
        // Some files are templates, or are meant to be refused. The rows of `acc` are named otherwise.
        let Some(report) =
            shell::run(&command, shell::repository()).ok().filter(|_| !text.contains(" acc."))
        else {
            continue;
        };
        let lines = report.lines().filter_map(|line| {
            line.trim().strip_prefix("\"line\": ")?.trim_end_matches(',').parse().ok()
        });
        let lines = Vec::<usize>::from_iter(lines);
        assert_eq!(lines, written_lines(&text), "in {}", path.display());
        (files, rows) = (files + 1, rows + lines.len());
    }
    assert!(files >= 50 && rows >= 300, "only {rows} rows of {files} files were checked");
}
