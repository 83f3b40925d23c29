//! Keeps the index arithmetic of a nest in one place each, so that equal bounds are one value.

use std::collections::HashMap;

use melior::ir::AttributeLike;
use pragmata_dialects::prelude::*;

use crate::analysis::accesses::element_access;
use crate::analysis::dataflow::is_speculatable;
use crate::rewrite::builder::Builder;
use crate::rewrite::dead_code::remove_dead_code;
use crate::rewrite::descriptor;
use crate::transforms::utils::bounds::write;

/// Moves each computation of an integer out of all the code that it does not depend on, and merges
/// equal ones.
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
        around
            .take_while(|outer| {
                outer.dialect() == "scf"
                    && outer.regions().iter().all(|region| region.blocks().len() <= 1)
            })
            .last()
            .inspect(|outer| op.move_before(*outer));
        let attributes = Vec::from_iter(
            op.attributes().into_iter().map(|(name, value)| (name, value.to_raw().ptr)),
        );
        let first = *seen
            .entry((op.block(), op.opcode(), operands, attributes, result.ty().to_raw().ptr))
            .or_insert(result);
        if first != result {
            op.replace_with(&[first]);
        }
    }
}

/// Has each load and store within `scope` name the memref behind a view that is made there.
pub fn look_through_views(scope: Op<'_>) {
    for op in scope
        .walk()
        .into_iter()
        .filter(|op| matches!(op.opcode(), memref::LoadOp | memref::StoreOp))
    {
        let Some(access) = element_access(op)
            .filter(|access| access.memory != access.base && access.memory.is_within(scope))
        else {
            continue;
        };
        let Some(subscripts) = access.affine_subscripts() else { continue };
        let indices = subscripts.iter().map(|expr| write(Builder::before(op), expr));
        op.cast::<LoadOrStoreOp>().set_address(access.base, &Vec::from_iter(indices));
    }
    for op in scope.all::<memref::DimOp>().into_iter().filter(|op| op.source().is_within(scope)) {
        let rank = op.source().ty().shape().map_or(0, |shape| shape.len() as i64);
        if let Some(dimension) =
            op.index().constant().filter(|dimension| (0..rank).contains(dimension))
        {
            op.replace_with(&[descriptor::size(
                Builder::before(*op),
                op.source(),
                dimension as usize,
            )]);
        }
    }
    remove_dead_code(scope);
}
