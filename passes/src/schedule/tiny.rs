//! The plain version of a nest, and the test that sends tiny sizes to it.

use pragmata_dialects::prelude::*;

use crate::analysis::access_pattern::{AccessPattern, Stride, depends_on};
use crate::analysis::calls::is_call;
use crate::analysis::dependence::prove_independent;
use crate::analysis::for_loop::For;
use crate::analysis::recurrence::strict_fp_op;
use crate::rewrite::builder::Builder;
use crate::support::loop_attrs::{LoopId, unroll_by};
use crate::transforms::utils::bounds::max_trips;

/// With fewer, a nest is faster as it was written. Were it 16 or less, LLVM would know the plain version
/// for a short loop, and give that slow masked stores.
pub const MIN_TRIPS: i64 = 20;

/// The trips from which a schedule pays for `nest`. One with a loop for each side of a product has more to gain,
/// unless its rows are those of a triangle, and so fill only half of their lanes.
pub fn min_trips(nest: Op<'_>) -> i64 {
    let (loops, patterns) = (subscripted_loops(nest), AccessPattern::all_in(nest));
    let is_deep = |inner: &For| loops.iter().filter(|it| it.contains(inner.op)).count() > 2;
    let is_ragged = |row: &For| {
        patterns.iter().any(|it| it.access.writes && it.stride(row.iv()) == Stride::Unit)
            && loops.iter().any(|outer| row.bounds().iter().any(|it| depends_on(*it, outer.iv())))
    };
    match (loops.iter().any(is_deep), loops.iter().any(is_ragged)) {
        (true, false) => MIN_TRIPS,
        (true, true) => MIN_TRIPS * 8 / 5,
        (false, _) => MIN_TRIPS * 2,
    }
}

/// Tunes the plain `version` of a nest for few trips. LLVM would unroll a scalar loop by as many as 8, and the
/// code around that takes a tenth of a tiny nest's time.
pub fn tune_plain_version<'c>(version: Op<'c>) {
    for the_loop in For::all_in(version) {
        let plain = the_loop.as_loop();
        let scatters = |it: &AccessPattern<'c>| {
            it.access.writes && it.stride(the_loop.iv()) == Stride::Strided
        };
        if plain.is_innermost()
            && LoopId::of(plain.op).is_none()
            && the_loop.constant_trips().is_none()
            && !plain.op.visit().any(is_call)
            && (strict_fp_op(plain).is_some()
                || AccessPattern::all_in(plain.op).iter().any(scatters)
                || prove_independent(plain).is_err())
        {
            unroll_by(plain.op, 2);
        }
    }
}

fn subscripted_loops(region: Op<'_>) -> Vec<For<'_>> {
    let (patterns, mut loops) = (AccessPattern::all_in(region), For::all_in(region));
    loops.retain(|it| patterns.iter().any(|pattern| pattern.stride(it.iv()) != Stride::Invariant));
    loops
}

/// Whether some loop of `region` that subscripts follow has enough trips, computed ahead of `scope`. `None` if
/// that is known, or cannot be told from there.
pub fn emit_size_test<'c>(region: Op<'c>, scope: Op<'c>) -> Option<Value<'c>> {
    let (least, mut loops) = (min_trips(region), subscripted_loops(region));
    loops.retain(|it| it.constant_trips().is_none_or(|trips| trips >= least));
    let extent = |it| max_trips(it, scope).filter(|most| most.constant().is_none());
    let (b, extents) =
        (Builder::before(scope), loops.into_iter().map(extent).collect::<Option<Vec<_>>>()?);
    let longest = extents.into_iter().reduce(|one, other| b.binary(arith::MaxSIOp, one, other))?;
    // LLVM learns no bound from a square, and so compiles the plain version as it would with no directive.
    let capped = b.umin(longest, b.index(i32::MAX.into()));
    Some(b.compare(b.multiply(capped, capped), CmpI::Sge, b.index(least * least)))
}
