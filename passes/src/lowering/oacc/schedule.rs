//! Decides how each loop runs.

use std::collections::HashMap;

use melior::ir::{Attribute, Location};
use pragmata_dialects::ir::{ContextExt, Op, TypeExt, Value};
use pragmata_dialects::oacc::{Compute, Directive, Gang, Level, Mode, Settings, Size};
use pragmata_targets::Family;

use super::device_types::device_types;
use super::{auto, explain};
use crate::analysis::calls::{callee, has_body, is_call, is_too_much_to_inline};
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{self, Accumulation};
use crate::directives::oacc::marks::reason_for_order;
use crate::directives::oacc::routine::Routines;
use crate::directives::oacc::seal::adopt;
use crate::directives::oacc::structure::{mode, nests};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::inline::{can_inline, inline};
use crate::support::report::Report;

/// Marks a loop that came into its compute construct with the body of a routine.
const ORPHANED: &str = "oacc.orphaned";

/// The most lanes that LLVM can be asked for: 16 vectors of 64.
const MAX_LANES: i64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Every gang that meets the loop runs all of it.
    Whole,
    /// The gangs along a dimension share it, if the loop's own `if` allows.
    Gangs(u8),
    /// It was meant for the gangs along a dimension but must run in order, so the first takes it.
    FirstGang(u8),
    /// The workers of the only gang share it. They run as the gangs of a launch of its own.
    Workers,
}

/// A request for vector lanes.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    /// The lanes to run at once, if the program names a constant.
    pub count: Option<i64>,
    /// Whether that is what the program names, or it names nothing.
    pub is_as_asked: bool,
    /// Whether LLVM may take the iterations for independent without looking.
    pub is_promised: bool,
}

impl Lanes {
    fn new(length: Option<Size<'_>>, is_promised: bool) -> Self {
        let asked = length.and_then(Size::constant);
        let count = asked.map(|asked| 1 << asked.clamp(1, MAX_LANES).ilog2());
        Self {
            count,
            is_as_asked: length.is_none() || asked.is_some() && count == asked,
            is_promised,
        }
    }
}

/// It holds no values, since lowering other constructs replaces them.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub sharing: Sharing,
    pub lanes: Option<Lanes>,
    pub mode: Mode,
    /// Whether iterations may run at once, if the loop's own `if` allows.
    pub is_parallel: bool,
    /// Whether the iterations may run in another order, as tiling makes them.
    pub may_reorder: bool,
    /// Whether every gang meets the loop, and so may reduce into the same variable.
    pub meets_all_gangs: bool,
}

impl Schedule {
    /// How the results of those who share `nest` are to be combined, for each carried value. In a
    /// loop that runs in order, or for a value that never changes, the first one's is the result.
    pub fn accumulations(self, nest: Op<'_>) -> Vec<Accumulation> {
        let the_loop = Loop { op: nest };
        let of = |carried| match self.is_parallel {
            true => reduction::of_carried(the_loop, carried)
                .expect("only loops that reduce are parallel"),
            false => Accumulation::Unchanged,
        };
        the_loop.carried().iter().map(of).collect()
    }

    /// Whether the loop may be shared out, where that is not simply so.
    pub fn may_share<'c>(self, place: Builder<'c>, settings: &Settings<'c>) -> Option<Value<'c>> {
        match self.sharing {
            Sharing::FirstGang(_) => Some(place.integer(place.context().int_type(1), 0)),
            _ => settings.condition,
        }
    }
}

impl Sharing {
    pub fn dimension(self) -> Option<u8> {
        match self {
            Self::Whole => None,
            Self::Workers => Some(1),
            Self::Gangs(dimension) | Self::FirstGang(dimension) => Some(dimension),
        }
    }
}

#[derive(Default)]
pub struct Schedules<'c> {
    loops: HashMap<Op<'c>, Schedule>,
    /// The launches that must make do with one gang, and why.
    single: HashMap<Op<'c>, &'c str>,
}

impl<'c> Schedules<'c> {
    /// Schedules every loop in `ops`, which stand in `root`. Routines with gang loops are inlined
    /// where gangs call them.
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

    pub fn of(&self, nest: Op<'c>) -> Schedule {
        self.loops[&nest]
    }

