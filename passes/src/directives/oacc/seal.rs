//! Turns checked OpenACC constructs into their sealed form.
//!
//! ```text
//! oacc.parallel_loop [gang, private(%t)] {      oacc.launch [parallel] {
//!   scf.for %i = %a to %b step %c {               oacc.nest [counter(from: %a, to: %b, step: %c),
//!     ... %i ... %t ...                    =>                gang, private(%t)] {
//!   }                                             ^bb0(%i, %own):
//! }                                                 ... %i ... %own ...
//! ```
//!
//! No pass can then fold the loop away and leave its directive, or mistake `%own` for `%t`.

use pragmata_dialects::clause::{CLAUSES, Clause, Term};
use pragmata_dialects::oacc::names::belongs_to_loop;
use pragmata_dialects::oacc::{Comparison, Counter, DEVICE_TYPES, Directive, ROUTINE, Role};
use pragmata_dialects::prelude::*;

use super::marks::{IN_ORDER, PARTIAL, POINTEES};
use super::routine::function_of;
use super::structure::{associated_loop, counted, is_inert};
use crate::analysis::alias::root;
use crate::analysis::dataflow::{inputs, is_invariant};
use crate::analysis::loops::Loop;
use crate::directives::feature::predicate::tested_by;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::rewrite::serialize::serialize;
use crate::support::loop_attrs::LoopFlag;
use crate::support::report::{IMPLIED, Report, Status, is_directive};
use crate::support::sides::NEVER_OFFLOADED;

/// Seals the directives within `scope`.
pub fn seal<'c>(scope: Op<'c>, report: &mut Report<'c>) {
    // Innermost first. The clauses of an outer directive name only values from outside it.
    for op in Vec::from_iter(scope.walk().into_iter().rev().filter(|op| is_directive(*op))) {
        match Directive::of(op) {
            Some(_) if op.is(oacc::RoutineOp) => seal_routine(op, report),
            Some(directive) if directive.is_sealed() || directive.is_data() => {}
            Some(directive) if directive.is_loop() => seal_loop(&directive),
            Some(directive) => seal_compute(&directive),
            None => {}
        }
    }
}

/// Keeps CSE from merging a test of the device's features with one of the host's.
pub fn mark_offloaded_tests(scope: Op<'_>) {
    let inner = scope.find_all(oacc::LaunchOp).into_iter().flat_map(Op::walk);
    for user in inner.filter(|op| tested_by(*op).is_some()) {
        user.set_attribute("offloaded", Attribute::unit(scope.context()));
    }
}

fn seal_routine<'c>(op: Op<'c>, report: &mut Report<'c>) {
    if let Some((function, clauses)) = function_of(op).zip(op.attribute(CLAUSES)) {
        function.set_attribute(ROUTINE, clauses);
        report.record(op, "", Status::Applied, "its loops use the gangs and lanes of their caller");
    }
    op.erase();
}

fn written<'c>(directive: &Directive<'c>, keep: impl Fn(&str) -> bool) -> Vec<Clause<'c>> {
    let clauses = directive.clauses.iter().map(|(clause, _)| clause);
    clauses.filter(|clause| clause.name == "device_type" || keep(clause.name)).cloned().collect()
}

/// Makes an `oacc.launch` or an `oacc.nest` ahead of `source`, with an empty region.
fn construct<'c>(kind: Opcode, source: Op<'c>, own: &[Clause<'c>], like: &[Value<'c>]) -> Op<'c> {
    let draft = Builder::before(source).op(kind).clauses(own).results(&types_of(like));
    let kept = ["id", POINTEES, PARTIAL, IN_ORDER, NEVER_OFFLOADED, LoopFlag::REMAINDER.name()];
    draft.attributes_from(source, &kept).regions(1).build()
}

fn launch<'c>(
    directive: &Directive<'c>,
    keep: impl Fn(&str) -> bool,
    like: &[Value<'c>],
) -> Op<'c> {
    let kind = Clause::new(directive.compute().expect("a compute construct").name());
    construct(oacc::LaunchOp, directive.op, &[vec![kind], written(directive, keep)].concat(), like)
}

fn seal_compute(directive: &Directive<'_>) {
    let op = directive.op;
    let sealed = launch(directive, |_| true, &op.results());
    sealed.region(0).take_blocks(op.region(0));
    privatize_variables(sealed, &[]);
    op.replace_with(&sealed.results());
}

