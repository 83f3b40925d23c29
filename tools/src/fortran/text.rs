//! The `!$acc` lines of a file, as text.

use std::ops::RangeInclusive;

/// One directive, with its continuation lines.
#[derive(Clone)]
pub struct Written {
    /// Numbered from 1.
    pub lines: RangeInclusive<usize>,
    pub column: usize,
    /// What follows the sentinels.
    pub text: String,
}

/// What follows the sentinel, if `line` has one.
fn after_sentinel(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('!').or(line.strip_prefix(['c', 'C', '*']))?;
    rest.get(..4).filter(|sentinel| sentinel.eq_ignore_ascii_case("$acc")).map(|_| &rest[4..])
}

pub fn directives(lines: &[String]) -> Vec<Written> {
    let (mut all, mut is_open) = (Vec::<Written>::new(), false);
    for (line, number) in lines.iter().zip(1..) {
        let Some(rest) = after_sentinel(line) else { continue };
        // In fixed form, a mark in column 6 continues a line.
        let is_marked = !rest.starts_with([' ', '\t', '0']);
        let words = rest.get(1..).unwrap_or("").split('!').next().unwrap_or("").trim();
        let text = words.trim_matches(['&', ' ', '\t']);
        match all.last_mut().filter(|_| is_open || is_marked) {
            Some(last) => {
                last.lines = *last.lines.start()..=number;
                last.text += &format!(" {text}");
            }
            None => all.push(Written {
                lines: number..=number,
                column: line.find('$').unwrap_or(1),
                text: text.to_owned(),
            }),
        }
        is_open = words.ends_with('&');
    }
    all
}

impl Written {
    pub fn line(&self) -> usize {
        *self.lines.start()
    }

    /// Whether it begins with one of `names`, whatever the case and the blanks.
    pub fn is(&self, names: &[&str]) -> bool {
        let squeezed = self.text.to_lowercase().replace([' ', '\t'], "");
        names.iter().any(|name| squeezed.starts_with(name))
    }

    pub fn is_atomic_update(&self) -> bool {
        self.is(&["atomic"]) && !self.is(&["atomicread", "atomicwrite", "atomiccapture"])
    }
}

/// The directives of the compute construct that has one on `line`.
pub fn construct_at(all: &[Written], line: usize) -> Option<&[Written]> {
    const ENDS: &[&str] = &["endparallel", "endserial", "endkernels"];
    const PARTS: &[&str] = &["loop", "atomic", "cache", "endloop", "endatomic"];
    let at = all.iter().position(|each| each.lines.contains(&line))?;
    let first = all[..=at].iter().rposition(|each| !each.is(PARTS))?;
    let next = (first + 1..all.len()).find(|index| !all[*index].is(PARTS)).unwrap_or(all.len());
    let end = next + usize::from(all.get(next).is_some_and(|each| each.is(ENDS)));
    all[first].is(&["parallel", "serial", "kernels"]).then(|| &all[first..end])
}