    /// Why `launch` must make do with one gang, if it must.
    pub fn needs_single_gang(&self, launch: Op<'c>) -> Option<&'c str> {
        self.single.get(&launch).copied()
    }

    /// The loops of `launch` that are dealt out along a dimension and stand in no other such.
    pub fn outermost_gang_nests(&self, launch: Op<'c>) -> Vec<Op<'c>> {
        let mut all = nests(launch);
        all.retain(|nest| self.of(*nest).sharing.dimension().is_some());
        all.iter()
            .copied()
            .filter(|nest| !nest.ancestors().any(|outer| all.contains(&outer)))
            .collect()
    }

    /// Where the gangs of `launch` go if it names no number. There must be one dimension for all
    /// the outermost gang loops, or else some gangs would only repeat the work of others.
    pub fn dimension_to_fill(&self, launch: Op<'c>) -> Option<u8> {
        let has_work =
            nests(launch).iter().any(|nest| matches!(self.of(*nest).sharing, Sharing::Gangs(_)));
        let mut dimensions = self
            .outermost_gang_nests(launch)
            .into_iter()
            .map(|nest| self.of(nest).sharing.dimension());
        dimensions.next().filter(|first| has_work && dimensions.all(|other| other == *first))?
    }

    /// How the gangs' own versions of `value`, which their launch yields, make its result. The
    /// results of `exchanging` loops are the same in all of them.
    pub fn across_gangs(&self, value: Value<'c>, exchanging: &[Op<'c>]) -> Accumulation {
        let is_partial =
            |nest: &Op<'c>| self.of(*nest).sharing != Sharing::Whole && !exchanging.contains(nest);
        let nest = value.defined_by("oacc.nest").filter(is_partial);
        nest.map_or(Accumulation::Unchanged, |nest| {
            self.of(nest).accumulations(nest)[value.position()]
        })
    }

    /// The gang loops whose results do more than leave `launch`.
    pub fn exchanging_nests(&self, launch: Op<'c>) -> Vec<Op<'c>> {
        let only_leaves = |user: Op| user.is("oacc.yield") && user.block() == launch.body();
        let exchanges = |nest: &Op<'c>| {
            self.of(*nest).sharing != Sharing::Whole
                && !nest.results().into_iter().flat_map(Value::users).all(only_leaves)
        };
        nests(launch).into_iter().filter(exchanges).collect()
    }
}

/// What the code around a loop leaves to it.
#[derive(Clone, Default)]
struct Scope<'c> {
    launch: Option<(Op<'c>, Compute)>,
    sizes: Settings<'c>,
    /// The dimensions from 1 up to this one are not shared out yet.
    free_dimensions: u8,
    /// Whether one gang runs here, which leaves the threads to its workers.
    is_alone: bool,
}

struct Scheduler<'a, 'c> {
    is_cpu: bool,
    /// The device types to which the target answers.
    device: &'static [&'static str],
    routines: Routines<'c>,
    report: &'a mut Report<'c>,
    found: Schedules<'c>,
    inlining: Vec<Op<'c>>,
    /// The loops with no directive in the `kernels` construct in hand, and why each that is not
    /// shared out is not.
    plain: Vec<(Location<'c>, Option<String>)>,
}

impl<'c> Scheduler<'_, 'c> {
    fn visit(&mut self, parent: Op<'c>, scope: &Scope<'c>) {
        self.visit_all(parent.blocks().into_iter().flat_map(|block| block.ops()).collect(), scope);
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
                None if self.is_worth_adopting(op, scope) => {
                    let nest = adopt(Loop { op });
                    let schedule = Schedule {
                        sharing: Sharing::Gangs(1),
                        lanes: None,
                        mode: Mode::Seq,
                        is_parallel: true,
                        may_reorder: false,
                        meets_all_gangs: true,
                    };
                    auto::guard(nest, &auto::prove(Loop { op: nest }).unwrap_or_default());
                    self.found.loops.insert(nest, schedule);
                    self.visit(
                        nest,
                        &Scope { free_dimensions: 0, is_alone: false, ..scope.clone() },
                    );
                }
                None => self.visit(op, scope),
            }
        }
    }

    /// Whether `op` is a loop with no directive that `kernels` can share out. With no directive
    /// there is no leave to reorder floats, and an innermost loop within another is too little for
    /// a CPU to launch.
    fn is_worth_adopting(&mut self, op: Op<'c>, scope: &Scope<'c>) -> bool {
        let Some((launch, Compute::Kernels)) = scope.launch else { return false };
        let the_loop = Loop { op };
        let is_candidate = op.is("scf.for")
            && scope.free_dimensions > 0
            && !(self.is_cpu
                && the_loop.is_innermost()
                && Loop::around(op).is_some_and(|outer| launch.contains(outer.op)))
            && self.routines.level_within(op, self.device) < Some(Level::Gang(1));
        if !is_candidate {
            return false;
        }
        let obstacle = match op.results().iter().all(|result| result.ty().integer_width().is_some())
        {
            true => auto::prove(the_loop).err(),
            false => Some("it carries a value that may not be reordered".to_owned()),
        };
        self.plain.push((op.location(), obstacle.clone()));
        obstacle.is_none()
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
        self.visit(op, &Scope { launch: Some((op, compute)), sizes, free_dimensions, is_alone });

        let plain = std::mem::take(&mut self.plain);
        if self.is_cpu {
            let fills = self.found.dimension_to_fill(op).is_some();
            explain::threads(self.report, launch, self.found.needs_single_gang(op), fills);
        }
        explain::launch(self.report, launch, &plain);
    }

    /// Whether a loop within `parent`, or in a routine called there, may be shared among gangs.
    fn may_take_gangs(&self, parent: Op<'c>) -> bool {
        parent.blocks().into_iter().flat_map(|block| block.ops()).any(|op| {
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
            if let Some(function) =
                callee(call).filter(|function| !self.is_cpu && has_body(*function))
            {
                self.inline(call, function, &Scope { free_dimensions: 0, ..scope.clone() });
            }
            return;
        };
        // A routine that cannot be told which gang it is would run all its iterations in each.
        let is_recursive = self.inlining.contains(&function) || function.contains(call);
        let obstacle = if is_recursive || !can_inline(call, function) {
            Some("a gang routine that it calls is recursive, external or called indirectly")
        } else {
            is_too_much_to_inline(function)
                .then_some("a gang routine that it calls is too large to inline")
        };
        if let Some(why) = obstacle {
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

    /// Schedules one loop, and returns what it leaves to those within it.
    fn schedule(&mut self, nest: &Directive<'c>, scope: &Scope<'c>) -> Scope<'c> {
        let (op, settings) = (nest.op, nest.settings(self.device));
        let compute = scope.launch.map(|(_, compute)| compute);
        let is_orphaned = op.has_attribute(ORPHANED) && compute != Some(Compute::Serial);
        let mode = mode(&settings, compute.filter(|_| !is_orphaned));
        // Sealing checked the carried values, but a later pass may have disguised a reduction.
        let is_in_doubt = mode == Mode::Auto
            || mode == Mode::Independent
                && (reason_for_order(op).is_some() || !auto::only_reduces(Loop { op }));
        let proof = is_in_doubt.then(|| match reason_for_order(op) {
            Some(why) => Err(why.to_owned()),
            None => auto::prove(Loop { op }),
        });
        let is_parallel = mode != Mode::Seq && proof.as_ref().is_none_or(Result::is_ok);
        let checks = proof.clone().and_then(Result::ok).unwrap_or_default();

        let reduces =
            !nest.carried().is_empty() || nest.variables().iter().any(|v| v.role.is_reduction());
        let takes_gangs_unasked = settings.levels().is_empty()
            && !(reduces && (is_orphaned || scope.sizes.num_gangs.len() > 1))
            && self.routines.level_within(op, self.device) < Some(Level::Gang(1));
        let gang = (settings.gang.or(takes_gangs_unasked.then(Gang::default)))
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
            && is_in_doubt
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
        let lanes = (settings.vector.is_some() && mode != Mode::Seq)
            .then(|| Lanes::new(length, is_promised));

        let free_dimensions = match sharing.dimension() {
            _ if is_parallel && (settings.worker.is_some() || settings.vector.is_some()) => 0,
            Some(dimension) => dimension - 1,
            None => scope.free_dimensions,
        };
        let meets_all_gangs = sharing != Sharing::Whole || scope.free_dimensions == 3;
        let schedule = Schedule {
            sharing,
            lanes,
            mode,
            is_parallel,
            may_reorder: is_promised,
            meets_all_gangs,
        };
        if !checks.is_empty() && (sharing != Sharing::Whole || !self.is_cpu) {
            auto::guard(op, &checks);
        }
        explain::nest(self.report, op, &settings, schedule, compute, proof);
        if self.is_cpu {
            explain::workers_and_lanes(self.report, op, &settings, schedule);
        }
        explain::shape(self.report, nest, &settings, schedule);
        self.found.loops.insert(op, schedule);
        let is_alone = scope.is_alone
            && sharing != Sharing::Workers
            && !(under_kernels && sharing != Sharing::Whole);
        Scope { free_dimensions, is_alone, ..scope.clone() }
    }
}