fn seal_loop<'c>(directive: &Directive<'c>) {
    let op = directive.op;
    let depth = DEVICE_TYPES.iter().map(|device| directive.settings(&[device]).depth()).max();
    let outermost = associated_loop(directive).expect("the directive was checked");
    let mut inner = 1..depth.unwrap_or(1);
    let nest = Nest::collect(outermost, |_| inner.next().is_some());

    // What the wrapper holds besides the loop goes around the sealed construct.
    let statements = op.body().statements();
    let (ahead, rest) =
        statements.split_at(statements.iter().position(|s| *s == nest.loops[0].op).unwrap_or(0));
    ahead.iter().for_each(|statement| statement.move_before(op));

    let results = nest.loops[0].op.results();
    let mut sealed = nest.seal(op, &written(directive, belongs_to_loop));
    privatize_variables(sealed, ahead);

    if directive.compute().is_some() {
        let around = launch(directive, |name| !belongs_to_loop(name), &results);
        let (inside, _) = Builder::before(op).enter(around.region(0), &[]);
        inside.move_here(sealed);
        inside.op(oacc::YieldOp::with(&sealed.results())).build();
        privatize_variables(around, ahead);
        read_on_device(directive, ahead);
        sealed = around;
    }
    rest[0].replace_with(&sealed.results());
    op.replace_with(&Builder::before(op).splice(op.region(0), &[], oacc::YieldOp));
}

/// Puts each load that was moved out of a combined construct into a `serial` one of its own, since
/// the host's memory may be out of date, and likewise each test of a feature.
/// A `firstprivate` does start from the host's value.
fn read_on_device<'c>(directive: &Directive<'c>, hoisted: &[Op<'c>]) {
    let mut firstprivate = directive.variables();
    firstprivate.retain(|each| each.role == Role::FirstPrivate);
    let is_of_host =
        |value: &Value<'c>| firstprivate.iter().any(|each| root(each.value) == root(*value));
    let reads_state = |op: &&Op| {
        !op.is_effect_free() && op.dialect() != "hint"
            || op.visit().any(|op| tested_by(op).is_some())
    };
    for load in hoisted.iter().filter(reads_state) {
        if load.operands().iter().any(is_of_host)
            || load.results().iter().any(|result| result.ty().refers_to_memory())
        {
            continue;
        }
        let mut clauses = written(directive, |name| matches!(name, "if" | "self"));
        clauses.retain(|clause| clause.name != "device_type");
        clauses.insert(0, Clause::new("serial"));
        let b = Builder::before(*load);
        let draft = b.op(oacc::LaunchOp).clauses(&clauses).results(&types_of(&load.results()));
        let launch = draft.attribute(IMPLIED, Attribute::unit(load.context())).regions(1).build();
        let (inside, _) = b.enter(launch.region(0), &[]);
        inside.op(oacc::YieldOp::with(&inside.copy(*load).results())).build();
        load.replace_with(&launch.results());
    }
}

/// Replaces a loop that has no directive by a sealed one. It is collapsed with those of the loops
/// right within it that `may_join`.
pub fn seal_plain_loop<'c>(the_loop: Loop<'c>, may_join: impl FnMut(Loop<'c>) -> bool) -> Op<'c> {
    let nest = Nest::collect(the_loop, may_join);
    let depth = nest.loops.len() as i64;
    let collapse = (depth > 1).then(|| Clause::new("collapse").with(None, Term::Integer(depth)));
    let sealed = nest.seal(the_loop.op, collapse.as_slice());
    the_loop.op.replace_with(&sealed.results());
    sealed
}

/// The bounds of an `scf.for` or an `affine.for`, computed at `b` where they need to be.
fn counter<'c>(the_loop: Loop<'c>, b: Builder<'c>) -> Counter<'c> {
    let Some(op) = the_loop.op.dyn_cast::<affine::AffineForOp>() else { return the_loop.range() };
    let bound = |spec, map| {
        let map: Attribute = op.attribute(map).expect("an affine.for has two maps");
        b.op(spec).attribute("map", map).value(op.context().index_type())
    };
    Counter {
        from: bound(affine::AffineMaxOp::with(&op.lower_bound_operands()), "lowerBoundMap"),
        comparison: Comparison::To,
        bound: bound(affine::AffineMinOp::with(&op.upper_bound_operands()), "upperBoundMap"),
        step: b.index(op.attribute("step").and_then(|step| step.as_integer()).unwrap_or(1)),
    }
}

/// Loops that can be run as one rectangular space, outermost first.
struct Nest<'c> {
    loops: Vec<Loop<'c>>,
}

