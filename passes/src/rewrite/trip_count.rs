//! Builds trip counts, and the values of induction variables from iteration numbers.

use pragmata_dialects::oacc::{Comparison, Counter};
use pragmata_dialects::prelude::*;

use super::builder::Builder;

/// The trip count of `counter`, as an index.
pub fn trip_count<'c>(b: Builder<'c>, counter: Counter<'c>) -> Value<'c> {
    if let Some(trips) = constant_trips(counter) {
        return b.index(trips);
    }
    let Counter { from, comparison, bound, step } = counter;
    let (zero, index) = (b.integer(from.ty(), 0), b.context().index_type());
    let (low, high, stride) = match step.constant() {
        _ if comparison == Comparison::Below => (from, bound, step),
        Some(1..) => (from, bound, step),
        _ => {
            let down = b.compare(step, CmpI::Slt, zero);
            let stride = b.select(down, b.binary(arith::SubIOp, zero, step), step);
            (b.select(down, bound, from), b.select(down, from, bound), stride)
        }
    };
    let runs = match comparison {
        Comparison::To => CmpI::Slt,
        Comparison::Through => CmpI::Sle,
        Comparison::Below => CmpI::Ult,
    };
    // The distance may overflow as a signed number, but never as an unsigned one.
    let wide = if from.ty().integer_width() > Some(64) { from.ty() } else { index };
    let [distance, stride] = [b.subtract(high, low), stride].map(|n| b.resize(n, wide, false));
    let trips = match comparison {
        Comparison::Through => b.add(b.divide(distance, stride), b.integer(wide, 1)),
        _ if stride.constant().is_some() => b.ceil_div(distance, stride),
        // It may come to be computed where the loop would not have run, with a step of 0.
        _ => b.ceil_div(distance, b.binary(arith::MaxUIOp, stride, b.integer(wide, 1))),
    };
    b.select(b.compare(low, runs, high), b.resize(trips, index, false), b.index(0))
}

/// The trips of a loop that counts up between constants, so that later passes see a constant.
pub fn constant_trips(Counter { from, comparison, bound, step }: Counter<'_>) -> Option<i64> {
    let last = match comparison {
        Comparison::To => bound.constant()?.checked_sub(1)?,
        Comparison::Through => bound.constant()?,
        Comparison::Below => return None,
    };
    let distance = last.checked_sub(from.constant()?).filter(|distance| *distance >= 0)?;
    (distance / step.constant().filter(|step| *step > 0)?).checked_add(1)
}

/// The value of the induction variable in iteration `number`.
pub fn induction_value<'c>(b: Builder<'c>, counter: Counter<'c>, number: Value<'c>) -> Value<'c> {
    let (ty, context) = (counter.from.ty(), b.context());
    if ty.integer_width() >= Some(64) || counter.comparison == Comparison::Below {
        return b.add(counter.from, b.multiply(b.resize(number, ty, false), counter.step));
    }
    // Counting in 64 bits, and promising that the result fits, lets LLVM index without checks.
    let wide = context.int_type(64);
    let [from, step, number] =
        [counter.from, counter.step, number].map(|n| b.resize(n, wide, true));
    let value = b.add(from, b.multiply(number, step));
    b.op(arith::TruncIOp::with(value))
        .attribute("overflowFlags", context.no_signed_wrap())
        .value(ty)
}
