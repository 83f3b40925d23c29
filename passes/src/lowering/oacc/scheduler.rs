//! Assigns gangs, workers and lanes to loops. On the way it inlines the routines that need their
//! caller's gangs, and seals the plain loops that `kernels` shares out.

use pragmata_dialects::oacc::{Compute, Directive, Gang, Level, Mode, Settings};
use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use super::device_types::device_types;
use super::explain::Explainer;
use super::schedule::{Lanes, Schedule, Schedules, Sharing};
use super::{auto, implicit_lanes};
use crate::analysis::calls::{callee, has_body, is_call, is_too_much_to_inline};
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::directives::oacc::marks::reason_for_order;
use crate::directives::oacc::routine::Routines;
use crate::directives::oacc::seal::seal_plain_loop;
use crate::directives::oacc::structure::{mode, nests};
use crate::rewrite::inline::{can_inline, inline};
use crate::support::loop_attrs::LoopFlag;
use crate::support::report::Report;

/// Marks a loop that came into its compute construct with the body of a routine.
const ORPHANED: &str = "oacc.orphaned";

/// Fewer would leave threads idle, or unevenly loaded.
const FEW_ITERATIONS: i64 = 64;

impl<'c> Schedules<'c> {
    /// Schedules every loop in `ops`, which stand in `root`.
    pub fn decide(root: Op<'c>, ops: &[Op<'c>], family: Family, report: &mut Report<'c>) -> Self {
        let routines = Routines::of(root);
        let mut scheduler = Scheduler {
            is_cpu: family == Family::Cpu,
            device: device_types(family),
            routines,
            report,
            found: Self::default(),
            inlining: Vec::new(),
            plain: Vec::new(),
        };
        scheduler.visit_all(ops.to_vec(), &Scope::default());
        scheduler.found
    }
}

/// The parallelism that the code around a loop has not used yet.
#[derive(Clone, Default)]
struct Scope<'c> {
    launch: Option<(Op<'c>, Compute)>,
    sizes: Settings<'c>,
    /// The dimensions from 1 up to this one are not shared out yet.
    free_dimensions: u8,
    /// Whether one gang runs here, which leaves the threads to its workers.
    is_alone: bool,
    has_lanes: bool,
}

struct Scheduler<'a, 'c> {
    is_cpu: bool,
    /// The device types that match the target.
    device: &'static [&'static str],
    routines: Routines<'c>,
    report: &'a mut Report<'c>,
    found: Schedules<'c>,
    inlining: Vec<Op<'c>>,
    /// The loops with no directive in the `kernels` construct being visited. Each that is not
    /// shared out comes with the reason.
    plain: Vec<(Location<'c>, Option<String>)>,
}

