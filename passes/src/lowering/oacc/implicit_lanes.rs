//! The loops that get a CPU's lanes with no `vector` clause, as OpenACC lets the compiler choose.

use pragmata_dialects::oacc::{Directive, Mode};
use pragmata_dialects::prelude::*;

use super::device_types::CPU;
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::accesses::{accesses_in, is_local};
use crate::analysis::calls::is_call;
use crate::analysis::loops::Loop;
use crate::directives::oacc::structure::nests;
use crate::rewrite::trip_count::constant_trips;

/// A loop with fewer trips, if they are known, cannot fill its lanes.
const MIN_TRIPS: i64 = 8;

/// Whether lanes are sure to pay in the innermost dimension of `nest`, whose iterations are independent.
/// They must step through memory side by side, and nothing within may have asked for a schedule.
pub fn pay(nest: Op<'_>) -> bool {
    let Some(iv) = (Loop { op: nest }).induction_vars().pop() else { return false };
    let counter = Directive::of(nest)
        .map_or_else(|| Loop { op: nest }.range(), |it| *it.counters().last().expect("a loop"));
    let is_seq = |inner: Op<'_>| {
        inner == nest
            || Directive::of(inner).is_some_and(|it| it.settings(CPU).mode == Some(Mode::Seq))
    };
    let has_own_plan = |op: Op| op.is(hint::BindOp) || op.is(hint::LoopOp) || is_call(op);
    let Ok(all) = accesses_in(nest) else { return false };
    let patterns = AccessPattern::all_in(nest);
    let mut moving = patterns.iter().filter(|it| it.stride(iv) != Stride::Invariant).peekable();
    counter.step.constant() == Some(1)
        && constant_trips(counter).is_none_or(|trips| trips >= MIN_TRIPS)
        && nests(nest).into_iter().all(is_seq)
        && !nest.visit().any(has_own_plan)
        && all.iter().filter(|it| !is_local(it.root(), nest)).count() == patterns.len()
        && patterns.iter().all(|it| !it.access.writes || it.stride(iv) != Stride::Invariant)
        && moving.peek().is_some()
        && moving.all(|it| it.stride(iv) == Stride::Unit && it.is_contiguous(iv))
}
