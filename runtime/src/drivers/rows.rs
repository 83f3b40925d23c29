//! The parts of a buffer that one transfer moves.

use std::ops::Range;

/// `count` runs of `length` bytes each, which start `pitch` bytes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub offset: usize,
    pub length: usize,
    pub pitch: usize,
    pub count: usize,
}

impl Rows {
    pub fn one(range: Range<usize>) -> Self {
        Self { offset: range.start, length: range.len(), pitch: range.len(), count: 1 }
    }

    /// Joins those of the sorted `ranges` that follow one another regularly.
    pub fn group(ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for range in ranges {
            match all.last_mut().filter(|last| last.length == range.len()) {
                Some(last) if last.count == 1 => {
                    (last.pitch, last.count) = (range.start - last.offset, 2)
                }
                Some(last) if range.start == last.offset + last.count * last.pitch => {
                    last.count += 1
                }
                _ => all.push(Self::one(range)),
            }
        }
        all
    }

    pub fn bytes(self) -> usize {
        self.length * self.count
    }

    /// The bytes from the start of the first row to the end of the last.
    pub fn reach(self) -> usize {
        (self.count - 1) * self.pitch + self.length
    }

    pub fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..self.count).map(move |row| self.offset + row * self.pitch);
        starts.map(move |start| start..start + self.length)
    }
}

#[cfg(test)]
mod tests {
    use crate::drivers::rows::*;

    #[test]
    fn groups_have_the_ranges_that_they_were_made_of() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut end = 0;
            let ranges = Vec::from_iter((0..random.usize(..12)).map(|_| {
                let start = end + random.usize(1..3);
                end = start + random.usize(1..3);
                start..end
            }));
            let groups = Rows::group(ranges.clone());
            assert_eq!(Vec::from_iter(groups.into_iter().flat_map(Rows::ranges)), ranges);
        }
    }

    #[test]
    fn a_column_is_one_group() {
        let column = Rows { offset: 8, length: 4, pitch: 400, count: 100 };
        assert_eq!(Rows::group(column.ranges()), [column]);
    }
}
