//! Queries on how directives nest and which loops they apply to, whether sealed or not.

use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::{Compute, DEVICE_TYPES, Directive, Mode, Settings};
use pragmata_dialects::prelude::*;

use crate::analysis::loops::Loop;

/// The directives around `op`, closest first.
pub fn around(op: Op<'_>) -> impl Iterator<Item = Directive<'_>> {
    op.ancestors().filter_map(Directive::of)
}

/// The directives around `op` up to the closest compute construct, including that.
pub fn around_in_construct(op: Op<'_>) -> Vec<Directive<'_>> {
    let mut found = Vec::from_iter(around(op));
    found.truncate(found.iter().position(|d| d.compute().is_some()).map_or(found.len(), |i| i + 1));
    found
}

/// The directives around a loop directive that share its compute construct.
pub fn outer<'c>(directive: &Directive<'c>) -> Vec<Directive<'c>> {
    if directive.compute().is_some() { Vec::new() } else { around_in_construct(directive.op) }
}

/// The compute construct of a loop directive. An orphaned loop has none.
pub fn parent<'c>(directive: &Directive<'c>) -> Option<Directive<'c>> {
    std::iter::once(directive.clone()).chain(outer(directive)).find(|d| d.compute().is_some())
}

/// The operations within `op`, leaving out what is within compute constructs there.
pub fn within_same_construct(op: Op<'_>) -> Vec<Op<'_>> {
    let is_compute = |op: &Op| Directive::of(*op).is_some_and(|d| d.compute().is_some());
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(op.blocks().into_iter().flat_map(Block::ops).rev());
    while let Some(next) = pending.pop() {
        if !is_compute(&next) {
            found.push(next);
            pending.extend(next.blocks().into_iter().flat_map(Block::ops).rev());
        }
    }
    found
}

/// The sealed loops within `op` that share its compute construct, outermost first.
pub fn nests(op: Op<'_>) -> Vec<Op<'_>> {
    within_same_construct(op).into_iter().filter(|op| op.is(oacc::NestOp)).collect()
}

/// The mode of a loop under the compute construct `parent`.
pub fn mode(settings: &Settings<'_>, parent: Option<Compute>) -> Mode {
    match parent {
        Some(Compute::Serial) => Mode::Seq,
        Some(Compute::Kernels) => settings.mode.unwrap_or(Mode::Auto),
        _ => settings.mode.unwrap_or(Mode::Independent),
    }
}

/// `op` as a loop whose trip count is known on entry.
pub fn counted(op: Op<'_>) -> Option<Loop<'_>> {
    let is_counted = matches!(op.opcode(), scf::ForOp | affine::AffineForOp | scf::ParallelOp)
        || op.is(scf::ForallOp) && op.results().is_empty();
    Loop::of(op).filter(|candidate| is_counted && !candidate.induction_vars().is_empty())
}

/// Whether `op` may stand between the loops of a nest.
pub fn is_inert(op: Op<'_>) -> bool {
    op.dialect() == "hint" || op.is_effect_free() && Loop::of(op).is_none()
}

/// The outermost loop associated with a loop directive, or else the operation that is in the way.
///
/// Ahead of the loop there may be loads, as of the bounds in a sparse row.
pub fn associated_loop<'c>(directive: &Directive<'c>) -> Result<Loop<'c>, Option<Op<'c>>> {
    if directive.is_sealed() {
        return Ok(Loop { op: directive.op });
    }
    let only_reads = |op: Op| {
        let is_read = |effect: &Effect| matches!(effect, Effect::Read(_));
        op.regions().is_empty() && op.effects().is_some_and(|all| all.iter().all(is_read))
    };
    let mut statements = directive.op.body().statements().into_iter();
    let first = statements.find(|op| !is_inert(*op) && !only_reads(*op)).ok_or(None)?;
    let the_loop = counted(first).ok_or(Some(first))?;
    statements.find(|op| !is_inert(*op)).map_or(Ok(the_loop), |extra| Err(Some(extra)))
}

/// Whether `holds` is true of the settings and the mode of `nest` on some device.
pub fn on_some_device<'c>(
    nest: &Directive<'c>,
    holds: impl Fn(&Settings<'c>, Mode) -> bool,
) -> bool {
    let compute = parent(nest).and_then(|launch| launch.compute());
    let mut all = DEVICE_TYPES.iter().map(|device| nest.settings(&[device]));
    all.any(|settings| holds(&settings, mode(&settings, compute)))
}

/// Whether several workers or lanes of one gang may share the iterations.
pub fn is_shared_within_gang(nest: &Directive<'_>) -> bool {
    on_some_device(nest, |settings, mode| {
        mode != Mode::Seq && (settings.worker.is_some() || settings.vector.is_some())
    })
}
