//! Maps loops to the workers and lanes of a gang, and chooses the size of the workgroup.
//!
//! The innermost distributed loop takes all the invocations that are left. Barriers apply to a
//! whole workgroup, so a `worker` loop leaves lanes to its `vector` loops only if every worker is
//! sure to reach those equally often.

use std::collections::HashMap;

use pragmata_dialects::oacc::{Directive, Mode, Settings, Size};
use pragmata_dialects::prelude::*;
use pragmata_targets::gpu::{
    DEFAULT_NUM_WORKERS, DEFAULT_VECTOR_LENGTH, SHORT_VECTOR_LENGTH, SMALL_PRIVATE_BYTES,
};

use super::offload::Offload;
use super::raw_memory::allocated_by;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::Accumulation;
use crate::directives::oacc::structure::nests;
use crate::lowering::oacc::auto::{shares_partial_result, stores_to_gangs_own};
use crate::lowering::oacc::schedule::{Schedule, Schedules, Sharing};
use crate::support::layout::byte_size;
use crate::support::report::Report;
use crate::support::report::Status::{Adjusted, Applied};

/// The most private bytes of all invocations of a gang together. The workgroup shrinks to fit.
const MAX_GANG_PRIVATE_BYTES: i64 = 128 << 20;

/// What part of a gang runs one iteration of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// All invocations that reach the loop run each iteration together.
    Sequential,
    /// A worker, with all its lanes.
    Workers,
    /// One invocation.
    Lanes,
}

#[derive(Clone, Debug)]
pub struct LoopPlan {
    pub schedule: Schedule,
    pub mapping: Mapping,
    pub accumulations: Vec<Accumulation>,
}

/// How one launch runs.
pub struct Plan<'c> {
    pub loops: HashMap<Op<'c>, LoopPlan>,
    pub workers: i64,
    pub lanes: i64,
}

struct Planner<'a, 'c> {
    launch: Op<'c>,
    schedules: &'a Schedules<'c>,
    device: &'static [&'static str],
}

impl<'c> Plan<'c> {
    /// For a kernel that has no loop directives.
    pub fn plain(offload: &Offload) -> Self {
        let most = if offload.serializes_lanes() { 1 } else { offload.limits().workgroup_size };
        let lanes = DEFAULT_VECTOR_LENGTH.min(most.into());
        Self { loops: HashMap::new(), workers: 1, lanes }
    }

    pub fn decide(
        launch: Op<'c>,
        schedules: &Schedules<'c>,
        offload: &Offload,
        report: &mut Report<'c>,
    ) -> Self {
        let planner = Planner { launch, schedules, device: offload.device_types() };
        let mut plan = Self { loops: HashMap::new(), workers: 1, lanes: 1 };
        for nest in nests(launch) {
            let is_nested = plan.is_within(nest, Mapping::Lanes);
            let mapping = if is_nested { Mapping::Sequential } else { planner.mapping(nest) };
            let schedule = schedules.of(nest);
            let accumulations = schedule.accumulations(nest);
            plan.loops.insert(nest, LoopPlan { schedule, mapping, accumulations });
        }
        let requested = planner.sizes();
        plan.choose_sizes(requested.map(|size| size.and_then(Size::constant)), offload);
        planner.explain(&plan, requested, report);
        plan
    }

    pub fn size(&self) -> i64 {
        self.workers * self.lanes
    }

    /// How many iterations of `nest` a whole gang runs at once.
    pub fn width(&self, nest: Op<'c>) -> i64 {
        match self.loops[&nest].mapping {
            Mapping::Sequential => 1,
            Mapping::Workers => self.workers,
            Mapping::Lanes => self.size(),
        }
    }

    /// Whether `op` is or contains a loop that is distributed among workers or lanes.
    pub fn distributes(&self, op: Op<'c>) -> bool {
        op.visit().filter_map(|op| self.loops.get(&op)).any(|it| it.mapping != Mapping::Sequential)
    }

    /// Whether a loop around `nest` has the given `mapping`.
    fn is_within(&self, nest: Op<'c>, mapping: Mapping) -> bool {
        nest.ancestors().filter_map(|op| self.loops.get(&op)).any(|it| it.mapping == mapping)
    }

