//! Estimates the work of a launch, to test at run time whether it is worth waking threads for.
//!
//! The answer only decides where the gangs run, so a wrong one costs time and changes no result.

use std::collections::HashMap;

use pragmata_dialects::oacc::{Counter, Directive, Role};
use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use crate::analysis::accesses::element_access;
use crate::analysis::loops::Loop;
use crate::directives::oacc::variable;
use crate::lowering::oacc::device_types::CPU;
use crate::rewrite::builder::Builder;
use crate::rewrite::trip_count::trip_count;
use crate::support::loop_attrs::LoopFlag;

const COSTS: Costs = Costs::GENERIC;

/// Builds the test ahead of `launch`, unless its work cannot be told from there.
pub fn emit_threshold_test(launch: Op<'_>) -> Option<Value<'_>> {
    let (host, flag) = (Builder::before(launch), launch.context().int_type(1));
    let frame = host.op(scf::ExecuteRegionOp).results(&[flag]).regions(1).build();
    let (b, _) = host.enter(frame.region(0), &[]);
    let Some(work) = (Estimate { launch, builder: b, known: HashMap::new() }).of(launch) else {
        frame.erase();
        return None;
    };
    // The bounds of a loop that would not have been reached may be poison.
    let is_enough = b.compare(work, CmpI::Eq, b.index(COSTS.fork));
    b.scf_yield(&[b.op(llvm::FreezeOp::with(is_enough)).value(flag)]);
    Some(frame.result(0))
}

/// Counts operations, up to the cost of a fork.
struct Estimate<'c> {
    launch: Op<'c>,
    builder: Builder<'c>,
    /// Values of the launch, as computed ahead of it.
    known: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Estimate<'c> {
    /// The work of one run of `op`, with both sides of each branch, apart from fallbacks.
    fn of(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let (b, mut plain, mut nested) = (self.builder, 0, self.builder.index(0));
        let counters = counters(op)?;
        for region in op.regions() {
            let blocks = Some(region.blocks()).filter(|blocks| blocks.len() <= 1)?;
            for inner in blocks.into_iter().flat_map(|block| block.statements()) {
                match inner.regions().is_empty() {
                    true => plain += weight(inner)?,
                    false if LoopFlag::REMAINDER.is_on(inner) => {}
                    false => nested = b.add(nested, self.of(inner)?),
                }
            }
        }
        let capped = |count| b.umin(count, b.index(COSTS.fork));
        let mut work = capped(b.add(nested, b.index(plain.max(1))));
        let has_lanes = Directive::of(op).is_some_and(|each| each.settings(CPU).vector.is_some());
        let mut lanes = has_lanes.then(|| b.index(COSTS.vector_speedup));
        for Counter { from, comparison, bound, step } in counters.into_iter().rev() {
            step.constant().filter(|step| *step != 0)?;
            let [from, bound, step] = [from, bound, step].map(|value| self.copy_ahead(value));
            let counter = Counter { from: from?, comparison, bound: bound?, step: step? };
            let trips = trip_count(b, counter);
            let steps = lanes.take().map_or(trips, |lanes| b.ceil_div(trips, lanes));
            work = capped(b.multiply(work, capped(steps)));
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
            let ready = op.operands().into_iter().map(|each| self.known.get(&each).copied());
            match ready.collect::<Option<Vec<_>>>() {
                Some(operands) => {
                    let copy = self.builder.copy(op);
                    copy.set_operands(&operands);
                    self.known.extend(op.results().into_iter().zip(copy.results()));
                }
                None => pending.extend(op.operands()),
            }
        }
        Some(self.known[&value])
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
        _ if op.is(arith::ConstantOp) => Some(0),
        "math" | "complex" => Some(COSTS.math_function),
        _ if op.is_division() => Some(COSTS.division),
        "arith" | "index" => Some(1),
        _ if matches!(op.opcode(), llvm::LoadOp | llvm::StoreOp) => Some(1),
        _ => (op.is_pure() || op.is(memref::DimOp) || element_access(op).is_some()).then_some(1),
    }
}
