//! Decides how each loop runs, and says so in the report.

use std::collections::HashMap;

use melior::ir::{Attribute, Location};
use pragmata_dialects::ir::{Op, TypeExt, types_of};
use pragmata_dialects::oacc::{Compute, Directive, Gang, Level, Mode, OaccClause, Settings, Size};

use super::{CPU, auto};
use crate::analysis::calls::{addressed, callee, has_body, is_call};
use crate::analysis::loops::Loop;
use crate::builder::Builder;
use crate::oacc::routine::Routines;
use crate::oacc::seal::adopt;
use crate::oacc::structure::{mode, within_same_construct};
use crate::report::{Report, Status, line_of};

/// Marks a loop that came into its compute construct with the body of a routine.
const ORPHANED: &str = "oacc.orphaned";

/// The most lanes that LLVM can be asked for.
const MAX_LANES: i64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Every gang that meets the loop runs all of it.
    Whole,
    /// The gangs along a dimension share it, if the loop's own `if` allows.
    Gangs(u8),
    /// It was meant for the gangs along a dimension but must run in order, so the first takes it.
    FirstGang(u8),
}

/// A request for vector lanes.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    pub width: Option<i64>,
    /// Whether LLVM may take the iterations for independent without looking.
    pub is_promised: bool,
}

/// It holds no values, since lowering other constructs replaces them.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub sharing: Sharing,
    pub lanes: Option<Lanes>,
    pub mode: Mode,
    /// Whether the iterations may run in another order, as tiling makes them.
    pub may_reorder: bool,
}

impl Sharing {
    pub fn dimension(self) -> Option<u8> {
        match self {
            Self::Whole => None,
            Self::Gangs(dimension) | Self::FirstGang(dimension) => Some(dimension),
        }
    }
}

#[derive(Default)]
pub struct Schedules<'c> {
    loops: HashMap<Op<'c>, Schedule>,
    /// The launches that must make do with one gang.
    single: Vec<Op<'c>>,
}

impl<'c> Schedules<'c> {
    /// Schedules every loop under `root`. Routines with gang loops are inlined where gangs call them.
    pub fn decide(root: Op<'c>, report: &mut Report<'c>) -> Self {
        let routines = Routines::of(root);
        let mut scheduler = Scheduler {
            routines,
            report,
            found: Self::default(),
            addressed: addressed(root),
            inlining: Vec::new(),
            adopted: Vec::new(),
        };
        scheduler.visit(root, &Scope::default());
        scheduler.found
    }

    pub fn of(&self, nest: Op<'c>) -> Schedule {
        self.loops[&nest]
    }

    pub fn needs_single_gang(&self, launch: Op<'c>) -> bool {
        self.single.contains(&launch)
    }
}

/// What the code around a loop leaves to it.
#[derive(Clone, Default)]
struct Scope<'c> {
    launch: Option<(Op<'c>, Compute)>,
    sizes: Settings<'c>,
    /// The dimensions from 1 up to this one are not shared out yet.
    free_dimensions: u8,
}

struct Scheduler<'a, 'c> {
    routines: Routines<'c>,
    report: &'a mut Report<'c>,
    found: Schedules<'c>,
    /// The functions that an indirect call may reach.
    addressed: Vec<Op<'c>>,
    inlining: Vec<Op<'c>>,
    /// Where the loops are that the `kernels` construct in hand has shared out unasked.
    adopted: Vec<Location<'c>>,
}

