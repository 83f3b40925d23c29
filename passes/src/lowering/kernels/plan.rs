//! Decides which loops the invocations of a workgroup share, and how many invocations there are.
//!
//! The innermost loop that is spread takes all the invocations that are left. Barriers hold for a
//! whole workgroup, so a `worker` loop leaves lanes to its `vector` loops only where every worker
//! is sure to meet those equally often.

use std::collections::HashMap;

use pragmata_dialects::ir::{Op, Value};
use pragmata_dialects::oacc::{Directive, Mode, Settings, Size};

use super::memory::is_allocation;
use super::offload::Offload;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::Accumulation;
use crate::directives::oacc::structure::nests;
use crate::lowering::oacc::auto::{shares_partial_result, stores_to_gangs_own};
use crate::lowering::oacc::schedule::{Schedule, Schedules, Sharing};
use crate::support::layout::byte_size;
use crate::support::report::Report;
use crate::support::report::Status::{Adjusted, Applied};

const LANES: i64 = 128;
const WORKERS: i64 = 4;
/// The lanes of one among several workers, and of a loop whose private data has no known size.
const FEW_LANES: i64 = 32;
/// The most private bytes for each iteration of a loop that gets lanes unasked.
const MODEST_BYTES: i64 = 4096;
/// The most private bytes for the invocations of one gang together.
const GANG_BYTES: i64 = 128 << 20;

/// Who within a gang takes one iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// All who meet the loop run each iteration together.
    Together,
    /// A worker, with all its lanes.
    Workers,
    /// One invocation.
    Lanes,
}

#[derive(Clone, Debug)]
pub struct LoopPlan {
    pub schedule: Schedule,
    pub spread: Spread,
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
        let lanes = if offload.runs_lanes_in_turn() {
            1
        } else {
            LANES.min(offload.limits().workgroup_size.into())
        };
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
            let is_taken =
                |outer| plan.loops.get(&outer).is_some_and(|outer| outer.spread == Spread::Lanes);
            let spread = if nest.ancestors().any(is_taken) {
                Spread::Together
            } else {
                planner.spread(nest)
            };
            let schedule = schedules.of(nest);
            plan.loops.insert(
                nest,
                LoopPlan { schedule, spread, accumulations: schedule.accumulations(nest) },
            );
        }
        let asked = planner.sizes();
        plan.choose_sizes(asked.map(|size| size.and_then(Size::constant)), offload);
        planner.explain(&plan, asked, report);
        plan
    }

    pub fn size(&self) -> i64 {
        self.workers * self.lanes
    }

    /// How many iterations of `nest` a whole gang runs at once.
    pub fn width(&self, nest: Op<'c>) -> i64 {
        match self.loops[&nest].spread {
            Spread::Together => 1,
            Spread::Workers => self.workers,
            Spread::Lanes => self.size(),
        }
    }

    /// Whether `op` is or holds a loop that is spread.
    pub fn spreads(&self, op: Op<'c>) -> bool {
        op.walk()
            .iter()
            .any(|inner| self.loops.get(inner).is_some_and(|each| each.spread != Spread::Together))
    }

    fn choose_sizes(&mut self, [workers, lanes]: [Option<i64>; 2], offload: &Offload) {
        let spread = |how| {
            self.loops.iter().filter(move |(_, each)| each.spread == how).map(|(nest, _)| *nest)
        };
        let private = Vec::from_iter(spread(Spread::Lanes).map(private_bytes));
        if private.is_empty() {
            return;
        }
        let most = i64::from(offload.limits().workgroup_size);
        // Lanes that run in turn only cost, unless each has one iteration and nothing to combine.
        // Then the driver vectorizes across them, where otherwise it vectorizes the loop of one.
        let is_one_each = |nest: Op<'c>| {
            let reduces = Directive::of(nest)
                .is_some_and(|nest| nest.variables().iter().any(|each| each.role.is_reduction()));
            self.loops[&nest].schedule.sharing != Sharing::Whole
                && nest.results().is_empty()
                && !reduces
        };
        // On a CPU every barrier switches among the lanes, and a loop within another has many.
        let is_inner = |nest: Op<'c>| nest.ancestors().any(|outer| self.loops.contains_key(&outer));
        let meets_often = offload.limits().is_emulated && spread(Spread::Lanes).all(is_inner);
        let has_use = !offload.runs_lanes_in_turn()
            || private.len() == 1 && spread(Spread::Lanes).all(is_one_each);
        let workers = workers.unwrap_or(if has_use && spread(Spread::Workers).count() > 0 {
            WORKERS
        } else {
            1
        });
        let lanes = lanes.unwrap_or(match workers > 1 || private.contains(&None) || meets_often {
            _ if !has_use => 1,
            true => FEW_LANES,
            false => LANES,
        });
        let room = GANG_BYTES / private.into_iter().flatten().fold(1, i64::saturating_add);
        (self.workers, self.lanes) = (workers.clamp(1, most), lanes.clamp(1, most));
        while self.size() > most.min(room).max(1) {
            let larger =
                if self.workers > self.lanes { &mut self.workers } else { &mut self.lanes };
            *larger /= 2;
        }
    }
}

/// Whether a copy of `variable` costs little.
pub fn is_modest(variable: Value<'_>) -> bool {
    byte_size(variable.ty()).is_some_and(|bytes| bytes <= MODEST_BYTES)
}

/// The bytes that one iteration of `nest` has for itself, if that is known.
fn private_bytes(nest: Op<'_>) -> Option<i64> {
    let own = |op: Op<'_>| match Directive::of(op) {
        Some(directive) => {
            Vec::from_iter(directive.variables().iter().map(|each| byte_size(each.value.ty())))
        }
        None => Vec::from_iter(is_allocation(op).then(|| byte_size(op.result(0).ty()))),
    };
    nest.walk().into_iter().flat_map(own).try_fold(0i64, |sum, bytes| sum.checked_add(bytes?))
}

