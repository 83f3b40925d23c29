//! Whether a launch has enough to do to be worth waking threads for.
//!
//! The answer only decides where the gangs run, so a wrong one costs time and changes no result.

use std::collections::HashMap;

use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_dialects::oacc::{Counter, Directive, Role};

use crate::analysis::accesses::element_access;
use crate::analysis::loops::Loop;
use crate::directives::oacc::variable;
use crate::lowering::oacc::device_types::CPU;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::loops::trip_count;

/// About as many simple operations as run in the time that starting and joining threads takes.
const ENOUGH: i64 = 8192;

/// How many of those a division or a function of `math` counts for.
const SLOW: i64 = 16;

/// How many iterations of a `vector` loop count as one.
const LANES: i64 = 8;

/// Builds the test ahead of `launch`, unless its work cannot be told from there.
pub fn is_worth_threads(launch: Op<'_>) -> Option<Value<'_>> {
    let (host, flag) = (Builder::before(launch), launch.context().int_type(1));
    let frame = host.op("scf.execute_region").results(&[flag]).regions(1).build();
    let (place, _) = host.enter(frame.region(0), &[]);
    let Some(work) = (Estimate { launch, place, known: HashMap::new() }).of(launch) else {
        frame.erase();
        return None;
    };
    // The bounds of a loop that would not have been reached may be poison.
    let is_enough = place.compare(work, Compare::Equal, place.index(ENOUGH));
    place.finish(&[place.op("llvm.freeze").operands(&[is_enough]).value(flag)]);
    Some(frame.result(0))
}

/// Counts operations, up to [`ENOUGH`].
struct Estimate<'c> {
    launch: Op<'c>,
    place: Builder<'c>,
    /// Values of the launch, as computed ahead of it.
    known: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Estimate<'c> {
    /// The work of one run of `op`, with both sides of each branch.
    fn of(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let (place, mut plain, mut nested) = (self.place, 0, self.place.index(0));
        let counters = counters(op)?;
        for region in op.regions() {
            let blocks = Some(region.blocks()).filter(|blocks| blocks.len() <= 1)?;
            for inner in blocks.into_iter().flat_map(|block| block.statements()) {
                match inner.regions().is_empty() {
                    true => plain += weight(inner)?,
                    false => nested = place.add(nested, self.of(inner)?),
                }
            }
        }
        let capped = |count| place.least(count, place.index(ENOUGH));
        let mut work = capped(place.add(nested, place.index(plain.max(1))));
        let has_lanes = Directive::of(op).is_some_and(|each| each.settings(CPU).vector.is_some());
        let mut lanes = has_lanes.then(|| place.index(LANES));
        for Counter { from, comparison, bound, step } in counters.into_iter().rev() {
            step.constant().filter(|step| *step != 0)?;
            let [from, bound, step] = [from, bound, step].map(|value| self.ahead(value));
            let counter = Counter { from: from?, comparison, bound: bound?, step: step? };
            let trips = trip_count(place, counter);
            let steps = lanes.take().map_or(trips, |lanes| place.divide_up(trips, lanes));
            work = capped(place.multiply(work, capped(steps)));
        }
        Some(work)
    }

    /// Copies what computes `value`. Moving it would hide from the gangs how their bounds are related.
    fn ahead(&mut self, value: Value<'c>) -> Option<Value<'c>> {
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
                    let copy = self.place.copy(op);
                    copy.set_operands(&operands);
                    self.known.extend(op.results().into_iter().zip(copy.results()));
                }
                None => pending.extend(op.operands()),
            }
        }
        Some(self.known[&value])
    }
}

/// What says how often the regions of `op` run, if that is all there is to it.
fn counters(op: Op<'_>) -> Option<Vec<Counter<'_>>> {
    match (Directive::of(op), op.name()) {
        (Some(directive), _) => (variable::variables(&directive).iter())
            .all(|variable| variable.role == Role::Private || variable.shape.is_scalar())
            .then(|| directive.counters()),
        (_, "scf.for") => Some(vec![Loop { op }.range()]),
        (_, "scf.if" | "scf.index_switch" | "scf.execute_region") => Some(Vec::new()),
        _ => None,
    }
}

/// What an operation with no regions counts for, unless it may take any time.
fn weight(op: Op<'_>) -> Option<i64> {
    let name = op.name();
    match op.dialect() {
        "hint" => Some(0),
        _ if name == "arith.constant" => Some(0),
        "math" | "complex" => Some(SLOW),
        "arith" | "index" if name.contains("div") || name.contains("rem") => Some(SLOW),
        "arith" | "index" => Some(1),
        _ => (op.is_pure() || name == "memref.dim" || element_access(op).is_some()).then_some(1),
    }
}
