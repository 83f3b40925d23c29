//! The iterations of a sealed loop, and the `scf.for` loops that visit a gang's share of them.
//!
//! Iterations are numbered from 0 along each axis, and a counter is computed from its number.
//! So no counter is ever stepped past its bound, however near that is to the end of its type.

use pragmata_dialects::ir::{ContextExt, TypeExt, UpstreamExt, Value};
use pragmata_dialects::oacc::{Comparison, Counter, Directive, Settings, Size};

use crate::builder::{Builder, Compare, LoopStack};

/// A gang's position, and the number of gangs, along each dimension.
#[derive(Clone, Copy)]
pub struct Gangs<'c> {
    position: [Value<'c>; 3],
    counts: [Value<'c>; 3],
}

/// The place of one gang, worker or lane among those that share a loop.
#[derive(Clone, Copy, Debug)]
pub struct Share<'c> {
    pub position: Value<'c>,
    pub count: Value<'c>,
    /// Deal out chunks of this size in turn. Without it, each gang gets one block.
    pub chunk: Option<Value<'c>>,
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

impl<'c> Share<'c> {
    pub fn is_first(self, place: Builder<'c>) -> Value<'c> {
        place.compare(self.position, Compare::Equal, place.index(0))
    }

    /// Where `may_share` is false, the first sharer has all the `trips` and the others none.
    pub fn provided(
        self,
        place: Builder<'c>,
        may_share: Option<Value<'c>>,
        trips: &mut Value<'c>,
    ) -> Self {
        let Some(may_share) = may_share else { return self };
        let takes_part = place.binary("arith.ori", may_share, self.is_first(place));
        *trips = place.select(takes_part, *trips, place.index(0));
        Self { count: place.select(may_share, self.count, place.index(1)), ..self }
    }

    /// The start and the end of its part of `total` things. For chunks, this opens a loop.
    pub fn open(self, stack: &mut LoopStack<'c>, total: Value<'c>) -> (Value<'c>, Value<'c>) {
        let (Self { position, count, chunk }, place) = (self, stack.inside);
        let Some(chunk) = chunk else {
            let (each, spare) = (place.divide(total, count), place.remainder(total, count));
            let start = |gang| place.add(place.multiply(gang, each), place.least(gang, spare));
            return (start(position), start(place.add(position, place.index(1))));
        };
        let turn = stack.open(position, place.divide_up(total, chunk), count);
        let place = stack.inside;
        let begin = place.multiply(turn, chunk);
        (begin, place.add(begin, place.least(chunk, place.subtract(total, begin))))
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

/// How many values `counter` takes, as an index.
pub fn trip_count<'c>(place: Builder<'c>, counter: Counter<'c>) -> Value<'c> {
    if let Some(trips) = constant_trips(counter) {
        return place.index(trips);
    }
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
        _ if stride.constant().is_some() => place.divide_up(distance, stride),
        // It may come to be computed where the loop would not have run, with a step of 0.
        _ => place.divide_up(distance, place.binary("arith.maxui", stride, place.integer(wide, 1))),
    };
    place.select(place.compare(low, runs, high), place.resize(trips, index, false), place.index(0))
}

/// Those of a loop that counts up between constants. Later passes go by the number.
fn constant_trips(Counter { from, comparison, bound, step }: Counter<'_>) -> Option<i64> {
    let last = match comparison {
        Comparison::To => bound.constant()?.checked_sub(1)?,
        Comparison::Through => bound.constant()?,
        Comparison::Below => return None,
    };
    let distance = last.checked_sub(from.constant()?).filter(|distance| *distance >= 0)?;
    (distance / step.constant().filter(|step| *step > 0)?).checked_add(1)
}

/// The counters of `nest` in the iteration with `numbers`. A hint on a counter now belongs to the
/// loop over its numbers.
pub fn counter_values<'c>(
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
        .map(|(counter, number)| counter_value(place, counter, *number))
        .collect()
}

/// The value of `counter` in the iteration with `number`.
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
    stack: &mut LoopStack<'c>,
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
