//! The test that sends a tiny nest to its plain version.

use pragmata_dialects::prelude::*;
use pragmata_targets::Registers;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::transforms::utils::bounds::max_trips;

/// With fewer, a nest is faster as it was written. Were it 16 or less, LLVM would know the plain version
/// for a short loop, and give that slow masked stores.
pub const MIN_TRIPS: i64 = 20;

/// The same for a nest that gets only a jam or lanes. Wider vectors leave longer remainders.
pub fn min_planned_trips(vectors: Option<Registers>) -> i64 {
    MIN_TRIPS * vectors.map_or(1, |it| i64::from(it.bits / 256).max(1))
}

/// The same for a nest under `kernels`. Only one that has a loop for each side of a product repays its launch
/// sooner.
pub fn min_launched_trips(nest: Op<'_>) -> i64 {
    let loops = subscripted_loops(nest);
    let around = |inner: &For| loops.iter().filter(|it| it.contains(inner.op)).count();
    if loops.iter().any(|it| around(it) > 2) { MIN_TRIPS } else { 2 * MIN_TRIPS }
}

fn subscripted_loops(region: Op<'_>) -> Vec<For<'_>> {
    let (patterns, mut loops) = (AccessPattern::all_in(region), For::all_in(region));
    loops.retain(|it| patterns.iter().any(|pattern| pattern.stride(it.iv()) != Stride::Invariant));
    loops
}

/// The most trips of a loop of `region` that subscripts follow, computed ahead of `scope`. `None` if they are
/// known, or cannot be told from there.
pub fn emit_longest_extent<'c>(region: Op<'c>, scope: Op<'c>) -> Option<Value<'c>> {
    let mut loops = subscripted_loops(region);
    loops.retain(|it| it.constant_trips().is_none_or(|trips| trips >= MIN_TRIPS));
    let extent = |it| max_trips(it, scope).filter(|most| most.constant().is_none());
    let (b, extents) =
        (Builder::before(scope), loops.into_iter().map(extent).collect::<Option<Vec<_>>>()?);
    extents.into_iter().reduce(|one, other| b.binary(arith::MaxSIOp, one, other))
}

/// LLVM learns no bound from a square, and so compiles the plain version as it would with no directive.
pub fn emit_size_test<'c>(b: Builder<'c>, extent: Value<'c>, least: i64) -> Value<'c> {
    let capped = b.umin(extent, b.index(i32::MAX.into()));
    b.compare(b.multiply(capped, capped), CmpI::Sge, b.index(least * least))
}
