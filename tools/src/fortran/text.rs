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
        names.iter().any(|name| self.squeezed().starts_with(name))
    }

    pub fn squeezed(&self) -> String {
        self.text.to_lowercase().replace([' ', '\t'], "")
    }

    /// What stands in brackets after `word`, up to the first closing one.
    pub fn argument(&self, word: &str) -> Option<String> {
        Some(self.squeezed().split_once(&format!("{word}("))?.1.split(')').next()?.to_owned())
    }

    pub fn is_atomic_update(&self) -> bool {
        self.is(&["atomic"]) && !self.is(&["atomicread", "atomicwrite", "atomiccapture"])
    }
}
