//! Work sharing: the part of an iteration space that one gang, worker or SIMD lane runs.

use pragmata_dialects::prelude::*;

use super::builder::{Builder, LoopNestBuilder};

/// The position of one gang, worker or lane among those that share a loop.
#[derive(Clone, Copy, Debug)]
pub struct Share<'c> {
    pub position: Value<'c>,
    pub count: Value<'c>,
    /// The chunk size of a cyclic distribution. Without it, each gets one contiguous block.
    pub chunk: Option<Value<'c>>,
    /// Whether the longer blocks are spread evenly, and not the first. Any run of blocks then has its due.
    pub spreads: bool,
}

impl<'c> Share<'c> {
    pub fn is_first(self, b: Builder<'c>) -> Value<'c> {
        b.compare(self.position, CmpI::Eq, b.index(0))
    }

    /// Where `may_share` is false, gives the first all the `trips` and the others none.
    pub fn guarded(
        self,
        b: Builder<'c>,
        may_share: Option<Value<'c>>,
        trips: &mut Value<'c>,
    ) -> Self {
        let Some(may_share) = may_share else { return self };
        let takes_part = b.binary(arith::OrIOp, may_share, self.is_first(b));
        *trips = b.select(takes_part, *trips, b.index(0));
        Self { count: b.select(may_share, self.count, b.index(1)), ..self }
    }

    /// The start and the end of its part of `total` iterations. For chunks, this opens a loop.
    pub fn open(self, loops: &mut LoopNestBuilder<'c>, total: Value<'c>) -> (Value<'c>, Value<'c>) {
        let (Self { position, count, chunk, spreads }, b) = (self, loops.inside);
        let Some(chunk) = chunk else {
            let (each, extra) = (b.divide(total, count), b.remainder(total, count));
            let longer = |gang| match spreads {
                true => b.divide(b.multiply(gang, extra), count),
                false => b.umin(gang, extra),
            };
            let start = |gang| b.add(b.multiply(gang, each), longer(gang));
            return (start(position), start(b.add(position, b.index(1))));
        };
        let number = loops.open(position, b.ceil_div(total, chunk), count);
        let b = loops.inside;
        let begin = b.multiply(number, chunk);
        (begin, b.add(begin, b.umin(chunk, b.subtract(total, begin))))
    }
}