    fn choose_sizes(&mut self, [workers, lanes]: [Option<i64>; 2], offload: &Offload) {
        let mapped_to = |how| {
            self.loops.iter().filter(move |(_, each)| each.mapping == how).map(|(nest, _)| *nest)
        };
        let private = Vec::from_iter(mapped_to(Mapping::Lanes).map(private_bytes));
        if private.is_empty() {
            return;
        }
        let most = i64::from(offload.limits().workgroup_size);
        // Serialized lanes are pure overhead, unless each has one iteration and nothing to reduce.
        // Then the driver vectorizes across lanes, rather than within the loop of one lane.
        let is_one_each = |nest: Op<'c>| {
            let reduces = Directive::of(nest)
                .is_some_and(|nest| nest.variables().iter().any(|each| each.role.is_reduction()));
            self.loops[&nest].schedule.sharing != Sharing::Whole
                && nest.results().is_empty()
                && !reduces
        };
        // On a CPU every barrier switches among the lanes, and a nested loop has many barriers.
        let is_inner = |nest: Op<'c>| nest.ancestors().any(|outer| self.loops.contains_key(&outer));
        let has_many_barriers =
            offload.limits().is_emulated && mapped_to(Mapping::Lanes).all(is_inner);
        let lanes_pay = !offload.serializes_lanes()
            || private.len() == 1 && mapped_to(Mapping::Lanes).all(is_one_each);
        let has_workers = lanes_pay && mapped_to(Mapping::Workers).count() > 0;
        let workers = workers.unwrap_or(if has_workers { DEFAULT_NUM_WORKERS } else { 1 });
        let is_short = workers > 1 || private.contains(&None) || has_many_barriers;
        let default = if is_short { SHORT_VECTOR_LENGTH } else { DEFAULT_VECTOR_LENGTH };
        let lanes = lanes.unwrap_or(if lanes_pay { default } else { 1 });
        let room =
            MAX_GANG_PRIVATE_BYTES / private.into_iter().flatten().fold(1, i64::saturating_add);
        (self.workers, self.lanes) = (workers.clamp(1, most), lanes.clamp(1, most));
        while self.size() > most.min(room).max(1) {
            let larger =
                if self.workers > self.lanes { &mut self.workers } else { &mut self.lanes };
            *larger /= 2;
        }
    }
}

/// Whether a copy of `variable` costs little.
pub fn is_small(variable: Value<'_>) -> bool {
    byte_size(variable.ty()).is_some_and(|bytes| bytes <= SMALL_PRIVATE_BYTES)
}

/// The bytes that one iteration of `nest` has for itself, if that is known.
fn private_bytes(nest: Op<'_>) -> Option<i64> {
    let own = |op: Op<'_>| match Directive::of(op) {
        Some(directive) => {
            Vec::from_iter(directive.variables().iter().map(|each| byte_size(each.value.ty())))
        }
        None => Vec::from_iter(op.is_allocation().then(|| byte_size(op.result(0).ty()))),
    };
    nest.walk().into_iter().flat_map(own).try_fold(0i64, |sum, bytes| sum.checked_add(bytes?))
}

