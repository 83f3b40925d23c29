//! What `kernels` makes of the loops that have no directive.
//!
//! Gangs share the outermost loop that is proved independent. On a CPU they may take
//! [slices](super::slices) of an inner one instead, and each gang's part of the nest is then scheduled as
//! `hint.loop [auto]` would schedule it.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::hint::Hint;
use pragmata_dialects::oacc::{Compute, Level, Mode};
use pragmata_dialects::prelude::*;

use super::isolate::isolate;
use super::schedule::{Lanes, Schedule, Sharing};
use super::scheduler::{Scheduler, Scope};
use super::slices::Slices;
use super::{auto, implicit_lanes};
use crate::analysis::access_pattern::{AccessPattern, Stride, depends_on};
use crate::analysis::accesses::accesses_in;
use crate::analysis::calls::is_call;
use crate::analysis::for_loop::For;
use crate::analysis::hint_binding::{directives, is_auto, loop_named, loop_operands};
use crate::analysis::loops::{Loop, PRODUCT_DEPTH, depth};
use crate::directives::oacc::seal::seal_plain_loop;
use crate::rewrite::alias_checks::emit_alias_checks;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::{add_clause, add_hint};
use crate::schedule::tiny::{emit_size_test, tune_plain_version};
use crate::support::loop_attrs::LoopFlag;
use crate::support::marks::IMPLIED_BY;
use crate::support::report::{Status, is_directive, line_of};
use crate::transforms::fuse_linalg::MIN_BATCH;
use crate::transforms::utils::normalize::version;

/// Fewer would leave threads idle, or unevenly loaded.
const FEW_ITERATIONS: i64 = 64;

/// The iterations that gangs take in turn where their work varies. Each count of `jam` divides it.
const CHUNK: i64 = 24;

