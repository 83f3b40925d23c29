//! The iterations of a sealed loop, and the `scf.for` loops that visit a gang's share of them.
//!
//! Iterations are numbered from 0 along each axis, and a counter is computed from its number.
//! So no counter is ever stepped past its bound, however near that is to the end of its type.

use pragmata_dialects::ir::{ContextExt, Value};
use pragmata_dialects::oacc::{Directive, Settings, Size};

use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::loops::induction_value;
use crate::rewrite::share::Share;

/// A gang's position, and the number of gangs, along each dimension.
#[derive(Clone, Copy)]
pub struct Gangs<'c> {
    position: [Value<'c>; 3],
    counts: [Value<'c>; 3],
}

impl<'c> Gangs<'c> {
    /// Where gang number `gang` stands.
    pub fn locate(place: Builder<'c>, gang: Value<'c>, counts: [Value<'c>; 3]) -> Self {
        let ([across, down, deep], zero) = (counts, place.index(0));
        if [down, deep].map(Value::constant) == [Some(1); 2] {
            return Self { position: [gang, zero, zero], counts };
        }
        let position = unflatten(place, gang, &[deep, down, across]);
        Self { position: [position[2], position[1], position[0]], counts }
    }

    /// Its share of a loop with `settings` that is dealt out along `dimension`.
    pub fn share(self, place: Builder<'c>, dimension: u8, settings: &Settings<'c>) -> Share<'c> {
        Share {
            position: self.position[usize::from(dimension) - 1],
            count: self.counts[usize::from(dimension) - 1],
            chunk: settings.gang.and_then(|gang| size_value(place, gang.chunk?)),
        }
    }
}

/// A size as an index of at least 1, unless it is `*`.
pub fn size_value<'c>(place: Builder<'c>, size: Size<'c>) -> Option<Value<'c>> {
    Some(place.at_least_one(match (size.constant(), size) {
        (Some(constant), _) => place.index(constant.max(1)),
        (_, Size::Value(value)) => place.resize(value, place.context().index_type(), true),
        _ => return None,
    }))
}

/// The coordinates of number `flat` in a space of `extents`, the last of which runs fastest.
pub fn unflatten<'c>(place: Builder<'c>, flat: Value<'c>, extents: &[Value<'c>]) -> Vec<Value<'c>> {
    let (mut numbers, mut rest) = (Vec::new(), flat);
    for extent in extents[1..].iter().rev() {
        numbers.push(place.remainder(rest, *extent));
        rest = place.divide(rest, *extent);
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

/// The counters of `nest` in the iteration with `numbers`. A hint on a counter now belongs to the
/// loop over its numbers.
pub fn induction_values<'c>(
    place: Builder<'c>,
    nest: &Directive<'c>,
    numbers: &[Value<'c>],
) -> Vec<Value<'c>> {
    for (counter, number) in nest.op.body().arguments().into_iter().zip(numbers) {
        counter
            .users()
            .filter(|user| user.is("hint.bind"))
            .for_each(|bind| bind.set_operand(1, *number));
    }
    nest.counters()
        .into_iter()
        .zip(numbers)
        .map(|(counter, number)| induction_value(place, counter, *number))
        .collect()
}

/// Opens loops over a space with `trips` along each axis, and returns the iteration's number
/// along each. The outer `joined` axes are shared out together; or else the tiles are.
pub fn open<'c>(
    stack: &mut LoopNestBuilder<'c>,
    trips: &[Value<'c>],
    joined: usize,
    tile: &[i64],
    share: Option<Share<'c>>,
) -> Vec<Value<'c>> {
    let place = stack.inside;
    let sizes = Vec::from_iter(tile.iter().map(|size| place.index(*size)));
    let extents = match sizes.len() {
        0 => trips[..joined.min(trips.len())].to_vec(),
        _ => trips.iter().zip(&sizes).map(|(trips, size)| place.divide_up(*trips, *size)).collect(),
    };
    let zero = place.index(0);
    let mut numbers = match share {
        Some(share) => open_share(stack, &extents, share),
        None => extents.iter().map(|extent| stack.open_range(zero, *extent)).collect(),
    };
    let place = stack.inside;
    let edges = Vec::from_iter(sizes.iter().enumerate().map(|(axis, size)| {
        let start = place.multiply(numbers[axis], *size);
        (start, place.add(start, place.least(*size, place.subtract(trips[axis], start))))
    }));
    for (axis, (start, end)) in edges.into_iter().enumerate() {
        numbers[axis] = stack.open_range(start, end);
    }
    let rest =
        Vec::from_iter(trips[numbers.len()..].iter().map(|trips| stack.open_range(zero, *trips)));
    [numbers, rest].concat()
}

/// Opens loops over one gang's share of the flattened `extents`.
fn open_share<'c>(
    stack: &mut LoopNestBuilder<'c>,
    extents: &[Value<'c>],
    share: Share<'c>,
) -> Vec<Value<'c>> {
    let total = stack.inside.product(extents);
    let (begin, end) = share.open(stack, total);
    let place = stack.inside;
    let Some((&length, outer @ [_, ..])) = extents.split_last() else {
        return vec![stack.open_range(begin, end)];
    };

    // Walking the share row by row keeps an inner loop that can be vectorized, and divides once
    // per row. Only the first and the last row may be partial.
    let divisor = place.at_least_one(length);
    let row = stack.open_range(place.divide(begin, divisor), place.divide_up(end, divisor));
    let place = stack.inside;
    let mut numbers = unflatten(place, row, outer);
    let row_start = place.multiply(row, length);
    let first = place.subtract(place.binary("arith.maxui", begin, row_start), row_start);
    numbers.push(stack.open_range(first, place.least(place.subtract(end, row_start), length)));
    numbers
}
