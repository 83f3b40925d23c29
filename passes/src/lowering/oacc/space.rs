//! The iteration space of a sealed loop, and the `scf.for` loops that visit a gang's share of it.
//!
//! Iterations are numbered from 0 along each axis, and each induction variable is computed from its
//! number. So none is ever stepped past its bound, however near that is to the end of its type.

use pragmata_dialects::oacc::{Directive, Settings, Size};
use pragmata_dialects::prelude::*;

use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::share::Share;
use crate::rewrite::trip_count::induction_value;

/// A gang's position, and the number of gangs, along each dimension.
#[derive(Clone, Copy)]
pub struct Gangs<'c> {
    position: [Value<'c>; 3],
    counts: [Value<'c>; 3],
    are_many: bool,
}

impl<'c> Gangs<'c> {
    /// Where gang number `gang` stands. There `are_many` if each thread runs several.
    pub fn locate(b: Builder<'c>, gang: Value<'c>, counts: [Value<'c>; 3], are_many: bool) -> Self {
        let ([across, down, deep], zero) = (counts, b.index(0));
        if [down, deep].map(Value::constant) == [Some(1); 2] {
            return Self { position: [gang, zero, zero], counts, are_many };
        }
        let position = unflatten(b, gang, &[deep, down, across]);
        Self { position: [position[2], position[1], position[0]], counts, are_many }
    }

    /// Its share of a loop with `settings` that is distributed along `dimension`.
    pub fn share(self, b: Builder<'c>, dimension: u8, settings: &Settings<'c>) -> Share<'c> {
        Share {
            position: self.position[usize::from(dimension) - 1],
            count: self.counts[usize::from(dimension) - 1],
            chunk: settings.gang.and_then(|gang| size_value(b, gang.chunk?)),
            spreads: self.are_many,
        }
    }
}

/// A size as an index of at least 1, unless it is `*`.
pub fn size_value<'c>(b: Builder<'c>, size: Size<'c>) -> Option<Value<'c>> {
    Some(b.at_least_one(match (size.constant(), size) {
        (Some(constant), _) => b.index(constant.max(1)),
        (_, Size::Value(value)) => b.resize(value, b.context().index_type(), true),
        _ => return None,
    }))
}

/// The coordinates of number `flat` in a space of `extents`, the last of which runs fastest.
pub fn unflatten<'c>(b: Builder<'c>, flat: Value<'c>, extents: &[Value<'c>]) -> Vec<Value<'c>> {
    let (mut numbers, mut rest) = (Vec::new(), flat);
    for extent in extents[1..].iter().rev() {
        numbers.push(b.remainder(rest, *extent));
        rest = b.divide(rest, *extent);
    }
    numbers.push(rest);
    numbers.reverse();
    numbers
}

/// The sizes of a `tile` for a nest of `depth` loops, outermost first. `default` is what `*` means
/// for the innermost loop and for the others.
pub fn tile_sizes(tile: &[Size<'_>], depth: usize, default: [i64; 2]) -> Vec<i64> {
    let size = |(index, size): (usize, &Size)| size.constant().unwrap_or(default[index.min(1)]);
    tile.iter().enumerate().map(size).rev().take(depth).collect()
}

/// The induction variables of `nest` in the iteration with `numbers`. Moves the hints on each to
/// the loop over its numbers.
pub fn induction_values<'c>(
    b: Builder<'c>,
    nest: &Directive<'c>,
    numbers: &[Value<'c>],
) -> Vec<Value<'c>> {
    for (iv, number) in nest.op.body().arguments().into_iter().zip(numbers) {
        let binds = iv.users().filter_map(Op::dyn_cast::<hint::BindOp>);
        binds.for_each(|bind| bind.set_counter(Some(*number)));
    }
    let counters = nest.counters().into_iter().zip(numbers);
    counters.map(|(counter, number)| induction_value(b, counter, *number)).collect()
}

/// Opens loops over a space with `trips` along each axis, and returns the iteration's number
/// along each. The outer `collapsed` axes are shared out together; or else the tiles are.
pub fn open<'c>(
    loops: &mut LoopNestBuilder<'c>,
    trips: &[Value<'c>],
    collapsed: usize,
    tile: &[i64],
    share: Option<Share<'c>>,
) -> Vec<Value<'c>> {
    let b = loops.inside;
    let sizes = Vec::from_iter(tile.iter().map(|size| b.index(*size)));
    let extents = match sizes.len() {
        0 => trips[..collapsed.min(trips.len())].to_vec(),
        _ => trips.iter().zip(&sizes).map(|(trips, size)| b.ceil_div(*trips, *size)).collect(),
    };
    let zero = b.index(0);
    let mut numbers = match share {
        Some(share) => {
            let range = share.open(loops, b.product(&extents));
            open_flat_range(loops, &extents, range).0
        }
        None => extents.iter().map(|extent| loops.open_range(zero, *extent)).collect(),
    };
    let b = loops.inside;
    let edges = Vec::from_iter(sizes.iter().enumerate().map(|(axis, size)| {
        let start = b.multiply(numbers[axis], *size);
        (start, b.add(start, b.umin(*size, b.subtract(trips[axis], start))))
    }));
    for (axis, (start, end)) in edges.into_iter().enumerate() {
        numbers[axis] = loops.open_range(start, end);
    }
    let rest =
        Vec::from_iter(trips[numbers.len()..].iter().map(|trips| loops.open_range(zero, *trips)));
    [numbers, rest].concat()
}

/// Opens loops from `begin` up to `end` of the flattened `extents`. Returns the iteration's number along
/// each axis, and its flat number.
///
/// Only the first and the last row may be partial, and the rows are such a range in turn. So each axis
/// keeps a loop, which may be vectorized, and no loop divides.
fn open_flat_range<'c>(
    loops: &mut LoopNestBuilder<'c>,
    extents: &[Value<'c>],
    (begin, end): (Value<'c>, Value<'c>),
) -> (Vec<Value<'c>>, Value<'c>) {
    let b = loops.inside;
    let Some((&length, outer @ [_, ..])) = extents.split_last() else {
        let number = loops.open_range(begin, end);
        return (vec![number], number);
    };
    let divisor = b.at_least_one(length);
    let rows = (b.divide(begin, divisor), b.ceil_div(end, divisor));
    let (outer, row) = open_flat_range(loops, outer, rows);
    let b = loops.inside;
    let row_start = b.multiply(row, length);
    let first = b.subtract(b.binary(arith::MaxUIOp, begin, row_start), row_start);
    let number = loops.open_range(first, b.umin(b.subtract(end, row_start), length));
    ([outer, vec![number]].concat(), loops.inside.add(row_start, number))
}