impl<'c> Scheduler<'_, 'c> {
    pub(super) fn visit_plain(&mut self, the_loop: Loop<'c>, scope: &Scope<'c>) {
        let op = the_loop.op;
        self.version_on_size(the_loop, scope);
        let refusal = self.is_candidate(the_loop, scope).then(|| self.refusal(the_loop));
        let is_independent = refusal == Some(None);
        let may_slice = self.is_cpu
            && refusal.is_some()
            && scope
                .launch
                .is_some_and(|(launch, _)| self.found.needs_single_gang(launch).is_none())
            && (!is_independent
                || (is_short(the_loop) || has_few_rows(the_loop)) && !self.only_streams(op));
        let slices = For::of(op).filter(|_| may_slice && is_free(op)).and_then(Slices::find);
        match (&refusal, &slices) {
            (None, _) => {}
            (Some(Some(why)), _) => self.say(op, &format!("runs in order, since {why}")),
            (_, Some(_)) => self.say(op, "it is too short to share"),
            _ => self.say(op, "it is independent, so gangs share it"),
        }

        if let Some(slices) = slices {
            self.slice(the_loop, slices, scope);
        } else if is_independent {
            self.seal(the_loop, Sharing::Gangs(1), scope);
        } else if self.is_worth_lanes(the_loop, scope) {
            self.seal(the_loop, Sharing::Whole, scope);
        } else if self.shares_within(op, scope) {
            self.hand_down_auto(the_loop);
            self.visit(op, scope);
        } else {
            let is_scheduled = self.schedule_implicitly(the_loop, scope);
            self.visit(op, &Scope { has_lanes: scope.has_lanes || is_scheduled, ..scope.clone() });
        }
    }

    /// Gives an outermost nest a copy for tiny sizes, which stays as it is.
    fn version_on_size(&self, the_loop: Loop<'c>, scope: &Scope<'c>) {
        let (op, Some((launch, _))) = (the_loop.op, scope.launch) else { return };
        let is_counted = |it: Op<'c>| Loop::of(it).is_none() || it.is(scf::ForOp);
        let is_due = self.spares_tiny_nests
            && !Loop::around(op).is_some_and(|outer| launch.contains(outer.op))
            && !LoopFlag::REMAINDER.is_on(op)
            && (2..=PRODUCT_DEPTH).contains(&depth(op))
            && op.visit().all(|it| is_counted(it) && !is_call(it) && !is_directive(it));
        if let Some(is_large) = is_due.then(|| emit_size_test(op, op)).flatten() {
            tune_plain_version(version(op, is_large));
        }
    }

    fn say(&mut self, the_loop: Op<'c>, detail: &str) {
        if !LoopFlag::REMAINDER.is_on(the_loop) {
            let subject = format!("the loop{}", line_of(the_loop.location()));
            self.plain.push((subject, detail.to_owned()));
        }
    }

    /// An innermost loop within another is too little work for a launch on a CPU.
    fn is_candidate(&self, the_loop: Loop<'c>, scope: &Scope<'c>) -> bool {
        let (op, Some((launch, Compute::Kernels))) = (the_loop.op, scope.launch) else {
            return false;
        };
        let is_inner = Loop::around(op).is_some_and(|outer| launch.contains(outer.op));
        scope.free_dimensions > 0
            && !(self.is_cpu && is_inner && the_loop.is_innermost())
            && self.routines.level_within(op, self.device) < Some(Level::Gang(1))
    }

    /// Why gangs cannot share `the_loop`.
    fn refusal(&mut self, the_loop: Loop<'c>) -> Option<String> {
        let find = || match the_loop.is_while() {
            true => Some("its trip count is not known when it starts".to_owned()),
            false => auto::prove(the_loop).err().or_else(|| auto::inexact_reduction(the_loop)),
        };
        self.refusals.entry(the_loop).or_insert_with(find).clone()
    }

    fn shares_within(&mut self, op: Op<'c>, scope: &Scope<'c>) -> bool {
        let mut inner = For::all_in(op).into_iter().filter(|it| it.op != op).map(For::as_loop);
        inner.any(|it| self.is_candidate(it, scope) && self.refusal(it).is_none())
    }

    /// Whether it is an innermost loop to which `kernels` gives a CPU's lanes.
    fn is_worth_lanes(&mut self, the_loop: Loop<'c>, scope: &Scope<'c>) -> bool {
        self.is_cpu && !scope.has_lanes && self.fills_lanes(the_loop)
    }

    fn fills_lanes(&mut self, the_loop: Loop<'c>) -> bool {
        !the_loop.is_while()
            && the_loop.is_innermost()
            && implicit_lanes::pay(the_loop.op)
            && self.refusal(the_loop).is_none()
    }

    /// Whether the nest reuses no element and has independent rows, so that lanes are all that it needs.
    fn only_streams(&mut self, nest: Op<'c>) -> bool {
        For::all_in(nest).into_iter().filter(|it| it.as_loop().is_innermost()).all(|inner| {
            let around = inner.ancestors().take_while(|op| nest.contains(*op));
            let ivs = Vec::from_iter(around.filter_map(Loop::of).flat_map(Loop::induction_vars));
            let is_reused = |it: &AccessPattern<'c>| {
                it.stride(inner.iv()) != Stride::Invariant
                    && ivs.iter().any(|iv| it.stride(*iv) == Stride::Invariant)
            };
            !AccessPattern::all_in(inner.op).iter().any(is_reused)
                && self.fills_lanes(inner.as_loop())
        })
    }

    /// Gives `auto` to the last dimension of `the_loop` if that may pay, and says whether it has.
    fn schedule_implicitly(&mut self, the_loop: Loop<'c>, scope: &Scope<'c>) -> bool {
        let (op, Some((launch, _))) = (the_loop.op, scope.launch) else { return false };
        let is_due = self.is_cpu
            && !scope.has_lanes
            && !the_loop.is_while()
            && !the_loop.is_innermost()
            && !LoopFlag::REMAINDER.is_on(op)
            && op.visit().skip(1).all(|it| !is_directive(it))
            && accesses_in(op).is_ok()
            && !self.only_streams(op);
        if let Some(iv) = the_loop.induction_vars().pop().filter(|_| is_due) {
            let subject = format!("the nest{}", line_of(op.location()));
            let hint = add_hint(iv, &[Hint::Auto.to_clause()]).attributes_from(launch, &["id"]);
            hint.attribute(IMPLIED_BY, op.context().string(&subject)).build();
        }
        is_due
    }

    /// Launches stand between a loop with `auto` and its inner loops, so those are scheduled on their own.
    fn hand_down_auto(&mut self, the_loop: Loop<'c>) {
        let is_own = |it: &Op<'c>| {
            is_auto(*it) && loop_operands(*it).into_iter().all(|it| loop_named(it) == Ok(the_loop))
        };
        for hint in directives(the_loop.op).into_iter().filter(is_own).filter(|_| self.is_cpu) {
            let detail = "gangs share loops within it, so 'kernels' schedules each nest there";
            self.report.record(hint, "auto", Status::Applied, detail);
            hint.erase();
        }
    }

    fn slice(&mut self, the_loop: Loop<'c>, slices: Slices<'c>, scope: &Scope<'c>) {
        let (op, b) = (the_loop.op, Builder::before(the_loop.op));
        for inner in &slices.loops {
            self.say(inner.op, "each gang takes a slice of it through the loops around it");
        }
        self.schedule_implicitly(the_loop, scope);
        let wanted = scope.sizes.condition.map(|it| b.nonzero(it));
        let condition = b.all(wanted.into_iter().chain(emit_alias_checks(b, &slices.checks)));
        let launch = isolate(op, scope.sizes.num_gangs.first().copied(), condition).op;
        slices.mark();
        self.found.sliced.insert(launch);
    }

    /// Seals a loop that is proved independent.
    fn seal(&mut self, the_loop: Loop<'c>, sharing: Sharing, scope: &Scope<'c>) {
        let (op, is_shared) = (the_loop.op, sharing != Sharing::Whole);
        let has_lanes = self.is_worth_lanes(the_loop, scope);
        let is_uneven = self.is_cpu && is_shared && has_uneven_work(the_loop);
        let mut checks = auto::prove(the_loop).unwrap_or_default();
        // A GPU needs far more iterations than one loop has, and a CPU more than a short one has.
        let (mut last, mut iterations) = (the_loop, vec![trips_of(the_loop)]);
        let may_join = |inner: Loop<'c>| {
            let least = iterations.iter().flatten().fold(1, |all: i64, it| all.saturating_mul(*it));
            let columns = For::all_in(inner.op).get(1).map(|it| it.as_loop());
            let is_rows = columns.is_some_and(|it| ends_reuse(inner, it));
            // Only loops that are not collapsed share a pack, and so few rows would not repay their own.
            let shares_pack = is_rows
                && trips_of(inner).is_some_and(|it| it < FEW_ITERATIONS)
                && columns.is_some_and(|it| ends_reuse(last, it));
            let is_few = least < if is_rows { MIN_BATCH } else { FEW_ITERATIONS }
                && (!iterations.contains(&None) || depth(inner.op) >= PRODUCT_DEPTH);
            let needs_more = is_shared && is_few && !is_uneven && !inner.is_innermost();
            let needs_more = needs_more && !shares_pack && !ends_reuse(last, inner);
            last = inner;
            iterations.push(trips_of(inner));
            let is_candidate =
                (!self.is_cpu || needs_more) && auto::inexact_reduction(inner).is_none();
            let proof = is_candidate.then(|| auto::prove(inner).ok()).flatten();
            let own = proof.filter(|all| all.iter().flatten().all(|it| !it.is_within(op)));
            let Some(mut own) = own else { return false };
            own.retain(|it| !checks.contains(it));
            checks.extend(own);
            true
        };
        let nest = seal_plain_loop(the_loop, may_join);
        // The loops that were collapsed are gone, and others may take their addresses.
        self.refusals.clear();
        let schedule = Schedule {
            sharing,
            lanes: has_lanes.then(|| Lanes::implicit(checks.is_empty())),
            mode: Mode::Seq,
            is_parallel: true,
            may_reorder: false,
            meets_all_gangs: is_shared,
            is_only_shared: false,
        };
        if is_shared {
            auto::guard(nest, &checks);
        }
        if is_uneven {
            add_clause(nest, Clause::new("gang").with("static", Term::Integer(CHUNK)));
        }
        self.found.loops.insert(nest, schedule);
        let has_lanes =
            has_lanes || scope.has_lanes || self.schedule_implicitly(Loop { op: nest }, scope);
        self.visit(
            nest,
            &Scope { free_dimensions: 0, is_alone: false, has_lanes, ..scope.clone() },
        );
    }
}

