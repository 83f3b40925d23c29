//! What stands for a deferred directive, and for its region.

use pragmata_dialects::prelude::*;

use crate::rewrite::builder::Builder;

/// The attributes of a `hint.deferred` that hold the name and the attributes of its operation.
pub const NAME: &str = "opcode";
pub const ATTRIBUTES: &str = "held";

/// Marks one that stands for the operation around it, which is then its *frame*.
pub const FRAMED: &str = "framed";

pub fn stands_for(op: Op<'_>) -> Option<Opcode<'_>> {
    op.is(hint::DeferredOp).then(|| op.attribute(NAME))??.as_str().map(Opcode::from)
}

/// Whether hints name the loops of `op`, so that it must keep them.
pub fn is_hinted(op: Op<'_>) -> bool {
    let block = op.block();
    block.owner().is(scf::ExecuteRegionOp)
        && block.ops().into_iter().any(|it| stands_for(it) == Some(hint::LoopsOp))
}

/// The directive for which `frame` stands.
pub fn stand_in_of(frame: Op<'_>) -> Option<Op<'_>> {
    let is_frame =
        frame.is(scf::IfOp) || frame.is(scf::ExecuteRegionOp) && frame.has_attribute("no_inline");
    let ops = is_frame.then(|| frame.body().ops())?;
    ops.into_iter().find(|op| op.is(hint::DeferredOp) && op.has_attribute(FRAMED))
}

pub fn is_loop_construct(name: Opcode<'_>) -> bool {
    matches!(name, oacc::LoopOp | oacc::ParallelLoopOp | oacc::SerialLoopOp | oacc::KernelsLoopOp)
}

/// Moves the regions of `from` into `to`, where they end in `end`.
pub fn move_regions<'c>(from: Op<'c>, to: Op<'c>, end: Opcode<'static>) {
    to.regions().into_iter().zip(from.regions()).for_each(|(to, from)| to.take_blocks(from));
    for old in to.blocks().into_iter().map(Block::terminator).filter(|it| it.is_yield()) {
        Builder::before(old).op(end).operands(&old.operands()).build();
        old.erase();
    }
}

/// The frames within `function`, inner ones first, of which each runs its region once and on the host's
/// memory. So buffers may be allocated ahead of them.
pub fn frames_in(function: Op<'_>) -> Vec<Op<'_>> {
    let is_frame = |op: Op| {
        op.is(scf::ExecuteRegionOp)
            && op
                .body()
                .ops()
                .into_iter()
                .any(|it| it.has_attribute(FRAMED) || stands_for(it) == Some(hint::LoopsOp))
    };
    function.select(is_frame).into_iter().rev().collect()
}
