//! Recognises reductions: values that are only ever combined with others by one operator.

use std::collections::HashSet;

use melior::ir::TypeLike;
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Use, Value};
use pragmata_dialects::oacc::Operator;

use super::flow::Slice;
use super::loops::{Carried, Loop};
use super::memory::Access;

/// How a value accumulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accumulation {
    Unchanged,
    By(Combiner),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Combiner {
    pub operator: Operator,
    /// For `max` and `min` of floats: whether a number beats a NaN, as in `arith.maxnumf`.
    pub ignores_nan: bool,
}

impl From<Operator> for Combiner {
    fn from(operator: Operator) -> Self {
        Self { operator, ignores_nan: false }
    }
}

/// How `carried` accumulates in its loop, unless it is no reduction.
pub fn of_carried<'c>(the_loop: Loop<'c>, carried: &Carried<'c>) -> Option<Accumulation> {
    classify(&[carried.incoming], &carried.outgoing, the_loop.op)
}

/// How a variable accumulates, if `accesses` are all that touch it within `scope`.
pub fn in_memory<'c>(accesses: &[Access<'c>], scope: Op<'c>) -> Option<Accumulation> {
    let (stores, loads): (Vec<&Access>, Vec<_>) = accesses.iter().partition(|access| access.writes);
    let sinks = Vec::from_iter(stores.iter().map(|store| Use { user: store.op, index: 0 }));
    classify(&Vec::from_iter(loads.iter().map(|load| load.value)), &sinks, scope)
}

/// How the partial results `sources` accumulate on their way to `sinks`. It is no reduction if
/// anything else within `scope` sees them, or if a sink may get something else.
fn classify<'c>(sources: &[Value<'c>], sinks: &[Use<'c>], scope: Op<'c>) -> Option<Accumulation> {
    let slice = Slice::forward(sources, scope);
    let mut chain =
        Chain { slice: &slice, members: sources.iter().copied().collect(), combiner: None };
    let mut pending = Vec::from_iter(sinks.iter().map(|sink| sink.user.operand(sink.index)));
    while let Some(value) = pending.pop() {
        if !slice.contains(value) {
            return None;
        }
        if chain.members.insert(value) {
            pending.extend(chain.step_back(value)?);
        }
    }
    let is_sealed_off = slice.values().all(|value| chain.members.contains(&value))
        && slice.ends.iter().all(|end| sinks.contains(end));
    is_sealed_off.then(|| chain.combiner.map_or(Accumulation::Unchanged, Accumulation::By))
}

/// The partial results found so far, walking back from the sinks.
struct Chain<'a, 'c> {
    slice: &'a Slice<'c>,
    members: HashSet<Value<'c>>,
    combiner: Option<Combiner>,
}

