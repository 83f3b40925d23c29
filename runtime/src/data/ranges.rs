//! Sets of host addresses.

use std::ops::Range;

/// Sorted ranges that neither touch nor overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges(Vec<Range<usize>>);

/// The elements of a variable.
#[derive(Clone, Debug)]
pub struct View {
    pub first: usize,
    pub element_bytes: usize,
    /// A size, and a stride in bytes, for each.
    pub dimensions: Vec<(usize, isize)>,
}

impl View {
    /// From its lowest byte to its highest, unless it is empty.
    pub fn span(&self) -> Option<Range<usize>> {
        let mut span = self.first..self.first.checked_add(self.element_bytes)?;
        for (size, stride) in &self.dimensions {
            let reach = size.checked_sub(1)?.saturating_mul(stride.unsigned_abs());
            match *stride < 0 {
                true => span.start = span.start.saturating_sub(reach),
                false => span.end = span.end.saturating_add(reach),
            }
        }
        (self.element_bytes > 0).then_some(span)
    }

    pub fn bytes(&self) -> Ranges {
        let Some(span) = self.span() else { return Ranges::default() };
        let mut dimensions = Vec::from_iter(
            self.dimensions.iter().map(|(size, stride)| (stride.unsigned_abs(), *size)),
        );
        dimensions.sort_unstable();
        let (mut starts, mut length) = (vec![span.start], self.element_bytes);
        for (stride, size) in dimensions {
            if stride <= length {
                length += (size - 1) * stride;
            } else {
                starts = (0..size)
                    .flat_map(|step| starts.iter().map(move |start| start + step * stride))
                    .collect();
            }
        }
        starts.into_iter().map(|start| start..start + length).collect()
    }
}

impl From<Range<usize>> for Ranges {
    fn from(range: Range<usize>) -> Self {
        Self::from_iter([range])
    }
}

impl FromIterator<Range<usize>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<usize>>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges.into_iter().filter(|range| !range.is_empty()));
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        Self(ranges)
    }
}

impl Ranges {
    pub fn as_slice(&self) -> &[Range<usize>] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// Those of its ranges that overlap `range`, cut to it.
    pub fn within(&self, range: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = *range;
        let from = self.0.partition_point(|own| own.end <= start);
        let overlapping = self.0[from..].iter().take_while(move |own| own.start < end);
        overlapping.map(move |own| own.start.max(start)..own.end.min(end))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.0.iter().any(|range| self.within(range).next().is_some())
    }

    /// From its lowest byte to its highest, unless it is empty.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.0.first()?.start..self.0.last()?.end)
    }

    pub fn add(&mut self, other: &Self) {
        *self = self.0.iter().chain(&other.0).cloned().collect();
    }

    pub fn and(&self, other: &Self) -> Self {
        other.0.iter().flat_map(|range| self.within(range)).collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Vec::new();
        for range in &self.0 {
            let mut start = range.start;
            for hole in other.within(range) {
                rest.push(start..hole.start);
                start = hole.end;
            }
            rest.push(start..range.end);
        }
        rest.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::data::ranges::*;

    fn random_view(random: &mut fastrand::Rng) -> (View, BTreeSet<usize>) {
        let dimensions = Vec::from_iter(
            (0..random.usize(..4)).map(|_| (random.usize(..5), random.isize(-20..20))),
        );
        let view =
            View { first: random.usize(1000..1040), element_bytes: random.usize(1..5), dimensions };
        let mut bytes = BTreeSet::from_iter(view.first..view.first + view.element_bytes);
        for &(size, stride) in &view.dimensions {
            let steps = (0..size as isize).map(|step| step * stride);
            bytes = steps
                .flat_map(|step| bytes.iter().map(move |at| at.wrapping_add_signed(step)))
                .collect();
        }
        (view, bytes)
    }

    #[test]
    fn ranges_agree_with_sets_of_bytes() {
        let ranges = |set: &BTreeSet<usize>| Ranges::from_iter(set.iter().map(|at| *at..at + 1));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let ((view, one), (second, other)) =
                (random_view(&mut random), random_view(&mut random));
            let mut bytes = view.bytes();
            assert_eq!(bytes, ranges(&one), "{view:?}");
            assert_eq!(view.span(), one.first().zip(one.last()).map(|(low, high)| *low..high + 1));
            assert_eq!(bytes.overlaps(&second.bytes()), !one.is_disjoint(&other));
            assert_eq!(bytes.and(&second.bytes()), ranges(&(&one & &other)));
            assert_eq!(bytes.without(&second.bytes()), ranges(&(&one - &other)));
            bytes.add(&second.bytes());
            assert_eq!(bytes, ranges(&(&one | &other)));
        }
    }
}
