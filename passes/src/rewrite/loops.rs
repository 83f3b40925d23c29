//! Trip counts, induction variables, and `scf.parallel` as a nest of `scf.for`.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{ContextExt, LocationExt, Op, TypeExt, UpstreamExt, Value};
use pragmata_dialects::oacc::{Comparison, Counter};

use super::builder::arithmetic::Compare;
use super::builder::insertion::Builder;
use super::builder::loops::LoopNestBuilder;
use crate::analysis::alias::mixed;
use crate::analysis::loops::Loop;
use crate::support::marks::DIMENSION;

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

/// The value of `counter` in the iteration with `number`.
pub fn induction_value<'c>(
    place: Builder<'c>,
    counter: Counter<'c>,
    number: Value<'c>,
) -> Value<'c> {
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

/// `--pragmata-parallel-to-for`. Upstream takes the same step on its way to branches, too late
/// to give each dimension a hint of its own.
pub fn parallel_to_for(root: Op<'_>) -> Result<(), Reported> {
    for op in root.walk().into_iter().rev() {
        serialize(op);
    }
    Ok(())
}

/// Replaces an `scf.parallel`, or an `scf.forall` on buffers, by one `scf.for` for each dimension.
/// Returns the outermost loop, which is `op` if that is of another kind.
pub fn serialize(op: Op<'_>) -> Op<'_> {
    let place = || Builder::before(op);
    let [from, to, step] = match op.name() {
        "scf.parallel" => [0, 1, 2].map(|group| op.segment(group)),
        "scf.forall" if op.results().is_empty() => {
            [(0, "staticLowerBound"), (1, "staticUpperBound"), (2, "staticStep")].map(
                |(group, name)| {
                    let bound = |bound: Result<i64, _>| {
                        bound.map_or_else(|value| value, |n| place().index(n))
                    };
                    mixed(op, name, group).into_iter().map(bound).collect()
                },
            )
        }
        _ => return op,
    };
    if from.is_empty() {
        return op;
    }
    let first_values = Loop::of(op).map(Loop::init_args).unwrap_or_default();
    let mut stack = LoopNestBuilder::new(place(), &first_values);
    let counters = Vec::from_iter((0..from.len()).map(|d| stack.open(from[d], to[d], step[d])));
    let end = op.body().terminator();
    let parts = stack.inside.splice(op.region(0), &counters, end.name());
    let combine = |(index, part)| {
        let pair = [stack.carried[index], part];
        stack.inside.splice(end.region(index), &pair, "scf.reduce.return")[0]
    };
    let combined = Vec::from_iter(parts.into_iter().enumerate().map(combine));
    op.replace_with(&stack.close(&combined));
    number_dimensions(&counters);
    counters[0].block().owner()
}

/// Lets a report tell apart the loops that one operation has become, given their `counters`.
pub fn number_dimensions(counters: &[Value<'_>]) {
    for (counter, dimension) in counters.iter().zip(0..).skip(1) {
        let Some(Loop { op }) = Loop::of_induction_var(*counter) else { continue };
        let context = op.context();
        op.set_location(op.location().with_mark(context, DIMENSION, context.integer(dimension)));
    }
}
