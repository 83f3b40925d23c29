//! Assigns gangs, workers and lanes to loops. On the way it inlines the routines that need their
//! caller's gangs.

use std::collections::HashMap;

use pragmata_dialects::oacc::{Compute, Directive, Gang, Level, Mode, Settings};
use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use super::device_types::device_types;
use super::explain::Explainer;
use super::schedule::{Lanes, Schedule, Schedules, Sharing};
use super::{auto, implicit_lanes};
use crate::analysis::calls::{callee, has_body, is_call, is_too_much_to_inline};
use crate::analysis::loops::Loop;
use crate::directives::oacc::marks::reason_for_order;
use crate::directives::oacc::routine::Routines;
use crate::directives::oacc::structure::{mode, nests};
use crate::rewrite::inline::{can_inline, inline};
use crate::support::report::Report;

/// Marks a loop that came into its compute construct with the body of a routine.
const ORPHANED: &str = "oacc.orphaned";

impl<'c> Schedules<'c> {
    /// Schedules every loop in `ops`, which stand in `root`.
    pub fn decide(
        root: Op<'c>,
        ops: &[Op<'c>],
        family: Family,
        always_fork: bool,
        report: &mut Report<'c>,
    ) -> Self {
        let routines = Routines::of(root);
        let mut scheduler = Scheduler {
            is_cpu: family == Family::Cpu,
            spares_tiny_nests: family == Family::Cpu && !always_fork,
            device: device_types(family),
            routines,
            report,
            found: Self::default(),
            inlining: Vec::new(),
            refusals: HashMap::new(),
            plain: Vec::new(),
        };
        scheduler.visit_all(ops.to_vec(), &Scope::default());
        scheduler.found
    }
}

/// The parallelism that the code around a loop has not used yet.
#[derive(Clone, Default)]
pub(super) struct Scope<'c> {
    pub launch: Option<(Op<'c>, Compute)>,
    pub sizes: Settings<'c>,
    /// The dimensions from 1 up to this one are not shared out yet.
    pub free_dimensions: u8,
    /// Whether one gang runs here, which leaves the threads to its workers.
    pub is_alone: bool,
    /// Whether the lanes are taken, or are left to `auto`.
    pub has_lanes: bool,
}

pub(super) struct Scheduler<'a, 'c> {
    pub is_cpu: bool,
    /// Whether `kernels` leaves a nest as it is at tiny sizes.
    pub spares_tiny_nests: bool,
    /// The device types that match the target.
    pub device: &'static [&'static str],
    pub routines: Routines<'c>,
    pub report: &'a mut Report<'c>,
    pub found: Schedules<'c>,
    inlining: Vec<Op<'c>>,
    /// For the loops with no directive that have been looked at, why gangs cannot share each.
    pub refusals: HashMap<Loop<'c>, Option<String>>,
    /// What the row of the `kernels` construct being visited says of those loops, by subject.
    pub plain: Vec<(String, String)>,
}

impl<'c> Scheduler<'_, 'c> {
    pub(super) fn visit(&mut self, parent: Op<'c>, scope: &Scope<'c>) {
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
                None if matches!(op.opcode(), scf::ForOp | scf::WhileOp)
                    && matches!(scope.launch, Some((_, Compute::Kernels))) =>
                {
                    self.visit_plain(Loop { op }, scope)
                }
                None => self.visit(op, scope),
            }
        }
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
            let is_fixed = self.found.has_fixed_gangs(op);
            explain.threads(self.found.needs_single_gang(op), fills, is_fixed);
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