/// Whether no directive within `op` has asked for a schedule of its own.
fn is_free(op: Op<'_>) -> bool {
    op.visit().all(|it| !is_directive(it) || is_auto(it))
}

fn trips_of(the_loop: Loop<'_>) -> Option<i64> {
    For::of(the_loop.op)?.constant_trips()
}

/// Whether it has few trips, and too few loops within it to be collapsed with one of them.
fn is_short(the_loop: Loop<'_>) -> bool {
    trips_of(the_loop).is_some_and(|it| it < FEW_ITERATIONS) && depth(the_loop.op) <= PRODUCT_DEPTH
}

/// Whether it starts short loops that all share a wide matrix, as the pixels of a late layer share its filters.
/// Gangs that took rows would each pack all of that. The outermost may be a batch of any length.
fn has_few_rows(the_loop: Loop<'_>) -> bool {
    let loops = Vec::from_iter(For::all_in(the_loop.op).into_iter().map(For::as_loop));
    let is_long = |it: &Loop| trips_of(*it).is_none_or(|trips| trips >= FEW_ITERATIONS);
    let Some(at) = (1..loops.len()).find(|at| is_long(&loops[*at])) else { return false };
    let (rows, columns) = (&loops[..at], loops[at]);
    let count = rows.iter().filter_map(|it| trips_of(*it)).fold(1, i64::saturating_mul);
    rows.len() > 1
        && trips_of(columns).is_some_and(|trips| count <= trips)
        && rows.iter().all(|it| it.op.contains(columns.op) && ends_reuse(*it, columns))
}

