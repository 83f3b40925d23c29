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

    /// `detail`, with each hint as it is written after `sentinel`.
    pub fn spell(&self, detail: &str, sentinel: &str) -> String {
        let line = |line: &str| match self.clauses(line) {
            Some(clauses) => format!("{sentinel} loop {clauses}"),
            None => line.replace(IN_MLIR, IN_SOURCE),
        };
        Vec::from_iter(detail.split('\n').map(line)).join("\n")
    }

    fn clauses(&self, hint: &str) -> Option<String> {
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
                Some(format!("on({}) pack({})", self.name(at), self.name(array)))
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
