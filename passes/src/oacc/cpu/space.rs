//! The iterations of a sealed loop, and the `scf.for` loops that visit a gang's share of them.
//!
//! Iterations are numbered from 0 along each axis, and a counter is computed from its number.
//! So no counter is ever stepped past its bound, however near that is to the end of its type.

use pragmata_dialects::ir::{ContextExt, TypeExt, UpstreamExt, Value};
use pragmata_dialects::oacc::{Comparison, Counter, Size};

use crate::builder::{Builder, Compare, LoopStack};

/// What `*` means in `tile`, for the innermost loop and for the others.
const DEFAULT_TILE: [i64; 2] = [256, 32];

/// One gang's place among those that share a loop.
#[derive(Clone, Copy)]
pub struct Share<'c> {
    pub gang: Value<'c>,
    pub gangs: Value<'c>,
    /// Deal out chunks of this size in turn. Without it, each gang gets one block.
    pub chunk: Option<Value<'c>>,
}

/// How many values `counter` takes, as an index.
pub fn trip_count<'c>(place: Builder<'c>, counter: Counter<'c>) -> Value<'c> {
    let Counter { from, comparison, bound, step } = counter;
    let (zero, index) = (place.integer(from.ty(), 0), place.context().index_type());
    let (low, high, stride) = match step.constant() {
        _ if comparison == Comparison::Below => (from, bound, step),
        Some(1..) => (from, bound, step),
        _ => {
            let down = place.compare(step, Compare::Less, zero);
            let stride = place.select(down, place.binary("arith.subi", zero, step), step);
            (place.select(down, bound, from), place.select(down, from, bound), stride)
        }
    };
    let runs = match comparison {
        Comparison::To => Compare::Less,
        Comparison::Through => Compare::LessOrEqual,
        Comparison::Below => Compare::UnsignedLess,
    };
    // The distance may overflow as a signed number, but never as an unsigned one.
    let wide = if from.ty().integer_width() > Some(64) { from.ty() } else { index };
    let [distance, stride] =
        [place.subtract(high, low), stride].map(|n| place.resize(n, wide, false));
    let trips = match comparison {
        Comparison::Through => place.add(place.divide(distance, stride), place.integer(wide, 1)),
        _ => place.divide_up(distance, stride),
    };
    place.select(place.compare(low, runs, high), place.resize(trips, index, false), place.index(0))
}

/// The value of `counter` in iteration `number`.
pub fn counter_value<'c>(place: Builder<'c>, counter: Counter<'c>, number: Value<'c>) -> Value<'c> {
    let (ty, context) = (counter.from.ty(), place.context());
    if ty.integer_width() >= Some(64) || counter.comparison == Comparison::Below {
        return place
            .add(counter.from, place.multiply(place.resize(number, ty, false), counter.step));
    }
    // Counting in 64 bits, and promising that the result fits, lets LLVM index without checks.
    let wide = context.int_type(64);
    let [from, step, number] =
        [counter.from, counter.step, number].map(|n| place.resize(n, wide, true));
    let value = place.add(from, place.multiply(number, step));
    place
        .op("arith.trunci")
        .operands(&[value])
        .attribute("overflowFlags", context.no_signed_wrap())
        .value(ty)
}

/// Opens loops over a space with `trips` along each axis, and returns the iteration's number
/// along each. The outer `joined` axes are shared out together; or else the tiles are.
pub fn open<'c>(
    stack: &mut LoopStack<'c>,
    trips: &[Value<'c>],
    joined: usize,
    tile: &[Size<'c>],
    share: Option<Share<'c>>,
) -> Vec<Value<'c>> {
    let place = stack.inside;
    // The first size is the innermost loop's.
    let size = |(index, size): (usize, &Size)| {
        place.index(size.constant().unwrap_or(DEFAULT_TILE[index.min(1)]))
    };
    let sizes = Vec::from_iter(tile.iter().enumerate().map(size).rev().take(trips.len()));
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
    stack: &mut LoopStack<'c>,
    extents: &[Value<'c>],
    share: Share<'c>,
) -> Vec<Value<'c>> {
    let Share { gang, gangs, chunk } = share;
    let mut place = stack.inside;
    let total =
        extents.iter().fold(place.index(1), |product, extent| place.multiply(product, *extent));
    let (begin, end) = match chunk {
        Some(chunk) => {
            let turn = stack.open(gang, place.divide_up(total, chunk), gangs);
            place = stack.inside;
            let begin = place.multiply(turn, chunk);
            (begin, place.add(begin, place.least(chunk, place.subtract(total, begin))))
        }
        None => {
            let (each, spare) = (place.divide(total, gangs), place.remainder(total, gangs));
            let start = |gang| place.add(place.multiply(gang, each), place.least(gang, spare));
            (start(gang), start(place.add(gang, place.index(1))))
        }
    };
    let Some((&length, outer @ [_, ..])) = extents.split_last() else {
        return vec![stack.open_range(begin, end)];
    };

    // Walking the share row by row keeps an inner loop that can be vectorized, and divides once
    // per row. Only the first and the last row may be partial.
    let divisor = place.at_least_one(length);
    let row = stack.open_range(place.divide(begin, divisor), place.divide_up(end, divisor));
    let place = stack.inside;
    let (mut numbers, mut rest) = (Vec::new(), row);
    for extent in outer[1..].iter().rev() {
        numbers.push(place.remainder(rest, *extent));
        rest = place.divide(rest, *extent);
    }
    numbers.push(rest);
    numbers.reverse();
    let row_start = place.multiply(row, length);
    let first = place.subtract(place.binary("arith.maxui", begin, row_start), row_start);
    numbers.push(stack.open_range(first, place.least(place.subtract(end, row_start), length)));
    numbers
}
