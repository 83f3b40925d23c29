//! The stride of each access of a nest along each of its loops.

use pragmata_dialects::prelude::*;

use super::accesses::{MemoryAccess, element_accesses, is_local};
use super::affine::AffineExpr;
use super::effects::MemoryEffects;
use super::for_loop::For;
use crate::support::cache_policy::is_controlled;
use crate::support::layout::{byte_size, fixed_strides, has_unit_stride};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stride {
    Invariant,
    /// To the next element.
    Unit,
    Strided,
}

/// An access whose subscripts are known.
#[derive(Clone)]
pub struct AccessPattern<'c> {
    pub access: MemoryAccess<'c>,
    pub subscripts: Vec<AffineExpr<'c>>,
}

impl<'c> AccessPattern<'c> {
    /// Those within `scope`, except of its local variables.
    pub fn all_in(scope: Op<'c>) -> Vec<Self> {
        let pattern = |access: MemoryAccess<'c>| {
            Some(Self { subscripts: access.affine_subscripts()?, access })
        };
        element_accesses(scope)
            .filter(|it| !is_local(it.root(), scope))
            .filter_map(pattern)
            .collect()
    }

    /// All those of an innermost loop, if it has no other effects and none of them is strided.
    pub fn along_rows(the_loop: For<'c>) -> Option<Vec<Self>> {
        (the_loop.is_normal() && the_loop.as_loop().is_innermost()).then_some(())?;
        let (effects, all) = (MemoryEffects::of(the_loop.op), Self::all_in(the_loop.op));
        let is_regular =
            |it: &Self| !is_controlled(it.access.op) && it.stride(the_loop.iv()) != Stride::Strided;
        let is_complete = effects.opaque.is_empty() && effects.accesses.len() == all.len();
        (is_complete && all.iter().all(is_regular)).then_some(all)
    }

    /// Whether it steps with `iv` through consecutive 4- or 8-byte elements, which need no shuffle.
    pub fn is_contiguous(&self, iv: Value<'c>) -> bool {
        has_unit_stride(self.access.base.ty())
            && matches!(self.element_bytes(), 4 | 8)
            && self.subscripts.last().is_some_and(|expr| expr.coefficient(iv) == 1)
    }

    pub fn stride(&self, iv: Value<'c>) -> Stride {
        let along = |(axis, expr): (usize, &AffineExpr<'c>)| match expr.coefficient(iv).abs() {
            _ if expr.symbols().any(|symbol| symbol != iv && depends_on(symbol, iv)) => {
                Stride::Strided
            }
            0 => Stride::Invariant,
            1 if axis == 0 => Stride::Unit,
            _ => Stride::Strided,
        };
        self.subscripts.iter().rev().enumerate().map(along).max().unwrap_or(Stride::Invariant)
    }

    /// By how many elements it steps with `iv`, if it stays within one row.
    pub fn step_along_row(&self, iv: Value<'c>) -> Option<i64> {
        let (last, rows) = self.subscripts.split_last()?;
        let is_fixed = |expr: &AffineExpr<'c>| !expr.symbols().any(|it| depends_on(it, iv));
        (rows.iter().all(is_fixed) && is_fixed(&last.without(iv)))
            .then(|| last.coefficient(iv).abs())
    }

    /// Whether neighbours along the last axis are known to be neighbours in memory.
    pub fn has_dense_rows(&self) -> bool {
        let ty = self.access.base.ty();
        !ty.is_strided() || fixed_strides(ty).last().is_none_or(|stride| *stride == 1)
    }

    pub fn element_bytes(&self) -> i64 {
        byte_size(self.access.base.ty().element_or_self()).unwrap_or(8)
    }
}

/// Whether `value` is computed from `iv` by a few operations.
pub fn depends_on<'c>(value: Value<'c>, iv: Value<'c>) -> bool {
    fn search<'c>(value: Value<'c>, iv: Value<'c>, depth: u32) -> bool {
        let op = value.definition().filter(|_| depth > 0 && value.is_within(iv.block().owner()));
        value == iv || op.into_iter().flat_map(Op::operands).any(|it| search(it, iv, depth - 1))
    }
    search(value, iv, 8)
}
