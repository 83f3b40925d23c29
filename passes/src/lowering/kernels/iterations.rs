//! The iterations of a loop that fall to one worker or lane.

use pragmata_dialects::ir::Value;
use pragmata_dialects::oacc::Size;

use super::offload::Offload;
use crate::lowering::oacc::space::{tile_sizes, unflatten};
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::share::Share;

/// What `*` means in a `tile`, for the innermost loop and for the others.
pub const DEFAULT_TILE: [i64; 2] = [32, 8];

/// How a gang deals out its iterations.
pub struct Dealing<'a, 'c> {
    /// The trips along each axis that is shared.
    pub trips: &'a [Value<'c>],
    pub tile: &'a [Size<'c>],
    pub gang: Option<Share<'c>>,
    /// The place of this worker or lane.
    pub member: Share<'c>,
    /// Where this is false, the first member runs all iterations in order.
    pub may_share: Option<Value<'c>>,
    /// Whether all members must go round equally often, as barriers demand.
    pub is_in_step: bool,
    pub offload: &'a Offload,
}

/// An iteration's number along each axis, and whether there is such an iteration.
pub type Visit<'c> = (Vec<Value<'c>>, Option<Value<'c>>);

/// A CPU vectorizes a gang only if its lanes stay in one row. A GPU would rather fill its lanes.
fn row_length(trips: &[Value<'_>], offload: &Offload) -> usize {
    if offload.limits().is_emulated { 1 } else { trips.len() }
}

fn tiles<'c>(
    place: Builder<'c>,
    trips: &[Value<'c>],
    tile: &[Size<'c>],
) -> (Vec<Value<'c>>, Vec<Value<'c>>) {
    let sizes =
        tile_sizes(tile, trips.len(), DEFAULT_TILE).into_iter().map(|size| place.index(size));
    sizes.zip(trips).map(|(size, trips)| (size, place.divide_up(*trips, size))).unzip()
}

/// How many gangs it takes for each to have one tile, or one iteration for each of `width` members.
pub fn steps<'c>(
    place: Builder<'c>,
    trips: &[Value<'c>],
    tile: &[Size<'c>],
    width: i64,
    offload: &Offload,
) -> Value<'c> {
    if !tile.is_empty() {
        return place.product(&tiles(place, trips, tile).1);
    }
    let (rows, row) = trips.split_at(trips.len() - row_length(trips, offload));
    place.multiply(place.product(rows), place.divide_up(place.product(row), place.index(width)))
}

impl<'c> Dealing<'_, 'c> {
    /// The one iteration of this member, where there are as many gangs as [`steps`] counts.
    pub fn cover(&self, place: Builder<'c>) -> Visit<'c> {
        let (rows, row) =
            self.trips.split_at(self.trips.len() - row_length(self.trips, self.offload));
        let (length, mut step) =
            (place.product(row), self.gang.map_or_else(|| place.index(0), |gang| gang.position));
        let positive = |trips: &[Value<'c>]| {
            Vec::from_iter(trips.iter().map(|each| place.at_least_one(*each)))
        };
        let (mut numbers, mut tests) = (Vec::new(), Vec::new());
        if !rows.is_empty() {
            let steps_in_row = place.at_least_one(place.divide_up(length, self.member.count));
            let which = place.divide(step, steps_in_row);
            tests.push(place.compare(which, Compare::Less, place.product(rows)));
            numbers = unflatten(place, which, &positive(rows));
            step = place.remainder(step, steps_in_row);
        }
        let flat = place.add(place.multiply(step, self.member.count), self.member.position);
        tests.push(place.compare(flat, Compare::Less, length));
        numbers.extend(unflatten(place, flat, &positive(row)));
        (numbers, place.all(tests))
    }

    /// Opens loops over the iterations of this member.
    pub fn open(&self, stack: &mut LoopNestBuilder<'c>) -> Visit<'c> {
        let of_gang = |stack: &mut LoopNestBuilder<'c>, extents: &[Value<'c>]| {
            let (zero, total) = (stack.inside.index(0), stack.inside.product(extents));
            self.gang.map_or((zero, total), |gang| gang.open(stack, total))
        };
        if self.tile.is_empty() {
            let (begin, end) = of_gang(stack, self.trips);
            let (flat, exists) = self.open_range(stack, begin, end);
            return (unflatten(stack.inside, flat, self.trips), exists);
        }

        let (sizes, counts) = tiles(stack.inside, self.trips, self.tile);
        let (begin, end) = of_gang(stack, &counts);
        let tile = stack.open_range(begin, end);
        let place = stack.inside;
        let (mut corner, mut extents) = (Vec::new(), self.trips.to_vec());
        for (axis, number) in unflatten(place, tile, &counts).into_iter().enumerate() {
            corner.push(place.multiply(number, sizes[axis]));
            extents[axis] = place.least(sizes[axis], place.subtract(extents[axis], corner[axis]));
        }
        let (flat, exists) = self.open_range(stack, place.index(0), place.product(&extents));
        let mut numbers = unflatten(stack.inside, flat, &extents);
        numbers
            .iter_mut()
            .zip(corner)
            .for_each(|(number, start)| *number = stack.inside.add(start, *number));
        (numbers, exists)
    }

    fn open_range(
        &self,
        stack: &mut LoopNestBuilder<'c>,
        begin: Value<'c>,
        end: Value<'c>,
    ) -> (Value<'c>, Option<Value<'c>>) {
        let place = stack.inside;
        let mut length = place.subtract(end, begin);
        let member = self.member.provided(place, self.may_share, &mut length);
        let own_end = place.add(begin, length);
        if self.is_in_step {
            let round = stack.open(begin, end, member.count);
            let flat = stack.inside.add(round, member.position);
            (flat, Some(stack.inside.compare(flat, Compare::Less, own_end)))
        } else if self.offload.runs_lanes_in_turn() {
            let (from, to) = member.open(stack, length);
            (stack.open_range(place.add(begin, from), place.add(begin, to)), None)
        } else {
            // Neighbouring lanes take neighbouring iterations, so that their accesses coalesce.
            (stack.open(place.add(begin, member.position), own_end, member.count), None)
        }
    }
}
