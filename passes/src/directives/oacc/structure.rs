//! How directives stand to each other and to their loops, in either form.

use pragmata_dialects::ir::{Effect, Op};
use pragmata_dialects::oacc::{Compute, DEVICE_TYPES, Directive, Mode, Settings};

use crate::analysis::loops::Loop;

/// The directives around `op`, closest first.
pub fn around(op: Op<'_>) -> impl Iterator<Item = Directive<'_>> {
    op.ancestors().filter_map(Directive::of)
}

/// The directives around `op` up to the closest compute construct, which starts afresh.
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
    let mut pending = Vec::from_iter(op.blocks().into_iter().flat_map(|block| block.ops()));
    pending.reverse();
    while let Some(next) = pending.pop() {
        if !is_compute(&next) {
            found.push(next);
            pending.extend(next.blocks().into_iter().flat_map(|block| block.ops()).rev());
        }
    }
    found
}

/// The sealed loops within `op` that share its compute construct, outermost first.
pub fn nests(op: Op<'_>) -> Vec<Op<'_>> {
    within_same_construct(op).into_iter().filter(|op| op.is("oacc.nest")).collect()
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
    let is_counted = matches!(op.name(), "scf.for" | "affine.for" | "scf.parallel")
        || op.is("scf.forall") && op.results().is_empty();
    Loop::of(op).filter(|candidate| is_counted && !candidate.induction_vars().is_empty())
}

/// Whether `op` may stand between the loops of a nest.
pub fn is_inert(op: Op<'_>) -> bool {
    op.dialect() == "hint" || op.is_effect_free() && Loop::of(op).is_none()
}

/// The outermost loop that a loop directive governs. Failing that, whatever stands in its place.
///
/// Ahead of the loop there may be loads, as of the bounds in a sparse row.
pub fn governed<'c>(directive: &Directive<'c>) -> Result<Loop<'c>, Option<Op<'c>>> {
    if directive.is_sealed() {
        return Ok(Loop { op: directive.op });
    }
    let only_reads = |op: Op| {
        op.regions().is_empty()
            && op
                .effects()
                .is_some_and(|effects| effects.iter().all(|e| matches!(e, Effect::Read(_))))
    };
    let mut statements = directive.op.body().statements().into_iter();
    let first = statements.find(|op| !is_inert(*op) && !only_reads(*op)).ok_or(None)?;
    let the_loop = counted(first).ok_or(Some(first))?;
    statements.find(|op| !is_inert(*op)).map_or(Ok(the_loop), |extra| Err(Some(extra)))
}

fn compute_of(nest: &Directive<'_>) -> Option<Compute> {
    parent(nest).and_then(|launch| launch.compute())
}

/// Whether `holds` is true of the settings and the mode of `nest` on some device.
pub fn on_some_device<'c>(
    nest: &Directive<'c>,
    holds: impl Fn(&Settings<'c>, Mode) -> bool,
) -> bool {
    let compute = compute_of(nest);
    DEVICE_TYPES
        .iter()
        .map(|device| nest.settings(&[device]))
        .any(|settings| holds(&settings, mode(&settings, compute)))
}

/// Whether several workers or lanes of one gang may share the iterations.
pub fn is_shared_within_gang(nest: &Directive<'_>) -> bool {
    on_some_device(nest, |settings, mode| {
        mode != Mode::Seq && (settings.worker.is_some() || settings.vector.is_some())
    })
}
