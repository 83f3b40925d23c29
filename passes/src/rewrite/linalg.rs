//! Upstream's rewrites of single `linalg` operations.
#![allow(unsafe_code)]

use mlir_sys::MlirOperation;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use super::inline::{inline_region, wrap_in_region};
use super::serialize::number_dimensions;
use crate::analysis::for_loop::For;
use crate::analysis::structured::Structured;

unsafe extern "C" {
    fn pragmataEmitLinalgLoops(op: MlirOperation) -> bool;
    fn pragmataDecomposeLinalg(op: MlirOperation) -> bool;
}

/// `--pragmata-linalg-to-loops`.
pub fn all_to_loops(root: Op<'_>) -> Result<(), Reported> {
    root.walk()
        .into_iter()
        .rev()
        .filter_map(Structured::of)
        .try_for_each(|it| to_loops(it).map(drop))
}

/// Replaces an operation on buffers by its loops, and returns those, outermost first.
pub fn to_loops(Structured { op, rank }: Structured<'_>) -> Result<Vec<For<'_>>, Reported> {
    // Upstream looks for these in no branch or inner loop.
    let head = Builder::at_start(op.body(), op.location());
    op.find_all(linalg::IndexOp).into_iter().for_each(|index| head.move_here(index));

    let frame = wrap_in_region(op);
    // SAFETY: the operation is structured.
    if !unsafe { pragmataEmitLinalgLoops(op.to_raw()) } {
        return Err(op.error("unsupported", format!("{} cannot become loops", op.name())).into());
    }
    op.erase();
    let mut loops = For::all_in(frame);
    loops.truncate(rank);
    number_dimensions(&Vec::from_iter(loops.iter().map(|it| it.iv())));
    for op in frame.walk() {
        if op.is(affine::AffineApplyOp)
            && op.attribute("map").and_then(|it| it.as_linear_map()) == Some(vec![Some(vec![1, 0])])
        {
            op.replace_with(&op.operands());
        } else if op.is(memref::LoadOp) && op.is_unused() {
            op.erase();
        }
    }
    inline_region(frame);
    Ok(loops)
}

/// Replaces a softmax, a pack or the like, on tensors, by structured operations. Says whether it could.
pub fn decompose(op: Op<'_>) -> bool {
    // SAFETY: the glue takes any operation.
    unsafe { pragmataDecomposeLinalg(op.to_raw()) }
}