/// Whether the iterations of `outer` share a matrix and those of `inner` do not. They are then the rows and the
/// columns of a register block, and a schedule reaches only the last of the loops that are collapsed.
fn ends_reuse<'c>(outer: Loop<'c>, inner: Loop<'c>) -> bool {
    let moves = |pattern: &AccessPattern<'c>, it: Loop<'c>| {
        it.induction_vars().into_iter().any(|iv| pattern.stride(iv) != Stride::Invariant)
    };
    AccessPattern::all_in(inner.op).iter().any(|pattern| {
        let mut deeper =
            pattern.access.op.ancestors().take_while(|op| *op != inner.op).filter_map(Loop::of);
        !moves(pattern, outer) && moves(pattern, inner) && deeper.any(|it| moves(pattern, it))
    })
}

/// Whether the trips of an inner loop vary with it, as in a triangle.
fn has_uneven_work(the_loop: Loop<'_>) -> bool {
    let ivs = the_loop.induction_vars();
    For::all_in(the_loop.op).into_iter().any(|inner| {
        let [from, to] = inner.bounds().map(|it| ivs.iter().any(|iv| depends_on(it, *iv)));
        (from || to) && inner.constant_trips().is_none() && is_affine(inner)
    })
}

/// Unlike the rows of a sparse matrix, whose bounds are loaded.
fn is_affine(the_loop: For<'_>) -> bool {
    fn is_computed(value: Value<'_>, depth: u32) -> bool {
        let op = value.definition().filter(|_| depth > 0);
        op.is_none_or(|op| {
            op.is_pure() && op.operands().iter().all(|it| is_computed(*it, depth - 1))
        })
    }
    the_loop.bounds().into_iter().all(|it| is_computed(it, 8))
}