impl<'c> Nest<'c> {
    /// Collects the loops that `may_join`, and moves their bounds ahead of the outermost. OpenACC lets a
    /// compiler apply a level loop by loop, so any that cannot join stay ordinary inner loops.
    fn collect(outermost: Loop<'c>, mut may_join: impl FnMut(Loop<'c>) -> bool) -> Self {
        let mut nest = Self { loops: vec![Loop { op: serialize(outermost.op) }] };
        while let Some(inner) = nest.next(&mut may_join) {
            inner.bounds().into_iter().for_each(|bound| hoist(bound, nest.loops[0].op));
            nest.loops.push(inner);
        }
        nest
    }

    fn next(&self, may_join: impl FnOnce(Loop<'c>) -> bool) -> Option<Loop<'c>> {
        let outer = *self.loops.last()?;
        let mut active = outer.op.body().statements().into_iter().filter(|op| !is_inert(*op));
        let (inner, None) = (counted(active.next()?)?, active.next()) else { return None };
        let inner = Loop { op: serialize(may_join(inner).then_some(inner.op)?) };

        let incoming =
            Vec::from_iter(outer.iter_args().into_iter().map(|carried| carried.incoming));
        let is_chained = inner.init_args() == incoming
            && inner.op.results() == outer.op.body().terminator().operands()
            && incoming.iter().chain(&inner.op.results()).all(|value| value.uses().len() == 1);
        let is_fixed = |bound| is_invariant(bound, self.loops[0].op);
        (is_chained && inner.bounds().into_iter().all(is_fixed)).then_some(inner)
    }

    /// Makes an `oacc.nest` ahead of `source`, and moves into it whatever stands between the loops
    /// and then the innermost body. The empty loops remain.
    fn seal(&self, source: Op<'c>, own: &[Clause<'c>]) -> Op<'c> {
        let counters =
            self.loops.iter().map(|each| counter(*each, Builder::before(source)).to_clause());
        let carries = self.loops[0].init_args().into_iter();
        let carries = carries.map(|first| Clause::new("carry").with(None, Term::Value(first)));
        let clauses = Vec::from_iter(counters.chain(carries).chain(own.iter().cloned()));
        let sealed = construct(oacc::NestOp, source, &clauses, &self.loops[0].op.results());

        let innermost = *self.loops.last().expect("a nest has a loop");
        let mut owned = Vec::from_iter(self.loops.iter().flat_map(|each| each.induction_vars()));
        owned.extend(innermost.iter_args().into_iter().map(|carried| carried.incoming));
        let (inside, arguments) =
            Builder::before(sealed).enter(sealed.region(0), &types_of(&owned));
        owned.iter().zip(arguments).for_each(|(old, new)| old.replace_with(new));
        for each in &self.loops {
            let mut statements = each.op.body().statements();
            statements.retain(|op| !self.loops.contains(&Loop { op: *op }));
            statements.into_iter().for_each(|op| inside.move_here(op));
        }
        let end = innermost.op.body().terminator();
        inside.located(end.location()).op(oacc::YieldOp::with(&end.operands())).build();
        sealed
    }
}

/// Gives `sealed` a block argument for each of its variables. `hoisted` were moved out of the
/// directive, so each of them that is a view of a variable is repeated inside, on its copy.
pub(super) fn privatize_variables<'c>(sealed: Op<'c>, hoisted: &[Op<'c>]) {
    let directive = Directive::of(sealed).expect("a sealed construct");
    let head = Builder::at_start(sealed.body(), sealed.location());
    let mut renamed = Vec::new();
    for variable in directive.variables() {
        let named = |name| Location::name(sealed.context(), name, sealed.location());
        let location = variable.value.name().map_or(sealed.location(), named);
        let own = sealed.body().add_argument(variable.value.ty(), location);
        renamed.push((variable.value, own));
    }
    let makes_view = |op: &&Op| op.results().iter().any(|result| result.ty().refers_to_memory());
    for op in hoisted.iter().filter(makes_view) {
        if inputs(*op).iter().any(|input| renamed.iter().any(|(old, _)| old == input)) {
            renamed.extend(op.results().into_iter().zip(head.copy(*op).results()));
        }
    }
    renamed.into_iter().for_each(|(old, new)| old.replace_within(sealed, new));
}
