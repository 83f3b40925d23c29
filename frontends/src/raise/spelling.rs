//! Spells the schedules in a report as the pragmas of C or of Fortran.
//!
//! ```text
//! hint.loop %loop_4_3 [jam(4)]      =>      #pragma pragmata loop on(i) jam(4)
//! ```

use std::collections::HashMap;

const IN_MLIR: &str = "its innermost body began with these hints";
const IN_SOURCE: &str = "it had these hints";

/// The counter of each loop, by the name that a schedule has for the loop.
#[derive(Default)]
pub struct Counters(HashMap<String, String>);

impl Counters {
    pub fn add(&mut self, (line, column): (usize, usize), counter: &str) {
        if !counter.is_empty() {
            self.0.insert(format!("%loop_{line}_{column}"), counter.to_owned());
        }
    }

    /// `detail`, with each hint as it is written after `sentinel` in `file`.
    pub fn spell(&self, detail: &str, sentinel: &str, file: &str) -> String {
        let line = |line: &str| match self.clauses(line, file) {
            Some(clauses) => format!("{sentinel} loop {clauses}"),
            None => line.replace(IN_MLIR, IN_SOURCE),
        };
        Vec::from_iter(detail.split('\n').map(line)).join("\n")
    }

    fn clauses(&self, hint: &str, file: &str) -> Option<String> {
        let names =
            |list: &str| Vec::from_iter(list.split(", ").map(|it| self.name(it))).join(", ");
        if let Some((parts, rest)) = hint.split_once(" = hint.split ") {
            let (whole, size) = rest.split_once(" by ")?;
            return Some(format!("on({}) split({size}, {})", self.name(whole), names(parts)));
        }
        match hint.split_once(' ')? {
            ("hint.order", loops) => Some(format!("order({})", names(loops))),
            ("hint.loop", rest) => {
                let (own, clauses) = rest.strip_suffix(']')?.split_once(" [")?;
                Some(format!("on({}) {}", self.name(own), clauses.replace(", ", " ")))
            }
            ("hint.pack", rest) => {
                let (array, at) = rest.split_once(" at ")?;
                let array = subscripted_name(array, file).unwrap_or_else(|| self.name(array));
                Some(format!("on({}) pack({array})", self.name(at)))
            }
            _ => None,
        }
    }

    /// That of `%loop_4_3.oi : i32` is `i_oi`.
    fn name(&self, value: &str) -> String {
        let value = value.split(" : ").next().unwrap_or(value);
        let (whole, path) =
            value.split_once('.').map_or((value, None), |(it, path)| (it, Some(path)));
        let stem = self.0.get(whole).map_or(whole.trim_start_matches('%'), String::as_str);
        path.map_or(stem.to_owned(), |path| format!("{stem}_{path}"))
    }
}

/// The `a` of an `a[…]` that stands in `file` where `%array_4_3` says.
fn subscripted_name(placeholder: &str, file: &str) -> Option<String> {
    let (line, column) = placeholder.strip_prefix("%array_")?.split_once('_')?;
    let [line, column] = [line, column].map(|it| it.parse::<usize>().ok()?.checked_sub(1));
    let text = std::fs::read(file).ok()?;
    let rest = text.split(|byte| *byte == b'\n').nth(line?)?.get(column?..)?;
    let name = String::from_utf8_lossy(rest).split_once('[')?.0.trim_end().to_owned();
    (!name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_')).then_some(name)
}
