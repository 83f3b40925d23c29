//! Distributes the iterations of a loop among gangs, and among their workers or lanes.

use pragmata_dialects::oacc::Size;
use pragmata_dialects::prelude::*;
use pragmata_targets::gpu::DEFAULT_TILE;

use super::offload::Offload;
use crate::lowering::oacc::space::{tile_sizes, unflatten};
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::share::Share;

/// How the iterations of one loop nest are distributed.
pub struct Distribution<'a, 'c> {
    /// The trip count along each axis that is distributed.
    pub trips: &'a [Value<'c>],
    pub tile: &'a [Size<'c>],
    pub gang: Option<Share<'c>>,
    /// The position of this worker or lane.
    pub member: Share<'c>,
    /// Where this is false, the first member runs all iterations in order.
    pub may_share: Option<Value<'c>>,
    /// Whether all members must have the same trip count, as barriers in the body require.
    pub in_lockstep: bool,
    pub offload: &'a Offload,
}

/// An iteration's number along each axis, and whether there is such an iteration.
pub type Iteration<'c> = (Vec<Value<'c>>, Option<Value<'c>>);

/// Splits the axes into those that number the rows and those that are flattened into one row. A CPU
/// vectorizes a gang only if its lanes stay in one row, while a GPU prefers full workgroups.
fn split_rows<'a, T>(trips: &'a [T], offload: &Offload) -> (&'a [T], &'a [T]) {
    trips.split_at(if offload.limits().is_emulated { trips.len() - 1 } else { 0 })
}

fn tiles<'c>(
    b: Builder<'c>,
    trips: &[Value<'c>],
    tile: &[Size<'c>],
) -> (Vec<Value<'c>>, Vec<Value<'c>>) {
    let sizes = tile_sizes(tile, trips.len(), DEFAULT_TILE).into_iter().map(|size| b.index(size));
    sizes.zip(trips).map(|(size, trips)| (size, b.ceil_div(*trips, size))).unzip()
}

/// How many gangs it takes for each to have one tile, or one iteration for each of `width` members.
pub fn gangs_needed<'c>(
    b: Builder<'c>,
    trips: &[Value<'c>],
    tile: &[Size<'c>],
    width: i64,
    offload: &Offload,
) -> Value<'c> {
    if !tile.is_empty() {
        return b.product(&tiles(b, trips, tile).1);
    }
    let (rows, row) = split_rows(trips, offload);
    b.multiply(b.product(rows), b.ceil_div(b.product(row), b.index(width)))
}

impl<'c> Distribution<'_, 'c> {
    /// The one iteration of this member, where there are as many gangs as [`gangs_needed`] counts.
    pub fn map_directly(&self, b: Builder<'c>) -> Iteration<'c> {
        let (rows, row) = split_rows(self.trips, self.offload);
        let (length, mut step) =
            (b.product(row), self.gang.map_or_else(|| b.index(0), |gang| gang.position));
        let positive =
            |trips: &[Value<'c>]| Vec::from_iter(trips.iter().map(|each| b.at_least_one(*each)));
        let (mut numbers, mut tests) = (Vec::new(), Vec::new());
        if !rows.is_empty() {
            let steps_in_row = b.at_least_one(b.ceil_div(length, self.member.count));
            let which = b.divide(step, steps_in_row);
            tests.push(b.compare(which, CmpI::Slt, b.product(rows)));
            numbers = unflatten(b, which, &positive(rows));
            step = b.remainder(step, steps_in_row);
        }
        let flat = b.add(b.multiply(step, self.member.count), self.member.position);
        tests.push(b.compare(flat, CmpI::Slt, length));
        numbers.extend(unflatten(b, flat, &positive(row)));
        (numbers, b.all(tests))
    }

    /// Opens loops over the iterations of this member.
    pub fn open(&self, loops: &mut LoopNestBuilder<'c>) -> Iteration<'c> {
        let of_gang = |loops: &mut LoopNestBuilder<'c>, extents: &[Value<'c>]| {
            let (zero, total) = (loops.inside.index(0), loops.inside.product(extents));
            self.gang.map_or((zero, total), |gang| gang.open(loops, total))
        };
        if self.tile.is_empty() {
            let (begin, end) = of_gang(loops, self.trips);
            let (flat, exists) = self.open_range(loops, begin, end);
            return (unflatten(loops.inside, flat, self.trips), exists);
        }

        let (sizes, counts) = tiles(loops.inside, self.trips, self.tile);
        let (begin, end) = of_gang(loops, &counts);
        let tile = loops.open_range(begin, end);
        let b = loops.inside;
        let (mut corner, mut extents) = (Vec::new(), self.trips.to_vec());
        for (axis, number) in unflatten(b, tile, &counts).into_iter().enumerate() {
            corner.push(b.multiply(number, sizes[axis]));
            extents[axis] = b.umin(sizes[axis], b.subtract(extents[axis], corner[axis]));
        }
        let (flat, exists) = self.open_range(loops, b.index(0), b.product(&extents));
        let mut numbers = unflatten(loops.inside, flat, &extents);
        for (number, start) in numbers.iter_mut().zip(corner) {
            *number = loops.inside.add(start, *number);
        }
        (numbers, exists)
    }

    fn open_range(
        &self,
        loops: &mut LoopNestBuilder<'c>,
        begin: Value<'c>,
        end: Value<'c>,
    ) -> (Value<'c>, Option<Value<'c>>) {
        let b = loops.inside;
        let mut length = b.subtract(end, begin);
        let member = self.member.guarded(b, self.may_share, &mut length);
        let own_end = b.add(begin, length);
        if self.in_lockstep {
            let round = loops.open(begin, end, member.count);
            let flat = loops.inside.add(round, member.position);
            (flat, Some(loops.inside.compare(flat, CmpI::Slt, own_end)))
        } else if self.offload.serializes_lanes() {
            let (from, to) = member.open(loops, length);
            (loops.open_range(b.add(begin, from), b.add(begin, to)), None)
        } else {
            // Neighbouring lanes take neighbouring iterations, so that their accesses coalesce.
            (loops.open(b.add(begin, member.position), own_end, member.count), None)
        }
    }
}