impl<'c> Chain<'_, 'c> {
    /// The partial results that `value` may have come from.
    fn step_back(&mut self, value: Value<'c>) -> Option<Vec<Value<'c>>> {
        let Some(op) = value.definition() else {
            let inner = Loop::of(value.block().owner()).filter(|inner| !inner.is_while())?;
            return self.around_loop(inner, value.position().checked_sub(inner.counters().len())?);
        };
        let yielded = || {
            let ends = op.blocks().into_iter().map(|block| block.terminator());
            let exits = ends.filter(|end| end.successors().is_empty());
            Vec::from_iter(exits.map(|exit| exit.operand(value.position())))
        };
        match op.name() {
            "scf.for" | "affine.for" | "oacc.nest" => {
                self.around_loop(Loop { op }, value.position())
            }
            "arith.select" | "llvm.select" => self.choice(op, op.operand(1), op.operand(2)),
            "scf.if" => self.choice(op, yielded()[0], yielded()[1]),
            "affine.if" | "scf.index_switch" | "scf.execute_region" | "memref.alloca_scope" => {
                op.operands().iter().all(|operand| !self.slice.contains(*operand)).then(yielded)
            }
            _ if op.dialect() == "oacc" => Some(yielded()),
            _ => self.combination(op),
        }
    }

    fn around_loop(&self, inner: Loop<'c>, slot: usize) -> Option<Vec<Value<'c>>> {
        let outgoing = inner.carried().get(slot)?.outgoing.clone();
        let outgoing = outgoing.into_iter().map(|end| end.user.operand(end.index));
        Some(outgoing.chain([inner.first_values()[slot]]).collect())
    }

    fn combination(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let operands = op.operands();
        let partial =
            Vec::from_iter((0..operands.len()).filter(|i| self.slice.contains(operands[*i])));
        let combiner = applied_by(op)?;
        let is_in_place = match op.name().rsplit('.').next()? {
            "subf" | "subi" | "fsub" | "sub" => partial == [0],
            "fma" | "fmuladd" => partial == [2],
            _ => partial.len() == 1,
        };
        is_in_place.then(|| self.agree(combiner, operands[partial[0]]))?
    }

    /// A select or an if: a conditional update, a flag, or a maximum spelt as a comparison.
    fn choice(&mut self, op: Op<'c>, yes: Value<'c>, no: Value<'c>) -> Option<Vec<Value<'c>>> {
        let condition = op.operand(0);
        let (partial, other) = if self.slice.contains(yes) { (yes, no) } else { (no, yes) };
        if !self.slice.contains(condition) {
            let is_flag = other.ty().integer_width() == Some(1);
            return match other.constant() {
                Some(0) if is_flag => self.agree(Operator::And.into(), partial),
                Some(_) if is_flag => self.agree(Operator::Or.into(), partial),
                _ => Some(vec![yes, no]),
            };
        }
        let comparison = condition.definition()?;
        let (mut greater, unsigned) = ordering(comparison)?;
        match comparison.operands()[..] {
            [left, right] if (left, right) == (yes, no) => {}
            [left, right] if (left, right) == (no, yes) => greater = !greater,
            _ => return None,
        }
        if self.slice.contains(other) || !op.is_effect_free() {
            return None;
        }
        self.members.insert(condition);
        let operator = match (greater, unsigned) {
            (true, false) => Operator::Max,
            (false, false) => Operator::Min,
            (true, true) => Operator::UMax,
            (false, true) => Operator::UMin,
        };
        self.agree(operator.into(), partial)
    }

    fn agree(&mut self, combiner: Combiner, partial: Value<'c>) -> Option<Vec<Value<'c>>> {
        (*self.combiner.get_or_insert(combiner) == combiner).then(|| vec![partial])
    }
}

/// The operator that `op` applies. Subtracting, and the last step of a multiply-add, count as adding.
pub fn applied_by(op: Op<'_>) -> Option<Combiner> {
    let name = op.name().rsplit('.').next()?;
    let operator = match name {
        "addf" | "addi" | "fadd" | "add" | "subf" | "subi" | "fsub" | "sub" | "fma" | "fmuladd" => {
            Operator::Add
        }
        "mulf" | "muli" | "fmul" | "mul" => Operator::Mul,
        "maximumf" | "maximum" | "maxnumf" | "maxnum" | "maxsi" | "maxs" | "smax" => Operator::Max,
        "minimumf" | "minimum" | "minnumf" | "minnum" | "minsi" | "mins" | "smin" => Operator::Min,
        "maxui" | "maxu" | "umax" => Operator::UMax,
        "minui" | "minu" | "umin" => Operator::UMin,
        "andi" | "and" => Operator::And,
        "ori" | "or" => Operator::Or,
        "xori" | "xor" => Operator::Xor,
        _ => return None,
    };
    let is_arithmetic =
        matches!(op.dialect(), "arith" | "math" | "index" | "llvm" | "complex" | "vector");
    is_arithmetic.then_some(Combiner { operator, ignores_nan: name.contains("num") })
}

/// Whether a comparison asks for greater or for less, and whether it is unsigned.
pub fn ordering(comparison: Op<'_>) -> Option<(bool, bool)> {
    let predicate = comparison.attribute("predicate")?.as_integer()?;
    let is_float = comparison.operand(0).ty().element_or_self().is_float();
    // The arith and llvm dialects number their predicates alike.
    match (is_float, predicate) {
        _ if !matches!(comparison.dialect(), "arith" | "llvm") => None,
        (true, 2 | 3 | 9 | 10) | (false, 4 | 5) => Some((true, false)),
        (true, 4 | 5 | 11 | 12) | (false, 2 | 3) => Some((false, false)),
        (false, 8 | 9) => Some((true, true)),
        (false, 6 | 7) => Some((false, true)),
        _ => None,
    }
}
