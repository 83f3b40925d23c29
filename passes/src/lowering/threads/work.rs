//! Estimates the work of a launch, to tell at run time whether it is worth threads, and how many gangs.

use std::collections::HashMap;

use pragmata_dialects::oacc::{Counter, Directive, Role};
use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use super::fork::Cooperation;
use crate::analysis::accesses::element_access;
use crate::analysis::hint_binding::is_auto;
use crate::analysis::loops::Loop;
use crate::directives::oacc::variable;
use crate::lowering::oacc::device_types::CPU;
use crate::rewrite::builder::Builder;
use crate::rewrite::trip_count::{induction_value, trip_count};
use crate::support::loop_attrs::LoopFlag;

const COSTS: Costs = Costs::GENERIC;

/// The most gangs that a sum is divided among, and their number where its work cannot be told. Both are
/// multiples of the usual numbers of threads.
const MAX_GANGS: i64 = 768;
const BLIND_GANGS: i64 = 192;

/// The least work of each of them, at which starting it costs a percent or two.
const GRAIN: i64 = 2 * COSTS.fork;

/// Builds the test ahead of `launch`, unless its work cannot be told from there.
pub fn emit_threshold_test<'c>(launch: Op<'c>, cooperation: &Cooperation<'c>) -> Option<Value<'c>> {
    let b = Builder::before(launch);
    let (least, steps) = match cooperation {
        // A team waits once for each of its loops, however often it repeats them.
        Cooperation::Team(team) => (COSTS.fork / 2 * team.shared.len() as i64, &team.shared[..]),
        Cooperation::AsWritten => (COSTS.fork, &[][..]),
        // Nobody has asked for these threads, so they must gain clearly.
        _ => (COSTS.fork * 3 / 2, &[][..]),
    };
    let has_lanes = !matches!(cooperation, Cooperation::AsWritten);
    Some(b.compare(emit_estimate(launch, least, steps, has_lanes)?, CmpI::Eq, b.index(least)))
}

/// An even number of gangs that depends only on the work of `launch`, and the test whether that is worth
/// threads.
pub fn emit_gang_count(launch: Op<'_>) -> (Value<'_>, Option<Value<'_>>) {
    let b = Builder::before(launch);
    let Some(work) = emit_estimate(launch, MAX_GANGS * GRAIN, &[], false) else {
        return (b.index(BLIND_GANGS), None);
    };
    let pairs = b.at_least_one(b.divide(work, b.index(2 * GRAIN)));
    (b.multiply(pairs, b.index(2)), Some(b.compare(work, CmpI::Uge, b.index(COSTS.fork))))
}

fn emit_estimate<'c>(
    launch: Op<'c>,
    cap: i64,
    steps: &[Op<'c>],
    has_lanes: bool,
) -> Option<Value<'c>> {
    let (host, index) = (Builder::before(launch), launch.context().index_type());
    let frame = host.op(scf::ExecuteRegionOp).results(&[index]).regions(1).build();
    let (b, _) = host.enter(frame.region(0), &[]);
    let mut estimate = Estimate { launch, cap, steps, builder: b, known: HashMap::new() };
    let Some(work) = estimate.of(launch, has_lanes) else {
        frame.erase();
        return None;
    };
    // The bounds of a loop that would not have been reached may be poison.
    let bits = b.resize(work, b.context().int_type(64), false);
    let frozen = b.resize(b.op(llvm::FreezeOp::with(bits)).value(bits.ty()), index, false);
    b.scf_yield(&[b.umin(frozen, b.index(cap))]);
    Some(frame.result(0))
}

