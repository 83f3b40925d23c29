//! Trip counts, induction variables, and `scf.parallel` as a nest of `scf.for`.

use pragmata_dialects::oacc::{Comparison, Counter};
use pragmata_dialects::prelude::*;

use super::builder::{Builder, LoopNestBuilder};
use crate::analysis::alias::mixed;
use crate::analysis::loops::Loop;
use crate::support::marks::DIMENSION;

/// How many values `counter` takes, as an index.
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
        _ if stride.constant().is_some() => b.divide_up(distance, stride),
        // It may come to be computed where the loop would not have run, with a step of 0.
        _ => b.divide_up(distance, b.binary(arith::MaxUIOp, stride, b.integer(wide, 1))),
    };
    b.select(b.compare(low, runs, high), b.resize(trips, index, false), b.index(0))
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
    let b = || Builder::before(op);
    let [from, to, step] = match op.opcode() {
        _ if let Some(op) = op.dyn_cast::<scf::ParallelOp>() => {
            [op.lower_bound(), op.upper_bound(), op.step()]
        }
        _ if let Some(op) = op.dyn_cast::<scf::ForallOp>().filter(|op| op.results().is_empty()) => {
            [
                ("staticLowerBound", op.dynamic_lower_bound()),
                ("staticUpperBound", op.dynamic_upper_bound()),
                ("staticStep", op.dynamic_step()),
            ]
            .map(|(name, dynamic)| {
                let bound =
                    |bound: Result<i64, _>| bound.map_or_else(|value| value, |n| b().index(n));
                mixed(*op, name, dynamic).into_iter().map(bound).collect()
            })
        }
        _ => return op,
    };
    if from.is_empty() {
        return op;
    }
    let first_values = Loop::of(op).map(Loop::init_args).unwrap_or_default();
    let mut stack = LoopNestBuilder::new(b(), &first_values);
    let counters = Vec::from_iter((0..from.len()).map(|d| stack.open(from[d], to[d], step[d])));
    let end = op.body().terminator();
    let parts = stack.inside.splice(op.region(0), &counters, end.opcode());
    let combine = |(index, part)| {
        let pair = [stack.carried[index], part];
        stack.inside.splice(end.region(index), &pair, scf::ReduceReturnOp)[0]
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
