//! Hoists and merges the index arithmetic of a nest, so that equal bounds are one value.

use std::collections::HashMap;

use melior::ir::AttributeLike;
use pragmata_dialects::prelude::*;

use super::bounds::write;
use crate::analysis::accesses::element_access;
use crate::analysis::dataflow::is_speculatable;
use crate::rewrite::builder::Builder;
use crate::rewrite::dead_code::remove_dead_code;
use crate::rewrite::descriptor;

/// Loop-invariant code motion and common subexpression elimination, for integers and constants.
pub fn simplify(frame: Op<'_>) {
    remove_dead_code(frame);
    let mut seen = HashMap::new();
    for op in frame.walk() {
        let [result] = op.results()[..] else { continue };
        let is_integer = result.ty().element_or_self().integer_width().is_some()
            && !result.ty().refers_to_memory()
            || op.is_constant();
        if !is_integer || !op.regions().is_empty() || !is_speculatable(op) {
            continue;
        }
        let operands = op.operands();
        let around = op.ancestors().take_while(|outer| {
            *outer != frame && !operands.iter().any(|operand| operand.block().owner() == *outer)
        });
        // A block of a region with several may be left without running the others.
        let is_structured = |outer: &Op| {
            outer.dialect() == "scf" && outer.regions().iter().all(|it| it.blocks().len() <= 1)
        };
        around.take_while(is_structured).last().inspect(|outer| op.move_before(*outer));
        let attributes = op.attributes().into_iter().map(|(name, it)| (name, it.to_raw().ptr));
        let (attributes, ty) = (Vec::from_iter(attributes), result.ty().to_raw().ptr);
        let first =
            *seen.entry((op.block(), op.opcode(), operands, attributes, ty)).or_insert(result);
        if first != result {
            op.replace_with(&[first]);
        }
    }
}

/// Folds the views that are made within `scope` into its loads, stores and `memref.dim`s.
pub fn look_through_views(scope: Op<'_>) {
    for op in scope.select(|op| matches!(op.opcode(), memref::LoadOp | memref::StoreOp)) {
        let access =
            element_access(op).filter(|it| it.memory != it.base && it.memory.is_within(scope));
        let Some(access) = access else { continue };
        let Some(subscripts) = access.affine_subscripts() else { continue };
        let indices = subscripts.iter().map(|expr| write(Builder::before(op), expr));
        op.cast::<LoadOrStoreOp>().set_address(access.base, &Vec::from_iter(indices));
    }
    for op in scope.all::<memref::DimOp>().into_iter().filter(|op| op.source().is_within(scope)) {
        let rank = op.source().ty().shape().map_or(0, |shape| shape.len() as i64);
        if let Some(axis) = op.index().constant().filter(|axis| (0..rank).contains(axis)) {
            op.replace_with(&[descriptor::size(Builder::before(*op), op.source(), axis as usize)]);
        }
    }
    remove_dead_code(scope);
}
