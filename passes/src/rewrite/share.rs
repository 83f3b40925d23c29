//! The part of an iteration space that falls to one gang, worker or SIMD lane.

use pragmata_dialects::ir::Value;

use super::builder::arithmetic::Compare;
use super::builder::insertion::Builder;
use super::builder::loops::LoopNestBuilder;

/// The place of one gang, worker or lane among those that share a loop.
#[derive(Clone, Copy, Debug)]
pub struct Share<'c> {
    pub position: Value<'c>,
    pub count: Value<'c>,
    /// Deal out chunks of this size in turn. Without it, each gang gets one block.
    pub chunk: Option<Value<'c>>,
}

impl<'c> Share<'c> {
    pub fn is_first(self, place: Builder<'c>) -> Value<'c> {
        place.compare(self.position, Compare::Equal, place.index(0))
    }

    /// Where `may_share` is false, the first sharer has all the `trips` and the others none.
    pub fn provided(
        self,
        place: Builder<'c>,
        may_share: Option<Value<'c>>,
        trips: &mut Value<'c>,
    ) -> Self {
        let Some(may_share) = may_share else { return self };
        let takes_part = place.binary("arith.ori", may_share, self.is_first(place));
        *trips = place.select(takes_part, *trips, place.index(0));
        Self { count: place.select(may_share, self.count, place.index(1)), ..self }
    }

    /// The start and the end of its part of `total` things. For chunks, this opens a loop.
    pub fn open(self, stack: &mut LoopNestBuilder<'c>, total: Value<'c>) -> (Value<'c>, Value<'c>) {
        let (Self { position, count, chunk }, place) = (self, stack.inside);
        let Some(chunk) = chunk else {
            let (each, spare) = (place.divide(total, count), place.remainder(total, count));
            let start = |gang| place.add(place.multiply(gang, each), place.least(gang, spare));
            return (start(position), start(place.add(position, place.index(1))));
        };
        let turn = stack.open(position, place.divide_up(total, chunk), count);
        let place = stack.inside;
        let begin = place.multiply(turn, chunk);
        (begin, place.add(begin, place.least(chunk, place.subtract(total, begin))))
    }
}
