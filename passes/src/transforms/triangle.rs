//! Index-set splitting of a triangle: each block of its rows becomes a rectangle and a small triangle.
//!
//! ```text
//! for i in 0..n                  for first in 0..n step 48
//!   for j in 0..i       =>         for i in first..first + 48 { for j in 0..first { S(i, j) } }
//!     S(i, j)                      for i in first..first + 48 { for j in first..i { S(i, j) } }
//! ```
//!
//! The rectangle can then be blocked and packed as any other. Each column keeps the order of its rows.

use pragmata_dialects::prelude::*;

use super::split::split;
use super::utils::bounds::write;
use super::utils::nest::Nest;
use crate::analysis::access_pattern::depends_on;
use crate::analysis::accesses::accesses_in;
use crate::analysis::affine::AffineExpr;
use crate::analysis::columns::prove_separate;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;

/// Normal loops, of which the inner ones have one bound that moves with the outer.
pub struct Triangle<'c> {
    rows: For<'c>,
    /// They have the same bounds.
    pub columns: Vec<For<'c>>,
    /// The position of the bound that moves.
    diagonal: usize,
}

impl<'c> Triangle<'c> {
    pub fn of(rows: For<'c>) -> Option<Self> {
        let moves = |bound: Value<'c>| depends_on(bound, rows.iv());
        let mut columns = For::all_in(rows.op);
        columns.retain(|it| it.bounds().into_iter().any(moves));
        let range = |it: &For<'c>| it.bounds().map(AffineExpr::of);
        let bounds = range(columns.first()?);
        let diagonal = bounds.iter().position(|it| it.coefficient(rows.iv()) != 0)?;
        let fixed = [bounds[diagonal].without(rows.iv()), bounds[1 - diagonal].clone()];
        let is_alike = |it: &For<'c>| {
            it.is_normal()
                && range(it) == bounds
                && !it.ancestors().any(|op| columns.iter().any(|it| it.op == op))
        };
        (rows.is_normal()
            && columns.iter().all(is_alike)
            && fixed.iter().flat_map(AffineExpr::symbols).all(|it| is_invariant(it, rows.op)))
        .then_some(Self { rows, columns, diagonal })
    }

    /// Returns the loops over the rows of the rectangle and of the small triangle, unless a dependence crosses
    /// columns. Both have the ids of the original.
    pub fn split(self, nest: &mut Nest<'c>, height: i64) -> Option<[For<'c>; 2]> {
        let Self { rows, columns, diagonal } = self;
        let checks = prove_separate(rows, &columns, &accesses_in(rows.op).ok()?)?;
        checks.iter().flatten().all(|it| is_invariant(*it, nest.frame)).then_some(())?;
        nest.grow(rows.op, 1).and_then(|()| nest.try_checks(checks)).ok()?;

        // An element of the diagonal is its own mirror image, so it stays out of the rectangle.
        let margin = match (diagonal, AffineExpr::of(columns[0].bounds()[diagonal]).constant) {
            (0, 0) => 1,
            (1, 1) => -1,
            _ => 0,
        };
        let [_, block] = split(rows, height);
        let bounds = columns[0].bounds().map(AffineExpr::of);
        let (slope, is_upper) = (bounds[diagonal].coefficient(block.iv()), diagonal == 1);
        let shortest_row = block.extreme((slope > 0) != is_upper)?;
        let ends = [
            bounds[diagonal].without(block.iv()).plus(slope, &shortest_row)?.shifted(margin)?,
            bounds[1 - diagonal].clone(),
        ];
        ends.iter().flat_map(AffineExpr::symbols).for_each(|it| hoist(it, block.op));
        let b = Builder::before(block.op);
        let opcode = if is_upper { arith::MaxSIOp } else { arith::MinSIOp };
        let edge = write(b, &ends[0]);
        let clamped = b.binary(opcode, edge, write(b, &ends[1]));

        let set = |the_loop: For<'c>, side, bound| match side {
            0 => the_loop.set_lower_bound(bound),
            _ => the_loop.set_upper_bound(bound),
        };
        let rectangle = For(b.copy(block.op).cast());
        for (own, copy) in For::all_in(block.op).into_iter().zip(For::all_in(rectangle.op)) {
            if columns.contains(&own) {
                set(copy, diagonal, edge);
                set(own, 1 - diagonal, clamped);
            }
        }
        Some([rectangle, block])
    }
}