impl<'c> Scheduler<'_, 'c> {
    fn visit(&mut self, parent: Op<'c>, scope: &Scope<'c>) {
        for op in parent.blocks().into_iter().flat_map(|block| block.ops()) {
            match Directive::of(op) {
                Some(nest) if nest.is_loop() => {
                    let inner = self.schedule(&nest, scope);
                    self.visit(op, &inner);
                }
                Some(launch) => self.enter(&launch),
                None if is_call(op) && scope.free_dimensions > 0 => self.call(op, scope),
                None if self.is_worth_adopting(op, scope) => {
                    self.adopted.push(op.location());
                    let nest = adopt(Loop { op });
                    let schedule = Schedule {
                        sharing: Sharing::Gangs(1),
                        lanes: None,
                        mode: Mode::Seq,
                        may_reorder: false,
                    };
                    auto::guard(nest, &auto::prove(Loop { op: nest }).unwrap_or_default());
                    self.found.loops.insert(nest, schedule);
                    self.visit(nest, &Scope { free_dimensions: 0, ..scope.clone() });
                }
                None => self.visit(op, scope),
            }
        }
    }

    /// Whether `op` is a loop with no directive that `kernels` can share out. With no directive there
    /// is no leave to reorder floats, and an innermost loop within another is too little to launch.
    fn is_worth_adopting(&self, op: Op<'c>, scope: &Scope<'c>) -> bool {
        let Some((launch, Compute::Kernels)) = scope.launch else { return false };
        let the_loop = Loop { op };
        op.is("scf.for")
            && scope.free_dimensions > 0
            && !(the_loop.is_innermost()
                && Loop::around(op).is_some_and(|outer| launch.contains(outer.op)))
            && op.results().iter().all(|result| result.ty().integer_width().is_some())
            && self.routines.level_within(op, CPU) < Some(Level::Gang(1))
            && auto::prove(the_loop).is_ok()
    }

    fn enter(&mut self, launch: &Directive<'c>) {
        let (op, compute) = (launch.op, launch.compute().unwrap_or(Compute::Serial));
        let sizes = launch.settings(CPU);
        let free_dimensions = match compute {
            Compute::Parallel => 3,
            Compute::Kernels => 1,
            Compute::Serial => 0,
        };
        self.visit(
            op,
            &Scope { launch: Some((op, compute)), sizes: sizes.clone(), free_dimensions },
        );

        let detail = match (compute, &sizes.num_gangs[..]) {
            (Compute::Serial, _) => "runs in order on the calling thread".to_owned(),
            (Compute::Kernels, _) => "each loop that gangs share is a launch of its own".to_owned(),
            (_, []) => "a gang for each thread shares its gang loops".to_owned(),
            (_, counts) => {
                let count = |size: &Size| size.constant().map_or("N".to_owned(), |n| n.to_string());
                format!("gangs: {}", Vec::from_iter(counts.iter().map(count)).join(" x "))
            }
        };
        match self.found.needs_single_gang(op) {
            true => self.report.record(
                op,
                "",
                Status::Adjusted,
                "one gang, since a gang routine that it calls is recursive, external or called indirectly",
            ),
            false => self.report.record(op, "", Status::Applied, detail),
        }
        for place in std::mem::take(&mut self.adopted) {
            let subject = format!("the loop{}", line_of(place));
            self.report.record(
                op,
                subject,
                Status::Applied,
                "it is independent, so gangs share it",
            );
        }
        if sizes.condition.is_some() {
            self.report.record(
                op,
                "if",
                Status::Applied,
                "when false, one gang on the calling thread",
            );
        }
        if sizes.num_workers.is_some_and(|count| count.constant() != Some(1)) {
            self.report.record(
                op,
                "num_workers",
                Status::Adjusted,
                "a gang on a CPU has one worker",
            );
        }
        for (clause, _) in
            launch.clauses.iter().filter(|(_, meaning)| *meaning == OaccClause::Queue)
        {
            self.report.record(
                op,
                clause.name,
                Status::Adjusted,
                "every construct runs synchronously",
            );
        }
    }

    /// Brings a routine that may share its loops among gangs into the construct that has them.
    fn call(&mut self, call: Op<'c>, scope: &Scope<'c>) {
        let Some(function) =
            self.candidates(call).into_iter().find(|each| self.wants_gangs(*each, &mut Vec::new()))
        else {
            return;
        };
        // A routine that cannot be told which gang it is would run all its iterations in each.
        let is_recursive = self.inlining.contains(&function) || function.contains(call);
        if is_recursive || !call.is("func.call") || !has_body(function) {
            self.found.single.extend(scope.launch.map(|(launch, _)| launch));
            return;
        }
        let place = Builder::before(call);
        let wrapper = place.op("scf.execute_region").results(&types_of(&call.results()));
        let wrapper = wrapper.regions(1).build();
        let (inside, _) = place.enter(wrapper.region(0), &[]);
        let copy = place.copy(function);
        for nest in within_same_construct(copy).into_iter().filter(|op| op.is("oacc.nest")) {
            nest.set_attribute(ORPHANED, Attribute::unit(call.context()));
        }
        let results = inside.splice(copy.region(0), &call.operands(), "func.return");
        inside.op("scf.yield").operands(&results).build();
        copy.erase();
        call.replace_with(&wrapper.results());

        self.inlining.push(function);
        self.visit(wrapper, scope);
        self.inlining.pop();
    }

    /// The functions that `call` may call.
    fn candidates(&self, call: Op<'c>) -> Vec<Op<'c>> {
        callee(call).map_or_else(|| self.addressed.clone(), |function| vec![function])
    }

    /// Whether `function` is a gang routine, or an implicit one, with a loop that gangs could share.
    fn wants_gangs(&self, function: Op<'c>, seen: &mut Vec<Op<'c>>) -> bool {
        let is_finer = self.routines.get(function).is_some()
            && self.routines.level(function, CPU) < Some(Level::Gang(1));
        if is_finer || seen.contains(&function) {
            return false;
        }
        if !has_body(function) {
            return self.routines.get(function).is_some();
        }
        seen.push(function);
        within_same_construct(function).into_iter().any(|op| match Directive::of(op) {
            Some(nest) => {
                let settings = nest.settings(CPU);
                settings.gang.is_some()
                    || settings.levels().is_empty() && settings.mode != Some(Mode::Seq)
            }
            None if is_call(op) => {
                self.candidates(op).into_iter().any(|inner| self.wants_gangs(inner, seen))
            }
            None => false,
        })
    }

    /// Schedules one loop, and returns what it leaves to those within it.
    fn schedule(&mut self, nest: &Directive<'c>, scope: &Scope<'c>) -> Scope<'c> {
        let (op, settings) = (nest.op, nest.settings(CPU));
        let compute = scope.launch.map(|(_, compute)| compute);
        let is_orphaned = op.has_attribute(ORPHANED) && compute != Some(Compute::Serial);
        let mode = mode(&settings, compute.filter(|_| !is_orphaned));
        let proof = (mode == Mode::Auto).then(|| auto::prove(Loop { op }));
        let is_parallel = mode != Mode::Seq && proof.as_ref().is_none_or(Result::is_ok);
        let doubts = proof.clone().and_then(Result::ok).unwrap_or_default();

        let reduces =
            !nest.carried().is_empty() || nest.variables().iter().any(|v| v.role.is_reduction());
        let takes_gangs_unasked = settings.levels().is_empty()
            && !(reduces && (is_orphaned || scope.sizes.num_gangs.len() > 1))
            && self.routines.level_within(op, CPU) < Some(Level::Gang(1));
        let gang = (settings.gang.or(takes_gangs_unasked.then(Gang::default)))
            .filter(|gang| mode != Mode::Seq && gang.level() <= Level::Gang(scope.free_dimensions));
        let sharing = match gang.map(|gang| gang.dim.unwrap_or(1)) {
            Some(dimension) if is_parallel => Sharing::Gangs(dimension),
            Some(dimension) if compute == Some(Compute::Parallel) => Sharing::FirstGang(dimension),
            _ => Sharing::Whole,
        };

        let length = settings.vector.flatten().or(scope.sizes.vector_length);
        let width = length
            .and_then(Size::constant)
            .filter(|n| (1..=MAX_LANES).contains(n) && n.count_ones() == 1);
        // With its `if` false a construct is plain code, and that may be why it has the `if`.
        let is_promised = is_parallel && doubts.is_empty() && scope.sizes.condition.is_none();
        let lanes = (settings.vector.is_some() && mode != Mode::Seq)
            .then_some(Lanes { width, is_promised });

        let free_dimensions = match sharing.dimension() {
            _ if is_parallel && (settings.worker.is_some() || settings.vector.is_some()) => 0,
            Some(dimension) => dimension - 1,
            None => scope.free_dimensions,
        };
        let schedule = Schedule { sharing, lanes, mode, may_reorder: is_promised };
        if !doubts.is_empty() && sharing != Sharing::Whole {
            auto::guard(op, &doubts);
        }
        self.explain(nest, schedule, scope, proof);
        if lanes.is_some() && length.is_some() && width.is_none() {
            let detail = format!(
                "the target's own, since LLVM needs a constant power of two up to {MAX_LANES}"
            );
            self.report.record(op, "vector length", Status::Adjusted, detail);
        }
        self.found.loops.insert(op, schedule);
        Scope { free_dimensions, ..scope.clone() }
    }

    fn explain(
        &mut self,
        nest: &Directive<'c>,
        schedule: Schedule,
        scope: &Scope<'c>,
        proof: Option<auto::Proof<'c>>,
    ) {
        let (op, settings) = (nest.op, nest.settings(CPU));
        let mut record =
            |subject, status, detail: &str| self.report.record(op, subject, status, detail);
        match &proof {
            Some(Ok(doubts)) if doubts.is_empty() => {
                record("auto", Status::Applied, "the iterations are independent")
            }
            Some(Ok(_)) => record(
                "auto",
                Status::Applied,
                "the iterations are independent unless arrays overlap, which is tested at run time",
            ),
            _ => {}
        }
        match (schedule.sharing, proof) {
            (_, Some(Err(obstacle))) => {
                record("auto", Status::Adjusted, &format!("runs in order, since {obstacle}"))
            }
            (Sharing::Gangs(_), _) if settings.gang.is_none() => {
                record("gang", Status::Applied, "implied; the gangs share the iterations");
            }
            (Sharing::Gangs(_), _) => {
                record("gang", Status::Applied, "the gangs share the iterations")
            }
            _ if settings.gang.is_some() && scope.launch.is_none() => {
                record("gang", Status::Applied, "the gangs of its caller share the iterations");
            }
            _ if schedule.mode == Mode::Seq && !settings.levels().is_empty() => {
                record(
                    "loop",
                    Status::Adjusted,
                    "runs in order, since 'serial' has one gang, worker and lane",
                );
            }
            _ if schedule.mode == Mode::Seq => record("loop", Status::Applied, "runs in order"),
            _ if schedule.lanes.is_none() => {
                record("loop", Status::Applied, "runs within one gang")
            }
            _ => {}
        }
        if settings.worker.is_some() && schedule.mode != Mode::Seq {
            record("worker", Status::Adjusted, "a gang on a CPU has one worker");
        }
        let (depth, owned) = (settings.depth(), nest.counters().len());
        let subject = if settings.tile.is_empty() { "collapse" } else { "tile" };
        if !settings.tile.is_empty() && !schedule.may_reorder {
            record(
                subject,
                Status::Adjusted,
                "not tiled, since the iterations may have to keep their order",
            );
        } else if owned < depth {
            let detail =
                format!("covers {owned} of {depth} loops, since code between them must run once");
            record(subject, Status::Adjusted, &detail);
        } else if depth > 1 || !settings.tile.is_empty() {
            record(subject, Status::Applied, &format!("covers {depth} loops"));
        }
    }
}
