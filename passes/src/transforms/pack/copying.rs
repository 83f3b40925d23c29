//! Schedules the loops that fill a pack's buffer. They follow the buffer, which may be the worst order for
//! the memref.

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::transforms::interchange::interchange;
use crate::transforms::jam::jam;
use crate::transforms::split::split;
use crate::transforms::utils::nest::Nest;
use crate::transforms::vectorize::shape::Request;
use crate::transforms::vectorize::transpose::{self, MIN_SIDE};
use crate::transforms::vectorize::vectorize;

/// The rows that are read side by side. With a stride that is a power of two, more would share one set of
/// the first cache. With fewer, the panels would.
const ROWS_AT_ONCE: i64 = 8;

/// `loops` are those of the copy, outermost first.
pub fn tune<'c>(nest: &mut Nest<'c>, loops: &[For<'c>]) {
    let (Some(registers), [outer @ .., steps, columns]) = (nest.vectors, loops) else { return };
    let patterns = AccessPattern::all_in(columns.op);
    let Some(load) = patterns.iter().find(|it| !it.access.writes && it.has_dense_rows()) else {
        return;
    };
    let Some(width) = columns.constant_trips().or(columns.block_size()) else { return };
    let side = i64::from(registers.bits) / 8 / load.element_bytes();
    match (outer.last(), [steps, columns].map(|it| load.stride(it.iv()))) {
        (_, [Stride::Unit, Stride::Strided])
            if (MIN_SIDE..=width).contains(&side) && load.element_bytes() >= 4 =>
        {
            _ = nest.attempt(*steps, |nest| move_squares(nest, *steps, side));
        }
        (Some(panels), [Stride::Strided, Stride::Unit])
            if load.step_along_row(panels.iv()) == Some(width)
                && panels.constant_trips() != Some(1) =>
        {
            _ = nest.attempt(*panels, |nest| {
                let [blocks, _] = split(*steps, ROWS_AT_ONCE);
                interchange(nest, &[*panels, blocks], &[1, 0])
            });
        }
        _ => {}
    }
}

/// Has a copy that loads across rows transpose square blocks in registers.
fn move_squares<'c>(nest: &mut Nest<'c>, steps: For<'c>, side: i64) -> Verdict<()> {
    let scope = steps.block().owner();
    jam(nest, steps, side)?;
    let jammed = For::all_in(scope).into_iter().find(|it| !transpose::find(*it, side).is_empty());
    vectorize(nest, jammed.ok_or("no block has formed")?, Request::default()).map(drop)
}