impl<'c> Planner<'_, 'c> {
    fn settings(&self, op: Op<'c>) -> Settings<'c> {
        Directive::of(op).expect("a sealed construct").settings(self.device)
    }

    fn mapping(&self, nest: Op<'c>) -> Mapping {
        let inner = nests(nest);
        let requesting =
            Vec::from_iter(inner.iter().copied().filter(|inner| self.requests_lanes(*inner)));
        if self.requests_lanes(nest) {
            let has_lanes = self.settings(nest).vector.is_none() && !requesting.is_empty();
            let splits =
                has_lanes && requesting.iter().all(|inner| is_uniformly_reached(*inner, nest));
            return if splits { Mapping::Workers } else { Mapping::Lanes };
        }
        // A gang loop leaves the lanes to a loop within it, and any other loop takes them.
        let is_gang_loop = self.schedules.of(nest).sharing != Sharing::Whole;
        let defers = !requesting.is_empty()
            || is_gang_loop && inner.iter().any(|inner| self.may_get_implicit_lanes(*inner));
        let mut outer =
            nest.ancestors().filter(|op| op.is(oacc::NestOp) && self.launch.contains(*op));
        let takes = self.may_get_implicit_lanes(nest)
            && !defers
            && !outer.any(|op| self.requests_lanes(op));
        if takes { Mapping::Lanes } else { Mapping::Sequential }
    }

    /// Whether `nest` names `worker` or `vector`, and can have it.
    fn requests_lanes(&self, nest: Op<'c>) -> bool {
        let settings = self.settings(nest);
        (settings.worker.is_some() || settings.vector.is_some()) && self.is_safe(nest)
    }

    /// Whether `nest` may get lanes although no clause requests them.
    fn may_get_implicit_lanes(&self, nest: Op<'c>) -> bool {
        self.is_safe(nest)
            && !(self.has_variables_around(nest) && stores_to_gangs_own(nest, self.launch))
            && private_bytes(nest).is_some_and(|bytes| bytes <= SMALL_PRIVATE_BYTES)
    }

    /// Whether a gang has memory of its own that outlasts an iteration of `nest`.
    fn has_variables_around(&self, nest: Op<'c>) -> bool {
        self.launch.visit().filter(|op| !nest.contains(*op)).any(|op| match Directive::of(op) {
            Some(directive) => !directive.variables().is_empty(),
            None => op.is_allocation() || allocated_by(op).is_some(),
        })
    }

    /// Whether several invocations can run `nest` without reducing into one place.
    fn is_safe(&self, nest: Op<'c>) -> bool {
        let mut variables =
            nests(nest).into_iter().filter_map(Directive::of).flat_map(|inner| inner.variables());
        self.schedules.of(nest).is_parallel
            && !shares_partial_result(nest)
            && !variables.any(|each| each.role.is_reduction() && is_invariant(each.value, nest))
    }

    /// The numbers of workers and of lanes that the launch or its loops request.
    fn sizes(&self) -> [Option<Size<'c>>; 2] {
        let own = self.settings(self.launch);
        let loops = Vec::from_iter(nests(self.launch).into_iter().map(|nest| self.settings(nest)));
        [
            loops.iter().find_map(|each| each.worker.flatten()).or(own.num_workers),
            loops.iter().find_map(|each| each.vector.flatten()).or(own.vector_length),
        ]
    }

    fn explain(&self, plan: &Plan<'c>, requested: [Option<Size<'c>>; 2], report: &mut Report<'c>) {
        let (own, given) = (self.settings(self.launch), [plan.workers, plan.lanes]);
        let mut compare = |op, subject: &str, size: Option<Size>, level: usize| {
            let why = match size.map(Size::constant) {
                Some(size) if size == Some(given[level]) => return,
                None => return,
                _ if plan.size() == 1 && !plan.distributes(self.launch) => "no loop can use more",
                Some(None) => "the size of a workgroup is fixed before it runs",
                _ if size != requested[level] => "one kernel has one size",
                _ => "the device or its memory has no room for more",
            };
            report.record(op, subject, Adjusted, format!("{}, since {why}", given[level]));
        };
        compare(self.launch, "num_workers", own.num_workers, 0);
        compare(self.launch, "vector_length", own.vector_length, 1);
        for nest in nests(self.launch) {
            compare(nest, "worker count", self.settings(nest).worker.flatten(), 0);
            compare(nest, "vector length", self.settings(nest).vector.flatten(), 1);
        }

        for nest in nests(self.launch) {
            let (settings, LoopPlan { schedule, mapping, .. }) =
                (self.settings(nest), &plan.loops[&nest]);
            let is_within_workers = plan.is_within(nest, Mapping::Workers);
            let count = if is_within_workers { plan.lanes } else { plan.width(nest) };
            let named = [settings.worker.map(|_| "worker"), settings.vector.map(|_| "vector")];
            let serial = |why| (Adjusted, format!("one, since {why}"));
            let (status, detail) = match mapping {
                Mapping::Workers => {
                    (Applied, format!("{} workers share the iterations", plan.workers))
                }
                Mapping::Lanes => (Applied, format!("{count} invocations share the iterations")),
                _ if schedule.mode == Mode::Seq => continue,
                _ if !schedule.is_parallel => serial("the loop runs in order"),
                _ if !self.is_safe(nest) => {
                    serial("its iterations update a reduction that it does not name")
                }
                _ => serial("the workers do not all reach it alike, and so have taken the lanes"),
            };
            if named == [None; 2] && *mapping == Mapping::Lanes {
                report.record(nest, "vector", status, format!("implied; {detail}"));
            }
            named.iter().flatten().for_each(|level| report.record(nest, level, status, &detail));
        }
    }
}

/// Whether every iteration of `outer` reaches `inner` equally often.
fn is_uniformly_reached<'c>(inner: Op<'c>, outer: Op<'c>) -> bool {
    let is_uniform =
        |values: Vec<Value<'c>>| values.into_iter().all(|value| is_invariant(value, outer));
    inner.ancestors().take_while(|op| *op != outer).all(|op| {
        match (op.opcode(), Directive::of(op)) {
            (_, Some(nest)) => {
                nest.counters().iter().all(|it| is_uniform(vec![it.from, it.bound, it.step]))
            }
            (scf::ForOp, _) => is_uniform(Loop { op }.bounds()),
            (scf::IfOp, _) => is_uniform(op.operands()),
            _ => false,
        }
    })
}