impl<'c> Planner<'_, 'c> {
    fn settings(&self, op: Op<'c>) -> Settings<'c> {
        Directive::of(op).expect("a sealed construct").settings(self.device)
    }

    fn spread(&self, nest: Op<'c>) -> Spread {
        let inner = nests(nest);
        let asking = Vec::from_iter(inner.iter().copied().filter(|inner| self.asks(*inner)));
        if self.asks(nest) {
            let has_lanes = self.settings(nest).vector.is_none() && !asking.is_empty();
            let splits = has_lanes && asking.iter().all(|inner| is_met_alike(*inner, nest));
            return if splits { Spread::Workers } else { Spread::Lanes };
        }
        // A gang loop leaves the lanes to a loop within it, and any other loop takes them.
        let is_gangs = self.schedules.of(nest).sharing != Sharing::Whole;
        let leaves_them =
            !asking.is_empty() || is_gangs && inner.iter().any(|inner| self.could_take(*inner));
        let is_within_workers = nest
            .ancestors()
            .any(|outer| outer.is("oacc.nest") && self.launch.contains(outer) && self.asks(outer));
        if self.could_take(nest) && !leaves_them && !is_within_workers {
            Spread::Lanes
        } else {
            Spread::Together
        }
    }

    /// Whether `nest` names `worker` or `vector`, and can have it.
    fn asks(&self, nest: Op<'c>) -> bool {
        let settings = self.settings(nest);
        (settings.worker.is_some() || settings.vector.is_some()) && self.is_safe(nest)
    }

    /// Whether `nest` may get lanes that it has not asked for.
    fn could_take(&self, nest: Op<'c>) -> bool {
        self.is_safe(nest)
            && !stores_to_gangs_own(nest, self.launch)
            && private_bytes(nest).is_some_and(|bytes| bytes <= MODEST_BYTES)
    }

    /// Whether several invocations can run `nest` without reducing into one place.
    fn is_safe(&self, nest: Op<'c>) -> bool {
        let mut variables =
            nests(nest).into_iter().filter_map(Directive::of).flat_map(|inner| inner.variables());
        self.schedules.of(nest).is_parallel
            && !shares_partial_result(nest)
            && !variables.any(|each| each.role.is_reduction() && is_invariant(each.value, nest))
    }

    /// The workers and the lanes that the launch or its loops ask for.
    fn sizes(&self) -> [Option<Size<'c>>; 2] {
        let (own, loops) = (
            self.settings(self.launch),
            Vec::from_iter(nests(self.launch).into_iter().map(|nest| self.settings(nest))),
        );
        [
            loops.iter().find_map(|each| each.worker.flatten()).or(own.num_workers),
            loops.iter().find_map(|each| each.vector.flatten()).or(own.vector_length),
        ]
    }

    fn explain(&self, plan: &Plan<'c>, asked: [Option<Size<'c>>; 2], report: &mut Report<'c>) {
        let (own, given) = (self.settings(self.launch), [plan.workers, plan.lanes]);
        let mut compare = |op, subject: &str, size: Option<Size>, level: usize| {
            let why = match size.map(Size::constant) {
                Some(size) if size == Some(given[level]) => return,
                None => return,
                _ if plan.size() == 1 && !plan.spreads(self.launch) => "no loop can use more",
                Some(None) => "the size of a workgroup is fixed before it runs",
                _ if size != asked[level] => "one kernel has one size",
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
            let (settings, LoopPlan { schedule, spread, .. }) =
                (self.settings(nest), &plan.loops[&nest]);
            let is_within_workers = nest.ancestors().any(|outer| {
                plan.loops.get(&outer).is_some_and(|each| each.spread == Spread::Workers)
            });
            let count = if is_within_workers { plan.lanes } else { plan.width(nest) };
            let named = [settings.worker.map(|_| "worker"), settings.vector.map(|_| "vector")];
            let (status, detail) = match spread {
                Spread::Workers => {
                    (Applied, format!("{} workers share the iterations", plan.workers))
                }
                Spread::Lanes => (Applied, format!("{count} invocations share the iterations")),
                _ if schedule.mode == Mode::Seq => continue,
                _ if !schedule.is_parallel => {
                    (Adjusted, "one, since the loop runs in order".to_owned())
                }
                _ if !self.is_safe(nest) => (
                    Adjusted,
                    "one, since its iterations update a reduction that it does not name".to_owned(),
                ),
                _ => (
                    Adjusted,
                    "one, since the workers do not all reach it alike, and so have taken the lanes"
                        .to_owned(),
                ),
            };
            if named == [None; 2] && *spread == Spread::Lanes {
                report.record(nest, "vector", status, format!("implied; {detail}"));
            }
            named
                .into_iter()
                .flatten()
                .for_each(|level| report.record(nest, level, status, &detail));
        }
    }
}

/// Whether every iteration of `outer` reaches `inner` equally often.
fn is_met_alike<'c>(inner: Op<'c>, outer: Op<'c>) -> bool {
    let is_fixed =
        |values: Vec<Value<'c>>| values.into_iter().all(|value| is_invariant(value, outer));
    inner.ancestors().take_while(|op| *op != outer).all(|op| match (op.name(), Directive::of(op)) {
        (_, Some(nest)) => is_fixed(
            nest.counters().iter().flat_map(|each| [each.from, each.bound, each.step]).collect(),
        ),
        ("scf.for", _) => is_fixed(Loop { op }.bounds()),
        ("scf.if", _) => is_fixed(op.operands()),
        _ => false,
    })
}