impl<'c> Scheduler<'_, 'c> {
    fn visit(&mut self, parent: Op<'c>, scope: &Scope<'c>) {
        self.visit_all(parent.blocks().into_iter().flat_map(Block::ops).collect(), scope);
    }

    fn visit_all(&mut self, ops: Vec<Op<'c>>, scope: &Scope<'c>) {
        for op in ops {
            match Directive::of(op) {
                Some(nest) if nest.is_loop() => {
                    let inner = self.schedule(&nest, scope);
                    self.visit(op, &inner);
                }
                Some(launch) => self.enter(&launch),
                None if is_call(op) => self.call(op, scope),
                None if self.is_worth_sharing(op, scope) => {
                    self.schedule_plain(op, Sharing::Gangs(1), scope);
                }
                None if self.is_worth_lanes(op, scope) => {
                    self.schedule_plain(op, Sharing::Whole, scope)
                }
                None => self.visit(op, scope),
            }
        }
    }

    /// Seals a loop with no directive that is proved independent.
    fn schedule_plain(&mut self, op: Op<'c>, sharing: Sharing, scope: &Scope<'c>) {
        let has_lanes = self.is_worth_lanes(op, scope);
        let mut checks = auto::prove(Loop { op }).unwrap_or_default();
        // A GPU needs far more iterations than one loop has, and a CPU more than a short one has.
        let trips_of = |op| For::of(op).and_then(For::constant_trips).unwrap_or(i64::MAX);
        let mut iterations = trips_of(op);
        let may_join = |inner: Loop<'c>| {
            let needs_more =
                sharing != Sharing::Whole && iterations < FEW_ITERATIONS && !inner.is_innermost();
            iterations = iterations.saturating_mul(trips_of(inner.op));
            let is_candidate =
                (!self.is_cpu || needs_more) && auto::inexact_reduction(inner).is_none();
            let proof = is_candidate.then(|| auto::prove(inner).ok()).flatten();
            let own = proof.filter(|all| all.iter().flatten().all(|it| !it.is_within(op)));
            let Some(mut own) = own else { return false };
            own.retain(|it| !checks.contains(it));
            checks.extend(own);
            true
        };
        let nest = seal_plain_loop(Loop { op }, may_join);
        let schedule = Schedule {
            sharing,
            lanes: has_lanes.then(|| Lanes::implicit(checks.is_empty())),
            mode: Mode::Seq,
            is_parallel: true,
            may_reorder: false,
            meets_all_gangs: sharing != Sharing::Whole,
            is_only_shared: false,
        };
        if sharing != Sharing::Whole {
            auto::guard(nest, &checks);
        }
        self.found.loops.insert(nest, schedule);
        self.visit(
            nest,
            &Scope { free_dimensions: 0, is_alone: false, has_lanes, ..scope.clone() },
        );
    }

    /// Whether `op` is an innermost loop with no directive to which `kernels` gives a CPU's lanes.
    fn is_worth_lanes(&self, op: Op<'c>, scope: &Scope<'c>) -> bool {
        matches!(scope.launch, Some((_, Compute::Kernels)))
            && self.is_cpu
            && !scope.has_lanes
            && op.is(scf::ForOp)
            && (Loop { op }).is_innermost()
            && implicit_lanes::pay(op)
            && auto::prove(Loop { op }).is_ok()
            && auto::inexact_reduction(Loop { op }).is_none()
    }

    /// Whether `op` is a loop with no directive that `kernels` can share out. An innermost loop
    /// within another is too little work for a launch on a CPU.
    fn is_worth_sharing(&mut self, op: Op<'c>, scope: &Scope<'c>) -> bool {
        let Some((launch, Compute::Kernels)) = scope.launch else { return false };
        let the_loop = Loop { op };
        let is_candidate = matches!(op.opcode(), scf::ForOp | scf::WhileOp)
            && scope.free_dimensions > 0
            && !(self.is_cpu
                && the_loop.is_innermost()
                && Loop::around(op).is_some_and(|outer| launch.contains(outer.op)))
            && self.routines.level_within(op, self.device) < Some(Level::Gang(1));
        if !is_candidate {
            return false;
        }
        let refusal = match the_loop.is_while() {
            true => Some("its trip count is not known when it starts".to_owned()),
            false => auto::prove(the_loop).err().or_else(|| auto::inexact_reduction(the_loop)),
        };
        if !LoopFlag::REMAINDER.is_on(op) {
            self.plain.push((op.location(), refusal.clone()));
        }
        refusal.is_none()
    }

    fn enter(&mut self, launch: &Directive<'c>) {
        let (op, compute) = (launch.op, launch.compute().unwrap_or(Compute::Serial));
        let sizes = launch.settings(self.device);
        self.found.single.extend(reason_for_order(op).map(|why| (op, why)));
        let free_dimensions = match compute {
            Compute::Parallel => 3,
            Compute::Kernels => 1,
            Compute::Serial => 0,
        };
        let is_alone = match &sizes.num_gangs[..] {
            _ if compute == Compute::Kernels => true,
            [] => !self.may_take_gangs(op),
            counts => counts.iter().all(|count| count.constant() == Some(1)),
        };
        let scope = Scope {
            launch: Some((op, compute)),
            sizes,
            free_dimensions,
            is_alone,
            has_lanes: false,
        };
        self.visit(op, &scope);

        let mut explain =
            Explainer { report: self.report, directive: launch, settings: &scope.sizes };
        if self.is_cpu {
            let fills = self.found.dimension_to_fill(op).is_some();
            explain.threads(self.found.needs_single_gang(op), fills);
        }
        explain.launch(&std::mem::take(&mut self.plain));
    }

    /// Whether a loop within `parent`, or in a routine called there, may be shared among gangs.
    fn may_take_gangs(&self, parent: Op<'c>) -> bool {
        parent.blocks().into_iter().flat_map(Block::ops).any(|op| {
            match Directive::of(op).map(|inner| (inner.is_loop(), inner.settings(self.device))) {
                Some((false, _)) => false,
                Some((true, nest)) if nest.mode != Some(Mode::Seq) => {
                    nest.gang.is_some() || nest.levels().is_empty()
                }
                _ if is_call(op) => self.routines.gang_callee(op, self.device).is_some(),
                _ => self.may_take_gangs(op),
            }
        })
    }

    /// Brings a routine that may share its loops among gangs into the construct that has them. A
    /// GPU needs every other routine there too, for its lanes to meet at the same barriers.
    fn call(&mut self, call: Op<'c>, scope: &Scope<'c>) {
        let gang_callee =
            (scope.free_dimensions > 0).then(|| self.routines.gang_callee(call, self.device));
        let Some(function) = gang_callee.flatten() else {
            if let Some(function) = callee(call).filter(|it| !self.is_cpu && has_body(*it)) {
                self.inline(call, function, &Scope { free_dimensions: 0, ..scope.clone() });
            }
            return;
        };
        // A routine that cannot be told which gang it is would run all its iterations in each.
        let is_recursive = self.inlining.contains(&function) || function.contains(call);
        let refusal = if is_recursive || !can_inline(call, function) {
            Some("a gang routine that it calls is recursive, external or called indirectly")
        } else {
            is_too_much_to_inline(function)
                .then_some("a gang routine that it calls is too large to inline")
        };
        if let Some(why) = refusal {
            self.found.single.extend(scope.launch.map(|(launch, _)| (launch, why)));
            return;
        }
        self.inline(call, function, scope);
    }

    fn inline(&mut self, call: Op<'c>, function: Op<'c>, scope: &Scope<'c>) {
        let body = inline(call, function);
        for nest in nests(body) {
            nest.set_attribute(ORPHANED, Attribute::unit(body.context()));
        }
        self.inlining.push(function);
        self.visit(body, scope);
        self.inlining.pop();
    }

    /// Schedules one loop, and returns the scope of those within it.
    fn schedule(&mut self, nest: &Directive<'c>, scope: &Scope<'c>) -> Scope<'c> {
        let (op, settings) = (nest.op, nest.settings(self.device));
        let compute = scope.launch.map(|(_, compute)| compute);
        let is_orphaned = op.has_attribute(ORPHANED) && compute != Some(Compute::Serial);
        let mode = mode(&settings, compute.filter(|_| !is_orphaned));
        // Sealing checked the carried values, but a later pass may have disguised a reduction.
        let needs_proof = mode == Mode::Auto
            || mode == Mode::Independent
                && (reason_for_order(op).is_some() || !auto::only_reduces(Loop { op }));
        let proof = needs_proof.then(|| match reason_for_order(op) {
            Some(why) => Err(why.to_owned()),
            None => auto::prove(Loop { op }),
        });
        let is_parallel = mode != Mode::Seq && proof.as_ref().is_none_or(Result::is_ok);
        let checks = proof.clone().and_then(Result::ok).unwrap_or_default();

        let reduces =
            !nest.carried().is_empty() || nest.variables().iter().any(|v| v.role.is_reduction());
        let has_implicit_gang = settings.levels().is_empty()
            && !(reduces && (is_orphaned || scope.sizes.num_gangs.len() > 1))
            && self.routines.level_within(op, self.device) < Some(Level::Gang(1));
        let gang = (settings.gang.or(has_implicit_gang.then(Gang::default)))
            .filter(|gang| mode != Mode::Seq && gang.level() <= Level::Gang(scope.free_dimensions));
        let workers = settings.worker.and_then(|own| own.or(scope.sizes.num_workers));
        let has_workers = self.is_cpu
            && is_parallel
            && scope.is_alone
            && !auto::shares_partial_result(op)
            && workers.is_some_and(|count| count.constant() != Some(1));
        let under_kernels = compute == Some(Compute::Kernels);
        let sharing = match gang.map(|gang| gang.dim.unwrap_or(1)) {
            _ if has_workers && !(under_kernels && gang.is_some()) => Sharing::Workers,
            Some(dimension) if is_parallel => Sharing::Gangs(dimension),
            Some(dimension) if compute == Some(Compute::Parallel) => Sharing::FirstGang(dimension),
            _ => Sharing::Whole,
        };

        if let Some((launch, Compute::Parallel)) = scope.launch
            && needs_proof
            && matches!(sharing, Sharing::Gangs(_) | Sharing::FirstGang(_))
            && auto::writes_gangs_own(op, launch)
        {
            let why = match mode {
                Mode::Auto => "an 'auto' loop writes a variable that each gang has for itself",
                _ => "a loop that keeps its order writes a variable that each gang has for itself",
            };
            self.found.single.entry(launch).or_insert(why);
        }

        let length = settings.vector.flatten().or(scope.sizes.vector_length);
        // With its `if` false a construct is plain code, and that may be why it has the `if`.
        let is_promised = is_parallel && checks.is_empty() && scope.sizes.condition.is_none();
        let are_lanes_promised = is_promised && !auto::hides_shared_copy(op);
        let may_choose_lanes =
            self.is_cpu && are_lanes_promised && !scope.has_lanes && settings.tile.is_empty();
        let lanes = match settings.vector {
            Some(_) => (mode != Mode::Seq).then(|| Lanes::new(length, are_lanes_promised)),
            None => (may_choose_lanes && implicit_lanes::pay(op)).then(|| Lanes::implicit(true)),
        };

        let free_dimensions = match sharing.dimension() {
            _ if is_parallel && (settings.worker.is_some() || settings.vector.is_some()) => 0,
            Some(dimension) => dimension - 1,
            None => scope.free_dimensions,
        };
        let meets_all_gangs = sharing != Sharing::Whole || scope.free_dimensions == 3;
        let may_reorder = is_promised;
        let schedule = Schedule {
            sharing,
            lanes,
            mode,
            is_parallel,
            may_reorder,
            meets_all_gangs,
            is_only_shared: false,
        };
        if !checks.is_empty() && (sharing != Sharing::Whole || !self.is_cpu) {
            auto::guard(op, &checks);
        }
        let mut explain = Explainer { report: self.report, directive: nest, settings: &settings };
        explain.nest(schedule, compute, proof);
        if self.is_cpu {
            explain.workers_and_lanes(schedule);
        }
        explain.collapse_and_tile(schedule);
        self.found.loops.insert(op, schedule);
        let is_alone = scope.is_alone
            && sharing != Sharing::Workers
            && !(under_kernels && sharing != Sharing::Whole);
        let has_lanes = scope.has_lanes || lanes.is_some();
        Scope { free_dimensions, is_alone, has_lanes, ..scope.clone() }
    }
}
