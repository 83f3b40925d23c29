//! Accesses and values. Each value is a small integer and not negative, so none is undefined or rounded.

use super::nest::{Promise, Writer};

/// Each way to name an element, with `@` for its subscripts. No two of them overlap.
pub const OUTPUTS: [&str; 11] = [
    "a(@)",
    "x(@)",
    "grid(@)",
    "heap(@)",
    "p(@)",
    "records(@)%y",
    "records(@)%x",
    "legacy(@)",
    "alias(@)",
    "bytes(@)",
    "waves(@)",
];

/// Unless there is a promise, `q` may overlap `p`.
pub const INPUTS: [&str; 5] = ["b(@)", "y(@)", "q(@)", "records(@)%z", "records(@)%tag"];

impl Writer<'_> {
    fn subscript(&mut self) -> String {
        let counter = self.choices.pick(&self.counters);
        match self.choices.usize(..12) {
            0..6 => counter.to_owned(),
            6..9 => format!("{counter} + {}", self.choices.i64(1..4)),
            9 => format!("41 - {counter}"),
            10 => format!("places({counter}) + 3"),
            _ => self.choices.i64(0..3).to_string(),
        }
    }

    fn any_element(&mut self, forms: &[&str]) -> String {
        self.choices
            .pick(forms)
            .replace('@', &format!("{}, {}", self.subscript(), self.subscript()))
    }

    /// The subscripts of the iteration's own elements.
    pub fn own_subscripts(&self) -> String {
        match self.counters[..] {
            [outer, inner, ..] => format!("{inner}, {outer}"),
            _ => format!("{}, 43", self.counters[0]),
        }
    }

    /// An element that the iteration may write.
    pub fn output(&mut self) -> String {
        match self.promise == Promise::None && self.choices.chance(3) {
            true => self.any_element(&[&OUTPUTS[..], &["h%field(@)"]].concat()),
            false => self.choices.pick(&OUTPUTS).replace('@', &self.own_subscripts()),
        }
    }

    pub fn value(&mut self, depth: usize) -> String {
        let kind = self.choices.usize(..if depth == 0 { 6 } else { 15 });
        let mut pair = || (self.value(depth - 1), self.value(depth - 1));
        let (one, other) = if kind < 6 { Default::default() } else { pair() };
        match kind {
            0 | 1 => format!("int({})", self.any_element(&INPUTS)),
            2 => format!("iand(int({}), 255)", self.output()),
            3 | 4 if !self.defined.is_empty() => {
                self.defined[self.choices.usize(..self.defined.len())].clone()
            }
            3..6 => format!("int({})", self.subscript()),
            6 | 7 => format!("({one} + {other})"),
            8 => format!("mod({one}*{other}, 997)"),
            9 => format!("abs({one} - {other})"),
            10 => format!("merge({one}, 7, btest({other}, 1))"),
            11 => format!("({one}/(mod({other}, 5) + 1))"),
            12 => format!("mix({one}, {other})"),
            13 => format!("int(dble(mod({one}, 9))*3 + max(real({other}), 2.0))"),
            _ if self.promise == Promise::Concurrent => format!("min({one}, {other})"),
            _ => format!("far({one})"),
        }
    }

    pub fn condition(&mut self) -> String {
        match self.choices.usize(..4) {
            0 => format!("mod({}, 3) == 0", self.value(0)),
            1 => format!("{} > {}", self.subscript(), self.subscript()),
            2 => format!("btest({}, 0) .and. btest({}, 1)", self.value(0), self.value(0)),
            _ => format!("mod({}, 5) == 1 .or. {} < 4", self.value(1), self.subscript()),
        }
    }
}
