//! Decides how many gangs a launch has.

use pragmata_dialects::ir::{Op, Value};
use pragmata_dialects::oacc::{Compute, Directive, Size};

use super::iterations;
use super::offload::Offload;
use super::plan::{Plan, is_modest};
use super::runs::Traffic;
use crate::analysis::dataflow::is_invariant;
use crate::directives::oacc::structure::nests;
use crate::directives::oacc::variable;
use crate::lowering::oacc::auto::is_gangs_own;
use crate::lowering::oacc::schedule::Schedules;
use crate::lowering::oacc::space::size_value;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::loops::trip_count;
use crate::rewrite::motion::hoist;

/// The most gangs where each costs something, on a GPU and on a CPU that plays one.
const MANY: [i64; 2] = [1024, 256];
/// The most bytes for the gangs' partial results for one variable, unless one gang needs more.
const PARTIAL_BYTES: i64 = 16 << 20;

/// The gangs of a launch that has several.
#[derive(Clone, Copy)]
pub struct Grid<'c> {
    pub counts: [Value<'c>; 3],
    /// The loop that has an invocation for each iteration, and so needs no loop.
    pub covered: Option<Op<'c>>,
}

/// Why `launch` must make do with one gang, if it must. Workgroups cannot wait for each other.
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
        let asked = launch.settings(offload.device_types()).num_gangs;
        let is_one = |size: &Size| size.constant() == Some(1);
        if launch.compute() == Some(Compute::Serial)
            || !asked.is_empty() && asked.iter().all(is_one)
        {
            return None;
        }
        let mut counts = [host.index(1); 3];
        if !asked.is_empty() {
            for (count, size) in counts.iter_mut().zip(asked) {
                *count = size_value(host, size).unwrap_or(*count);
            }
            return Some(Self { counts, covered: None });
        }

        let count = &mut counts[usize::from(schedules.dimension_to_fill(op)?) - 1];
        let (loops, many) = (
            schedules.outermost_gang_nests(op),
            host.index(MANY[usize::from(offload.limits().is_emulated)]),
        );
        let wanted = Vec::from_iter(loops.iter().map(|nest| gangs_for(*nest, op, plan, offload)));
        let most = wanted
            .iter()
            .map(|each| each.unwrap_or(many))
            .reduce(|one, other| host.binary("arith.maxui", one, other))?;
        let are_free =
            matches!(wanted[..], [Some(_)]) && gangs_cost_nothing(launch, loops[0], offload);
        let covered = Some(loops[0]).filter(|nest| are_free && can_cover(*nest, plan, offload));
        *count = if covered.is_some() || are_free && !offload.runs_lanes_in_turn() {
            most
        } else {
            host.least(most, many)
        };
        if !are_free {
            *count = partial_sizes(op).into_iter().fold(*count, |count, bytes| {
                host.least(count, host.divide(host.index(PARTIAL_BYTES), bytes))
            });
        }
        *count = host.at_least_one(*count);
        Some(Self { counts, covered })
    }
}

/// The bytes of a gang's partial result, for each array of the host that `launch` reduces into.
fn partial_sizes(launch: Op<'_>) -> Vec<Value<'_>> {
    let directives = nests(launch).into_iter().chain([launch]).filter_map(Directive::of);
    let reduced = directives
        .flat_map(|each| variable::variables(&each))
        .filter(|each| each.role.is_reduction());
    let arrays = reduced
        .map(|each| each.shape)
        .filter(|shape| !shape.is_scalar() && !shape.original.is_within(launch));
    arrays.map(|shape| shape.slice_bytes(Builder::before(launch))).collect()
}

/// The gangs that would each have one step of `nest` to do, if the host can tell.
fn gangs_for<'c>(
    nest: Op<'c>,
    launch: Op<'c>,
    plan: &Plan<'c>,
    offload: &Offload,
) -> Option<Value<'c>> {
    let (directive, host) = (Directive::of(nest)?, Builder::before(launch));
    let counters = directive.counters();
    let bounds =
        Vec::from_iter(counters.iter().flat_map(|each| [each.from, each.bound, each.step]));
    // The host must not divide by a step that the loop's surroundings would have ruled out.
    let is_safe =
        nest.parent() == Some(launch) || counters.iter().all(|each| each.step.constant() > Some(0));
    if !is_safe || !bounds.iter().all(|bound| is_invariant(*bound, launch)) {
        return None;
    }
    bounds.into_iter().for_each(|bound| hoist(bound, launch));
    let trips = Vec::from_iter(counters.into_iter().map(|counter| trip_count(host, counter)));
    let settings = directive.settings(offload.device_types());
    let tile = if plan.loops[&nest].schedule.may_reorder { &settings.tile[..] } else { &[] };
    Some(iterations::steps(
        host,
        &trips[..settings.depth().min(trips.len())],
        tile,
        plan.width(nest),
        offload,
    ))
}

/// Whether a gang has nothing to do or to keep but for its iterations of `nest`.
fn gangs_cost_nothing<'c>(launch: &Directive<'c>, nest: Op<'c>, offload: &Offload) -> bool {
    let mut others = launch.op.body().statements();
    others.retain(|op| *op != nest);
    let all = Vec::from_iter(nests(launch.op).into_iter().filter_map(Directive::of));
    let reduces = |each: &Directive<'c>| {
        each.variables()
            .iter()
            .any(|each| each.role.is_reduction() && is_invariant(each.value, launch.op))
    };
    let has_chunks =
        all[0].settings(offload.device_types()).gang.is_some_and(|gang| gang.chunk.is_some());
    nest.parent() == Some(launch.op)
        && launch.op.results().is_empty()
        && nest.results().is_empty()
        && launch.variables().iter().all(|each| !each.role.is_reduction() && is_modest(each.value))
        && Traffic::of(&others) < Traffic::Writes
        && !all.iter().any(reduces)
        && !has_chunks
}

/// Whether nothing needs the loop of `nest` to remain a loop.
fn can_cover<'c>(nest: Op<'c>, plan: &Plan<'c>, offload: &Offload) -> bool {
    let directive = Directive::of(nest).expect("a sealed loop");
    let settings = directive.settings(offload.device_types());
    let counters = &nest.body().arguments()[..directive.counters().len()];
    plan.width(nest) > 1
        && counters.len() <= settings.depth()
        && settings.tile.is_empty()
        && settings.condition.is_none()
        && !counters.iter().flat_map(|counter| counter.users()).any(|user| user.is("hint.bind"))
}
