//! Strip-mining, for `hint.split`. It keeps the order of all iterations, so it is always legal.
//!
//! ```text
//! for i in 0..n            for o in 0..ceil(n / 4)
//!   S(i)            =>       for i in 0..min(4, n - 4 * o)     {loop.in_block}
//!                              S(4 * o + i)
//! ```

use pragmata_dialects::prelude::*;

use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::support::loop_attrs::{Handled, LoopFlag};

/// Returns the loop over the blocks, and the loop within a block.
pub fn split(the_loop: For<'_>, size: i64) -> [For<'_>; 2] {
    let whole = the_loop.normalize();
    let b = Builder::before(whole.op);
    let (trips, zero, length) = (whole.trips(b), b.index(0), b.index(size));
    let blocks = b.ceil_div_signed(trips, length);
    let (outer, inside) = whole.open_like(b, [zero, blocks], &whole.init_args());
    let start = inside.multiply(outer.iv(), length);
    let end = match trips.constant() {
        Some(trips) if trips % size == 0 => length,
        Some(..=0) => zero,
        Some(known) if known < size => trips,
        _ => inside.binary(arith::MinSIOp, length, inside.subtract(trips, start)),
    };
    let (inner, within) = whole.open_like(inside, [zero, end], &outer.iter_args());
    let iv = within.add(within.add(whole.lower_bound(), start), inner.iv());
    whole.move_into(within, iv, &inner.iter_args());
    inside.scf_yield(&inner.results());
    whole.replace_with(&outer.results());
    [outer, inner].into_iter().for_each(|part| Handled::default().set(part.op));
    LoopFlag::IN_BLOCK.set(inner.op);
    [outer, inner]
}
