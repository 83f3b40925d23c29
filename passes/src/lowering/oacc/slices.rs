//! Gangs that each run a whole nest, on their own slice of an inner loop.
//!
//! ```text
//! for i in 1..m                              in each gang:
//!   for j in 0..n                    =>        for i in 1..m
//!     a[i, j] += a[i - 1, j]                     for j in first..end
//! ```
//!
//! No dependence crosses from one slice to another, so the gangs never wait for each other, and the loops
//! of each can still be reordered.

use pragmata_dialects::prelude::*;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::accesses::accesses_in;
use crate::analysis::affine::AffineExpr;
use crate::analysis::columns::prove_separate;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::AliasCheck;
use crate::analysis::for_loop::For;
use crate::analysis::loops::depth;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::trip_count::trip_count;

/// Marks a loop of which each gang runs a slice.
const SLICED: &str = "oacc.sliced";

/// A narrower slice shares too many of its cache lines with its neighbours.
const MIN_WIDTH: i64 = 32;

/// The operations in a row of a slice that outweigh the loss of the lines at its edges.
const WORK_PER_EDGE: i64 = 4096;

/// Slices start at multiples of this, so that they fill their vectors.
const GRANULE: i64 = 8;

pub struct Slices<'c> {
    /// They have the same bounds, and hold every store of the nest.
    pub loops: Vec<For<'c>>,
    pub checks: Vec<AliasCheck<'c>>,
}

impl<'c> Slices<'c> {
    /// The outermost loops within `nest` that can be sliced.
    pub fn find(nest: For<'c>) -> Option<Self> {
        let accesses = accesses_in(nest.op).ok()?;
        let below = |loops: &Vec<For<'c>>| {
            let is_child = |it: &For<'c>| {
                it.ancestors().find_map(For::of).is_some_and(|outer| loops.contains(&outer))
            };
            Some(Vec::from_iter(For::all_in(nest.op).into_iter().filter(is_child)))
                .filter(|it| !it.is_empty())
        };
        let levels = std::iter::successors(Some(vec![nest]), below).skip(1);
        let prove = |loops: Vec<_>| {
            prove_separate(nest, &loops, &accesses).map(|checks| Self { loops, checks })
        };
        levels.filter(|it| are_alike(it, nest)).find_map(prove)
    }

    pub fn mark(&self) {
        self.loops.iter().for_each(|it| it.set_attribute(SLICED, Attribute::unit(it.context())));
    }
}

/// Whether the loops run through the same iterations wherever they stand in `nest`, and are worth slicing.
fn are_alike<'c>(loops: &[For<'c>], nest: For<'c>) -> bool {
    let range = |it: &For<'c>| (it.iv().ty(), it.bounds().map(AffineExpr::of));
    loops.iter().all(|it| {
        range(it) == range(&loops[0])
            && it.step().constant() == Some(1)
            && !it.is_unsigned()
            && it.constant_trips().is_none_or(|trips| trips >= 2 * MIN_WIDTH)
            && it.bounds().into_iter().all(|bound| is_invariant(bound, nest.op))
    })
}

/// The fewest iterations of `ivs` that a gang should get, if those are the columns of a nest of two loops.
/// Its neighbours then take the lines at its edges from it again in each row.
pub fn min_width<'c>(nest: Op<'c>, ivs: &[Value<'c>]) -> Option<i64> {
    let is_column = |it: &AccessPattern<'c>| ivs.iter().any(|iv| it.stride(*iv) == Stride::Unit);
    let stores_columns =
        AccessPattern::all_in(nest).iter().any(|it| it.access.writes && is_column(it));
    let work = nest
        .visit()
        .filter(|op| op.results().iter().any(|it| !it.ty().is_index()) && !op.is_constant())
        .count() as i64;
    (stores_columns && depth(nest) == 2).then(|| (WORK_PER_EDGE / work.max(1)).max(MIN_WIDTH))
}

/// How many gangs get at least `width` of the `trips`.
pub fn gangs_for<'c>(b: Builder<'c>, trips: Value<'c>, width: i64) -> Value<'c> {
    b.at_least_one(b.divide(trips, b.index(width)))
}

/// The marked loops of a launch.
pub struct Sliced<'c> {
    launch: Op<'c>,
    loops: Vec<For<'c>>,
    trips: Value<'c>,
}

impl<'c> Sliced<'c> {
    /// Computes their range ahead of `launch`.
    pub fn take(launch: Op<'c>) -> Self {
        let mut loops = For::all_in(launch);
        loops.retain(|it| it.has_attribute(SLICED));
        loops.iter().for_each(|it| it.remove_attribute(SLICED));
        let range = loops[0].as_loop().range();
        [range.from, range.bound, range.step].into_iter().for_each(|it| hoist(it, launch));
        Self { launch, trips: trip_count(Builder::before(launch), range), loops }
    }

    /// How many gangs can have a slice.
    pub fn max_gangs(&self, b: Builder<'c>) -> Value<'c> {
        let width = min_width(self.launch, &Vec::from_iter(self.loops.iter().map(|it| it.iv())));
        gangs_for(b, self.trips, width.unwrap_or(MIN_WIDTH))
    }

    /// Narrows the loops to the slice of one of so many `gangs`.
    pub fn restrict(&self, b: Builder<'c>, gang: Value<'c>, gangs: Value<'c>) {
        let [from, to] = self.loops[0].bounds();
        let width = b.multiply(
            b.ceil_div(self.trips, b.multiply(gangs, b.index(GRANULE))),
            b.index(GRANULE),
        );
        let start = |gang| {
            let number = b.umin(b.multiply(gang, width), self.trips);
            b.add(from, b.resize(number, from.ty(), false))
        };
        // These change nothing, but tell dependence analysis that the slice lies within the range.
        let first = b.binary(arith::MaxSIOp, start(gang), from);
        let end = b.binary(arith::MinSIOp, start(b.add(gang, b.index(1))), to);
        for the_loop in &self.loops {
            the_loop.set_lower_bound(first);
            the_loop.set_upper_bound(end);
        }
    }
}
