//! Chooses the grid of a launch: how many gangs it has along each dimension.

use pragmata_dialects::oacc::{Compute, Directive, Size};
use pragmata_dialects::prelude::*;

use super::iterations;
use super::offload::Offload;
use super::plan::{Plan, is_small};
use super::segments::MemoryEffect;
use crate::analysis::dataflow::is_invariant;
use crate::directives::oacc::structure::nests;
use crate::directives::oacc::variable;
use crate::lowering::oacc::auto::is_gangs_own;
use crate::lowering::oacc::schedule::Schedules;
use crate::lowering::oacc::space::size_value;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::trip_count::trip_count;

/// The limit on gangs that each have an overhead: on a GPU, and on a CPU that emulates one.
const MAX_GANGS: [i64; 2] = [1024, 256];
/// The most bytes for the gangs' partial results for one variable, unless one gang needs more.
const MAX_PARTIAL_BYTES: i64 = 16 << 20;

/// The gangs of a launch that has several.
#[derive(Clone, Copy)]
pub struct Grid<'c> {
    pub counts: [Value<'c>; 3],
    /// The loop whose iterations map one to one to invocations, so that the kernel needs no loop.
    pub direct_loop: Option<Op<'c>>,
}

/// Why `launch` can have only one gang, if that is so. Workgroups cannot wait for each other.
pub fn needs_single_gang<'c>(launch: Op<'c>, schedules: &Schedules<'c>) -> Option<&'c str> {
    let is_contended = |nest: Op<'c>| {
        let mut variables = Directive::of(nest).into_iter().flat_map(|nest| nest.variables());
        schedules.of(nest).meets_all_gangs
            && variables.any(|each| {
                each.role.is_reduction()
                    && !is_invariant(each.value, launch)
                    && !is_gangs_own(each.value, launch)
            })
    };
    if !schedules.exchanging_nests(launch).is_empty() {
        Some(
            "the result of a gang loop is used within it, and workgroups cannot wait for each other",
        )
    } else if nests(launch).into_iter().any(is_contended) {
        Some("its gangs reduce into a view that is made within it")
    } else {
        schedules.needs_single_gang(launch)
    }
}

impl<'c> Grid<'c> {
    /// Computes the counts ahead of `launch`, unless there is one gang.
    pub fn choose(
        launch: &Directive<'c>,
        schedules: &Schedules<'c>,
        plan: &Plan<'c>,
        offload: &Offload,
    ) -> Option<Self> {
        let (op, host) = (launch.op, Builder::before(launch.op));
        let requested = launch.settings(offload.device_types()).num_gangs;
        let is_one = |size: &Size| size.constant() == Some(1);
        if launch.compute() == Some(Compute::Serial)
            || !requested.is_empty() && requested.iter().all(is_one)
        {
            return None;
        }
        let mut counts = [host.index(1); 3];
        if !requested.is_empty() {
            for (count, size) in counts.iter_mut().zip(requested) {
                *count = size_value(host, size).unwrap_or(*count);
            }
            return Some(Self { counts, direct_loop: None });
        }

        let count = &mut counts[usize::from(schedules.dimension_to_fill(op)?) - 1];
        let loops = schedules.outermost_gang_nests(op);
        let limit = host.index(MAX_GANGS[usize::from(offload.limits().is_emulated)]);
        let wanted =
            Vec::from_iter(loops.iter().map(|nest| build_gang_count(*nest, op, plan, offload)));
        let most = wanted.iter().map(|each| each.unwrap_or(limit));
        let most = most.reduce(|one, other| host.binary(arith::MaxUIOp, one, other))?;
        let are_free =
            matches!(wanted[..], [Some(_)]) && gangs_cost_nothing(launch, loops[0], offload);
        let direct_loop =
            Some(loops[0]).filter(|nest| are_free && can_map_directly(*nest, plan, offload));
        let is_unlimited = direct_loop.is_some() || are_free && !offload.serializes_lanes();
        *count = if is_unlimited { most } else { host.umin(most, limit) };
        if !are_free {
            *count = partial_sizes(op).into_iter().fold(*count, |count, bytes| {
                host.umin(count, host.divide(host.index(MAX_PARTIAL_BYTES), bytes))
            });
        }
        *count = host.at_least_one(*count);
        Some(Self { counts, direct_loop })
    }
}

