//! Sliding windows: loads that an inner loop moves along a row by one element, as in a convolution.
//!
//! ```text
//! for k in 0..m                 for k in 0..m step 16
//!   x0 = a[i + k : 16]    =>      w0 = a[i + k : 16]
//!   x1 = a[i + k + 16 : 16]       w1 = a[i + k + 16 : 16]
//!                                 for u in 0..16, unrolled
//!                                   x0 = (w0, w1)[u : 16]
//!                                   x1 = a[i + k + u + 16 : 16]
//! ```
//!
//! Where a vector is as wide as a cache line, nearly each such load straddles two lines. A shuffle
//! of two parts that are loaded already is faster.

use pragmata_dialects::prelude::*;

use super::widen::Vectorizer;
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::support::cache_policy;
use crate::support::layout::{byte_size, has_unit_stride};
use crate::support::loop_attrs::{LoopFlag, LoopId};
use crate::transforms::utils::normalize::distance;

/// A longer body has work enough to hide its loads behind, and is costly to unroll.
const MAX_STATEMENTS: usize = 12;
/// With more lanes, the unrolled loop would be too long.
const MAX_WIDTH: i64 = 16;

impl<'c> Vectorizer<'_, 'c> {
    /// What `load` reads for `part`, if all of that is in its window.
    pub fn splice(&self, b: Builder<'c>, load: Op<'c>, part: usize) -> Option<Value<'c>> {
        let (parts, shift) = self.windows.get(&load)?;
        let first = usize::try_from(part as i64 + shift.div_euclid(self.width)).ok()?;
        let start = shift.rem_euclid(self.width);
        Some(b.shuffle(*parts.get(first..)?.first_chunk()?, start..start + self.width))
    }

    /// If `inner` has a window, runs its whole groups of iterations on the packed values `carried`.
    /// Returns where the other iterations start, and what they start with.
    pub fn slide(
        &mut self,
        b: Builder<'c>,
        inner: For<'c>,
        carried: &[Value<'c>],
    ) -> Option<(Value<'c>, Vec<Value<'c>>)> {
        let loads = Some(self.sliding_loads(inner)).filter(|loads| !loads.is_empty())?;
        let [from, to] = inner.bounds().map(|bound| self.scalars.get(bound));
        let trips = distance(b, from, to);
        let end = b.add(from, b.subtract(trips, b.remainder(trips, b.index(self.width))));

        let mut groups = LoopNestBuilder::new(b, carried);
        let first = groups.open(from, end, b.index(self.width));
        LoopFlag::REMAINDER.set(first.block().owner());
        let (inside, mut carried) = (groups.inside, groups.carried.clone());
        for step in 0..self.width {
            self.scalars.set(inner.iv(), inside.add(first, inside.index(step)));
            self.unpack(&inner.iter_args(), &carried);
            self.block(inside, inner.body(), None);
            carried = self.pack(inside, &inner.yielded(), &inner.iter_args());
            for (load, direction) in &loads {
                let parts = self.get(inside, load.result(0));
                let (_, shift) = self.windows.entry(*load).or_insert((parts, 0));
                *shift += direction;
            }
        }
        self.windows.clear();
        Some((end, groups.close(&carried)))
    }

    /// The loads of `inner` that are worth a window, each with its direction.
    fn sliding_loads(&self, inner: For<'c>) -> Vec<(Op<'c>, i64)> {
        let body = inner.body().statements();
        let is_plain = |op: &Op<'c>| {
            op.is(memref::LoadOp) && !cache_policy::is_controlled(*op)
                || op.dialect() == "arith" && op.is_pure()
                || matches!(op.opcode(), llvm::FMulAddOp | math::FmaOp)
        };
        let is_worthwhile = self.parts > 1
            && self.width <= MAX_WIDTH
            && inner.is_normal()
            && LoopId::of(inner.op).is_none()
            && inner.constant_trips().is_none_or(|trips| trips >= self.width)
            && body.iter().filter(|op| !op.is_constant()).count() <= MAX_STATEMENTS
            && body.iter().all(is_plain);
        let sliding = |op: Op<'c>| Some((op, self.direction(op, inner)?));
        body.into_iter().filter(|_| is_worthwhile).filter_map(sliding).collect()
    }

    /// 1 or -1, if `op` loads a whole line's worth of a row and `inner` moves it by that much.
    fn direction(&self, op: Op<'c>, inner: For<'c>) -> Option<i64> {
        let load = LoadOrStoreOp::unmasked(op)?;
        let (memory, [iv, tap]) = (load.memory(), [self.the_loop.iv(), inner.iv()]);
        let subscripts = Vec::from_iter(load.indices().into_iter().map(AffineExpr::of));
        let (last, rows) = subscripts.split_last()?;
        let is_fixed = |symbol| !self.divergence.varies(symbol) && is_invariant(symbol, inner.op);
        (!memory.is_within(self.the_loop.op)
            && has_unit_stride(memory.ty())
            && byte_size(load.value().ty()) == Some(self.costs.cache_line / self.width)
            && rows.iter().flat_map(AffineExpr::symbols).all(is_fixed)
            && last.without(iv).without(tap).symbols().all(is_fixed)
            && (last.coefficient(iv), last.coefficient(tap).unsigned_abs()) == (1, 1))
            .then(|| last.coefficient(tap))
    }
}