/// Counts operations. A count is exact up to the `cap`, and at least that beyond.
struct Estimate<'a, 'c> {
    launch: Op<'c>,
    cap: i64,
    /// The loops around these count once.
    steps: &'a [Op<'c>],
    builder: Builder<'c>,
    /// Values of the launch, as computed ahead of it. An induction variable is in the middle of its range.
    known: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Estimate<'_, 'c> {
    /// The work of one run of `op`, with both sides of each branch, apart from fallbacks. It `is_scheduled`
    /// where we choose the lanes, as under `auto`.
    fn of(&mut self, op: Op<'c>, is_scheduled: bool) -> Option<Value<'c>> {
        let (b, mut plain, mut nested) = (self.builder, 0, self.builder.index(0));
        let (ivs, mut all_trips) = (Loop::of(op).map(Loop::induction_vars), Vec::new());
        for (counter, iv) in counters(op)?.into_iter().zip(ivs.unwrap_or_default()) {
            let Counter { from, comparison, bound, step } = counter;
            step.constant().filter(|step| *step != 0)?;
            let [from, bound, step] = [from, bound, step].map(|value| self.copy_ahead(value));
            let counter = Counter { from: from?, comparison, bound: bound?, step: step? };
            let trips = trip_count(b, counter);
            self.known.insert(iv, induction_value(b, counter, b.divide(trips, b.index(2))));
            all_trips.push(trips);
        }
        let is_scheduled =
            is_scheduled || !all_trips.is_empty() && op.body().ops().into_iter().any(is_auto);
        for region in op.regions() {
            let blocks = Some(region.blocks()).filter(|blocks| blocks.len() <= 1)?;
            for inner in blocks.into_iter().flat_map(|block| block.statements()) {
                match inner.regions().is_empty() {
                    true => plain += weight(inner)?,
                    false if LoopFlag::REMAINDER.is_on(inner) => {}
                    false => nested = b.add(nested, self.of(inner, is_scheduled)?),
                }
            }
        }
        // Capped factors leave room in 64 bits for their product, and for sums of those.
        let capped = |count: Value<'c>| match count.constant() {
            Some(known @ 0..) => b.index(known.min(self.cap)),
            _ => b.umin(count, b.index(self.cap)),
        };
        let mut work = b.add(nested, b.index(plain.max(1)));
        let has_lanes = Directive::of(op).is_some_and(|each| each.settings(CPU).vector.is_some())
            || is_scheduled && Loop::of(op).is_some_and(Loop::is_innermost);
        let mut lanes = has_lanes.then(|| b.index(COSTS.vector_speedup));
        let repeats_step = self.steps.iter().any(|it| *it != op && op.contains(*it));
        for trips in all_trips.into_iter().rev().filter(|_| !repeats_step) {
            let steps = lanes.take().map_or(trips, |lanes| b.ceil_div(trips, lanes));
            work = b.multiply(capped(work), capped(steps));
        }
        Some(work)
    }

    /// Copies what computes `value`. Moving it would hide how the gangs' bounds are related.
    fn copy_ahead(&mut self, value: Value<'c>) -> Option<Value<'c>> {
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            if !next.is_within(self.launch) {
                self.known.insert(next, next);
            }
            if self.known.contains_key(&next) {
                pending.pop();
                continue;
            }
            let op = next.definition().filter(|op| op.is_pure() && op.regions().is_empty())?;
            (!may_make_poison(op)).then_some(())?;
            let ready = op.operands().into_iter().map(|each| self.known.get(&each).copied());
            match ready.collect::<Option<Vec<_>>>() {
                Some(operands) => {
                    let copy = self.builder.copy(op);
                    copy.set_operands(&operands);
                    copy.allow_wrap();
                    self.known.extend(op.results().into_iter().zip(copy.results()));
                }
                None => pending.extend(op.operands()),
            }
        }
        Some(self.known[&value])
    }
}

/// A frozen estimate would be safe, but might differ between builds, and so might the bits of a sum.
fn may_make_poison(op: Op<'_>) -> bool {
    match op.opcode() {
        arith::ShLIOp | arith::ShRSIOp | arith::ShRUIOp => {
            !op.cast::<BinaryOp>().rhs().constant().is_some_and(|it| (0..32).contains(&it))
        }
        opcode => matches!(opcode, arith::FPToSIOp | arith::FPToUIOp),
    }
}

/// The loop bounds that say how often the regions of `op` run, unless it does other work too.
fn counters(op: Op<'_>) -> Option<Vec<Counter<'_>>> {
    match (Directive::of(op), op.opcode()) {
        (Some(directive), _) => (variable::variables(&directive).iter())
            .all(|variable| variable.role == Role::Private || variable.shape.is_scalar())
            .then(|| directive.counters()),
        (_, scf::ForOp) => Some(vec![Loop { op }.range()]),
        (_, scf::IfOp | scf::IndexSwitchOp | scf::ExecuteRegionOp) => Some(Vec::new()),
        _ => None,
    }
}

/// What an operation with no regions counts for, unless it may take any time.
fn weight(op: Op<'_>) -> Option<i64> {
    match op.dialect() {
        "hint" => Some(0),
        _ if matches!(op.opcode(), arith::ConstantOp | memref::AllocaOp) => Some(0),
        "math" | "complex" => Some(COSTS.math_function),
        _ if op.is_division() => Some(COSTS.division),
        "arith" | "index" => Some(1),
        _ if matches!(op.opcode(), llvm::LoadOp | llvm::StoreOp) => Some(1),
        _ => (op.is_pure() || op.is(memref::DimOp) || element_access(op).is_some()).then_some(1),
    }
}
