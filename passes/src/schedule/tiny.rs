//! The test that sends a tiny nest to its plain version.

use pragmata_dialects::prelude::*;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::transforms::utils::bounds::max_trips;

/// With fewer, a nest is faster as it was written. Were it 16 or less, LLVM would know the plain version
/// for a short loop, and give that slow masked stores.
pub const MIN_TRIPS: i64 = 20;

/// Whether some loop of `region` that subscripts follow has `least` trips, computed ahead of `scope`. `None`
/// if that is known, or cannot be told from there.
pub fn emit_size_test<'c>(region: Op<'c>, scope: Op<'c>, least: i64) -> Option<Value<'c>> {
    let (patterns, mut loops) = (AccessPattern::all_in(region), For::all_in(region));
    loops.retain(|it| patterns.iter().any(|pattern| pattern.stride(it.iv()) != Stride::Invariant));
    loops.retain(|it| it.constant_trips().is_none_or(|trips| trips >= least));
    let extent = |it| max_trips(it, scope).filter(|most| most.constant().is_none());
    let (b, extents) =
        (Builder::before(scope), loops.into_iter().map(extent).collect::<Option<Vec<_>>>()?);
    let longest = extents.into_iter().reduce(|one, other| b.binary(arith::MaxSIOp, one, other))?;
    // LLVM learns no bound from a square, and so compiles the plain version as it would with no directive.
    let capped = b.umin(longest, b.index(i32::MAX.into()));
    Some(b.compare(b.multiply(capped, capped), CmpI::Sge, b.index(least * least)))
}
