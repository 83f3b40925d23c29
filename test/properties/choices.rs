//! A generator's random choices, kept so that they can be simplified and played again.
//!
//! Any list of choices makes a valid program, and zero is always the plainest choice. So shrinking the
//! list shrinks the program, and never brings in a race or a broken promise.

use std::ops::{Bound, Range, RangeBounds};

pub struct Choices {
    /// Makes those that `tape` lacks. Without it they are zero.
    random: Option<fastrand::Rng>,
    tape: Vec<u64>,
    made: usize,
}

impl Choices {
    pub fn seeded(seed: u64) -> Self {
        Self { random: Some(fastrand::Rng::with_seed(seed)), tape: Vec::new(), made: 0 }
    }

    pub fn replaying(tape: Vec<u64>) -> Self {
        Self { random: None, tape, made: 0 }
    }

    pub fn into_tape(mut self) -> Vec<u64> {
        self.tape.truncate(self.made);
        self.tape
    }

    fn below(&mut self, limit: u64) -> u64 {
        if self.made == self.tape.len() {
            self.tape.push(self.random.as_mut().map_or(0, |random| random.u64(..limit)));
        }
        self.tape[self.made] %= limit;
        self.made += 1;
        self.tape[self.made - 1]
    }

    pub fn bool(&mut self) -> bool {
        self.below(2) == 1
    }

    pub fn i64(&mut self, range: Range<i64>) -> i64 {
        range.start + self.below(range.end.abs_diff(range.start)) as i64
    }

    pub fn usize(&mut self, range: impl RangeBounds<usize>) -> usize {
        let start = if let Bound::Included(start) = range.start_bound() { *start } else { 0 };
        let end = match range.end_bound() {
            Bound::Included(last) => last + 1,
            Bound::Excluded(end) => *end,
            Bound::Unbounded => usize::MAX,
        };
        start + self.below((end - start) as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.usize(..options.len())]
    }

    pub fn chance(&mut self, one_in: usize) -> bool {
        self.usize(..one_in) == one_in - 1
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for position in 0..items.len() {
            items.swap(position, self.usize(position..items.len()));
        }
    }
}

/// Simplifies `tape` for as long as `improves` takes a candidate, and returns the choices that it used.
pub fn shrink(mut tape: Vec<u64>, mut improves: impl FnMut(Vec<u64>) -> Option<Vec<u64>>) {
    let mut before = None;
    while before.replace(tape.clone()).as_ref() != Some(&tape) {
        for length in [64, 16, 8, 4, 3, 2, 1] {
            let mut start = 0;
            while start < tape.len() {
                let (head, tail) = (&tape[..start], &tape[tape.len().min(start + length)..]);
                let fillings = [vec![], vec![0; length], vec![tape[start].saturating_sub(1)]];
                match fillings.iter().find_map(|filling| improves([head, filling, tail].concat())) {
                    Some(better) => tape = better,
                    None => start += length.div_ceil(4),
                }
            }
        }
        if before.as_ref() == Some(&tape) {
            let better = with_a_least_count(&tape).find_map(&mut improves);
            tape = better.unwrap_or(tape);
        }
    }
}

/// A choice may count things, such as loops, whose own choices come later and must go with them.
fn with_a_least_count(tape: &[u64]) -> impl Iterator<Item = Vec<u64>> {
    let counts = (0..tape.len()).filter(|count| tape[*count] > 0);
    let starts = counts.flat_map(|count| (count + 1..tape.len()).map(move |start| (count, start)));
    starts.flat_map(move |(count, start)| {
        (start + 1..tape.len().min(start + 24)).map(move |end| {
            let mut shorter = [&tape[..start], &tape[end..]].concat();
            shorter[count] = 0;
            shorter
        })
    })
}
