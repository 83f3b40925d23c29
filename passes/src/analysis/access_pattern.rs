//! How the accesses of a nest move through memory as each of its loops goes on.

use pragmata_dialects::prelude::*;

use super::accesses::{MemoryAccess, element_access, is_local};
use super::affine::AffineExpr;
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::support::cache_policy::is_controlled;
use crate::support::layout::{byte_size, fixed_layout};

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
    /// Those within `scope`, apart from its own variables'.
    pub fn all_in(scope: Op<'c>) -> Vec<Self> {
        let accesses = scope
            .walk()
            .into_iter()
            .filter_map(element_access)
            .filter(|access| !is_local(access.root(), scope));
        accesses
            .filter_map(|access| Some(Self { subscripts: access.affine_subscripts()?, access }))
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

    /// Whether it goes forward over whole words as `iv` does, which fill a vector with no shuffle.
    pub fn is_contiguous(&self, iv: Value<'c>) -> bool {
        let ty = self.access.base.ty();
        ty.is_strided()
            && fixed_layout(ty)[2].last() == Some(&1)
            && matches!(self.element_bytes(), 4 | 8)
            && self.subscripts.last().is_some_and(|expr| expr.coefficient(iv) == 1)
    }

    pub fn stride(&self, iv: Value<'c>) -> Stride {
        let along = |(axis, expr): (usize, &AffineExpr<'c>)| match expr.coefficient(iv).abs() {
            _ if expr.symbols().any(|symbol| symbol != iv && is_made_of(symbol, iv, 8)) => {
                Stride::Strided
            }
            0 => Stride::Invariant,
            1 if axis == 0 => Stride::Unit,
            _ => Stride::Strided,
        };
        self.subscripts.iter().rev().enumerate().map(along).max().unwrap_or(Stride::Invariant)
    }

    /// Whether neighbours along the last axis are known to be neighbours in memory.
    pub fn has_dense_rows(&self) -> bool {
        let ty = self.access.base.ty();
        !ty.is_strided() || fixed_layout(ty)[2].last().is_none_or(|stride| *stride == 1)
    }

    pub fn element_bytes(&self) -> i64 {
        byte_size(self.access.base.ty().element_or_self()).unwrap_or(8)
    }
}

pub fn is_made_of<'c>(value: Value<'c>, iv: Value<'c>, depth: u32) -> bool {
    let operands = value
        .definition()
        .filter(|_| depth > 0 && value.is_within(iv.block().owner()))
        .map(Op::operands);
    value == iv
        || operands
            .is_some_and(|all| all.into_iter().any(|operand| is_made_of(operand, iv, depth - 1)))
}