/// The bytes of a gang's partial result, for each array of the host that `launch` reduces into.
fn partial_sizes(launch: Op<'_>) -> Vec<Value<'_>> {
    let directives = nests(launch).into_iter().chain([launch]).filter_map(Directive::of);
    let variables = directives.flat_map(|each| variable::variables(&each));
    let reduced = variables.filter(|each| each.role.is_reduction()).map(|each| each.shape);
    let arrays = reduced.filter(|shape| !shape.is_scalar() && !shape.original.is_within(launch));
    arrays.map(|shape| shape.slice_bytes(Builder::before(launch))).collect()
}

/// Computes on the host, if possible, how many gangs give each invocation one iteration of `nest`.
fn build_gang_count<'c>(
    nest: Op<'c>,
    launch: Op<'c>,
    plan: &Plan<'c>,
    offload: &Offload,
) -> Option<Value<'c>> {
    let (directive, host) = (Directive::of(nest)?, Builder::before(launch));
    let counters = directive.counters();
    let bounds =
        Vec::from_iter(counters.iter().flat_map(|each| [each.from, each.bound, each.step]));
    // A zero step may be ruled out by code around the loop, and the host must not divide by it.
    let is_safe =
        nest.parent() == Some(launch) || counters.iter().all(|each| each.step.constant() > Some(0));
    if !is_safe || !bounds.iter().all(|bound| is_invariant(*bound, launch)) {
        return None;
    }
    bounds.into_iter().for_each(|bound| hoist(bound, launch));
    let trips = Vec::from_iter(counters.into_iter().map(|counter| trip_count(host, counter)));
    let settings = directive.settings(offload.device_types());
    let tile = if plan.loops[&nest].schedule.may_reorder { &settings.tile[..] } else { &[] };
    let shared = &trips[..settings.depth().min(trips.len())];
    Some(iterations::gangs_needed(host, shared, tile, plan.width(nest), offload))
}

/// Whether a gang has no work and no storage apart from its iterations of `nest`.
fn gangs_cost_nothing<'c>(launch: &Directive<'c>, nest: Op<'c>, offload: &Offload) -> bool {
    let mut others = launch.op.body().statements();
    others.retain(|op| *op != nest);
    let all = Vec::from_iter(nests(launch.op).into_iter().filter_map(Directive::of));
    let reduces = |each: &Directive<'c>| {
        each.variables()
            .iter()
            .any(|it| it.role.is_reduction() && is_invariant(it.value, launch.op))
    };
    let has_chunks =
        all[0].settings(offload.device_types()).gang.is_some_and(|gang| gang.chunk.is_some());
    nest.parent() == Some(launch.op)
        && launch.op.results().is_empty()
        && nest.results().is_empty()
        && launch.variables().iter().all(|each| !each.role.is_reduction() && is_small(each.value))
        && MemoryEffect::of(&others) < MemoryEffect::Write
        && !all.iter().any(reduces)
        && !has_chunks
}

/// Whether the iterations of `nest` can map one to one to invocations.
fn can_map_directly<'c>(nest: Op<'c>, plan: &Plan<'c>, offload: &Offload) -> bool {
    let directive = Directive::of(nest).expect("a sealed loop");
    let settings = directive.settings(offload.device_types());
    let ivs = &nest.body().arguments()[..directive.counters().len()];
    plan.width(nest) > 1
        && ivs.len() <= settings.depth()
        && settings.tile.is_empty()
        && settings.condition.is_none()
        && !ivs.iter().flat_map(|iv| iv.users()).any(|user| user.is(hint::BindOp))
}
