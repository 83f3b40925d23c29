//! Blocks and packs an update of a triangle, such as that of BLAS's `syrk`, apart from its diagonal.

use super::trial::{Outcome, Trial};
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::analysis::loops::depth;
use crate::support::loop_attrs::{Handled, LoopId};
use crate::transforms::triangle::Triangle;

/// The rows that share a pack. With more, more of the work lies along the diagonal.
const ROWS: i64 = 48;

impl<'c> Trial<'_, '_, 'c> {
    /// Returns the schedule of the rectangles, and the rows along the diagonal, which are yet to be scheduled.
    pub fn block_triangle(&mut self, rows: For<'c>) -> Option<(Outcome, LoopId)> {
        let (id, triangle) = (LoopId::of(rows.op)?, Triangle::of(rows)?);
        let is_shared_by_rows = |it: &AccessPattern<'c>| {
            it.stride(rows.iv()) == Stride::Invariant
                && triangle.columns.iter().any(|column| it.stride(column.iv()) != Stride::Invariant)
        };
        (self.scheduler.nest.vectors.is_some()
            && depth(rows.op) == 3
            && rows.block_size().is_none()
            && rows.constant_trips().is_none_or(|trips| trips > ROWS)
            && AccessPattern::all_in(rows.op).iter().any(is_shared_by_rows))
        .then_some(())?;

        let (start, handled) = (self.start_where(rows, None), Handled::of(rows.op));
        let blocked = triangle.split(self.scheduler.nest, ROWS).and_then(|[rectangle, rest]| {
            LoopId::remove(rest.parent()?);
            handled.set(rest.op);
            self.rename(rectangle);
            self.block(rectangle, 0, None)?
        });
        Some((self.finish(start, blocked.map(|it| it.hints))?, id))
    }
}
