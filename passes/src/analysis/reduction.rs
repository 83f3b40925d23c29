//! Recognises reductions: values that are only ever combined with others by one operator.

use std::collections::HashSet;

use melior::ir::TypeLike;
use melior::ir::attribute::FloatAttribute;
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Use, Value};
use pragmata_dialects::oacc::Operator;

use super::alias::LoadOrStore;
use super::calls::{callee, has_body};
use super::dataflow::Slice;
use super::loops::{IterArg, Loop};

/// How many calls deep an update is followed.
const MAX_CALLS: u32 = 4;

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
    /// For a flag that is only ever set to one constant: that constant. Once set, it stays.
    pub latch: Option<i64>,
}

impl From<Operator> for Combiner {
    fn from(operator: Operator) -> Self {
        Self { operator, ignores_nan: false, latch: None }
    }
}

/// How `carried` accumulates in its loop, unless it is no reduction.
pub fn of_carried<'c>(the_loop: Loop<'c>, carried: &IterArg<'c>) -> Option<Accumulation> {
    classify(&[carried.incoming], &carried.outgoing, the_loop.op, MAX_CALLS)
}

/// How a variable accumulates, if `accesses` are all that touch it within `scope`.
pub fn in_memory<'c>(accesses: &[LoadOrStore<'c>], scope: Op<'c>) -> Option<Accumulation> {
    let (stores, loads): (Vec<&LoadOrStore>, Vec<_>) =
        accesses.iter().partition(|access| access.writes);
    let sinks = Vec::from_iter(stores.iter().map(|store| Use { user: store.op, index: 0 }));
    classify(&Vec::from_iter(loads.iter().map(|load| load.value)), &sinks, scope, MAX_CALLS)
}

/// How the partial results `sources` accumulate on their way to `sinks`. It is no reduction if
/// anything else within `scope` sees them, or if a sink may get something else.
fn classify<'c>(
    sources: &[Value<'c>],
    sinks: &[Use<'c>],
    scope: Op<'c>,
    calls: u32,
) -> Option<Accumulation> {
    let slice = Slice::forward(sources, scope);
    let members = sources.iter().copied().collect();
    let mut chain = Chain {
        slice: &slice,
        members,
        calls,
        combiner: None,
        uses_truth: false,
        uses_numbers: false,
    };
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
    is_sealed_off.then(|| chain.accumulation())?
}

/// The partial results found so far, walking back from the sinks.
struct Chain<'a, 'c> {
    slice: &'a Slice<'c>,
    members: HashSet<Value<'c>>,
    /// How many more calls deep it may look.
    calls: u32,
    combiner: Option<Combiner>,
    /// Whether a partial result is turned into an `i1` or back, as C's `&&` does.
    uses_truth: bool,
    /// Whether the operator is applied to something other than an `i1`.
    uses_numbers: bool,
}

fn is_truth(value: Value<'_>) -> bool {
    value.ty().integer_width() == Some(1)
}

/// The value of an integer or a float constant, if it is whole.
fn whole_constant(value: Value<'_>) -> Option<i64> {
    value.constant().or_else(|| {
        let float =
            FloatAttribute::try_from(value.defined_by("arith.constant")?.attribute("value")?)
                .ok()?;
        (float.value().fract() == 0.0).then_some(float.value() as i64)
    })
}

impl<'c> Chain<'_, 'c> {
    fn accumulation(&self) -> Option<Accumulation> {
        let logical = match self.combiner.map(|combiner| combiner.operator) {
            _ if !self.uses_truth => {
                return Some(self.combiner.map_or(Accumulation::Unchanged, Accumulation::By));
            }
            _ if self.uses_numbers => return None,
            Some(Operator::And) => Operator::LAnd,
            Some(Operator::Or) => Operator::LOr,
            Some(Operator::Xor) => Operator::Neqv,
            _ => return None,
        };
        Some(Accumulation::By(logical.into()))
    }

    /// The partial results that `value` may have come from.
    fn step_back(&mut self, value: Value<'c>) -> Option<Vec<Value<'c>>> {
        let (op, position) =
            (value.definition().unwrap_or(value.block().owner()), value.position());
        let yielded = || {
            let ends = op.blocks().into_iter().map(|block| block.terminator());
            let exits = ends.filter(|end| end.successors().is_empty());
            Vec::from_iter(exits.map(|exit| exit.operand(position)))
        };
        match op.name() {
            "scf.while" if value.block() == op.body() => self.around_loop(Loop { op }, position),
            "scf.while" => Some(vec![op.body().terminator().operand(position + 1)]),
            _ if value.definition().is_none() => {
                let inner = Loop::of(op)?;
                self.around_loop(inner, position.checked_sub(inner.induction_vars().len())?)
            }
            "scf.for" | "affine.for" | "oacc.nest" => self.around_loop(Loop { op }, position),
            "arith.select" | "llvm.select" => self.choice(op, op.operand(1), op.operand(2)),
            "scf.if" => self.choice(op, yielded()[0], yielded()[1]),
            "affine.if"
            | "feature.if"
            | "scf.index_switch"
            | "scf.execute_region"
            | "memref.alloca_scope" => {
                op.operands().iter().all(|operand| !self.slice.contains(*operand)).then(yielded)
            }
            "arith.extui" | "arith.uitofp" | "arith.index_castui" if is_truth(op.operand(0)) => {
                self.uses_truth = true;
                Some(op.operands())
            }
            "arith.cmpi" | "arith.cmpf" => self.comparison(op),
            "func.call" => self.call(op),
            _ if op.dialect() == "oacc" => Some(yielded()),
            _ => self.combination(op),
        }
    }

    /// The position of the one operand of `op` that is a partial result.
    fn partial_operand(&self, op: Op<'c>) -> Option<usize> {
        let mut partial =
            op.operands().into_iter().enumerate().filter(|(_, each)| self.slice.contains(*each));
        partial.next().filter(|_| partial.next().is_none()).map(|(index, _)| index)
    }

    /// A test of whether a partial result is true, or `eqv` or `neqv` of truths.
    fn comparison(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let index = self.partial_operand(op)?;
        let (partial, other) = (op.operand(index), op.operand(1 - index));
        match (op.name(), op.attribute("predicate")?.as_integer()?) {
            // `eq` and `ne`. Either is an exclusive or, with the other operand or its opposite.
            ("arith.cmpi", 0 | 1) if is_truth(partial) => self.agree(Operator::Xor.into(), partial),
            // `ne`, `one` and `une`.
            ("arith.cmpi", 1) | ("arith.cmpf", 6 | 13) if whole_constant(other) == Some(0) => {
                self.uses_truth = true;
                Some(vec![partial])
            }
            _ => None,
        }
    }

    fn call(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let index = self.partial_operand(op)?;
        let function =
            callee(op).filter(|function| has_body(*function) && op.results().len() == 1)?;
        let returns = Vec::from_iter(
            function.find_all("func.return").into_iter().map(|user| Use { user, index: 0 }),
        );
        match classify(
            &[function.body().argument(index)],
            &returns,
            function,
            self.calls.checked_sub(1)?,
        )? {
            Accumulation::By(combiner) => self.agree(combiner, op.operand(index)),
            Accumulation::Unchanged => Some(vec![op.operand(index)]),
        }
    }

    fn around_loop(&self, inner: Loop<'c>, slot: usize) -> Option<Vec<Value<'c>>> {
        let outgoing = inner.carried().get(slot)?.outgoing.clone();
        let outgoing = outgoing.into_iter().map(|end| end.user.operand(end.index));
        Some(outgoing.chain([inner.init_args()[slot]]).collect())
    }

    fn combination(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let index = self.partial_operand(op)?;
        let is_in_place = match op.name().rsplit('.').next()? {
            "subf" | "subi" | "fsub" | "sub" => index == 0,
            "fma" | "fmuladd" => index == 2,
            _ => true,
        };
        is_in_place.then(|| self.agree(applied_by(op)?, op.operand(index)))?
    }

    /// A select or an if: a conditional update, a flag, or a maximum spelt as a comparison.
    fn choice(&mut self, op: Op<'c>, yes: Value<'c>, no: Value<'c>) -> Option<Vec<Value<'c>>> {
        let condition = op.operand(0);
        let (partial, other) = if self.slice.contains(yes) { (yes, no) } else { (no, yes) };
        if !self.slice.contains(condition) {
            return match other.constant() {
                Some(0) => self.agree(Operator::And.into(), partial),
                Some(_) if is_truth(other) => self.agree(Operator::Or.into(), partial),
                Some(set) => {
                    self.agree(Combiner { latch: Some(set), ..Operator::Or.into() }, partial)
                }
                None => Some(vec![yes, no]),
            };
        }
        if !op.is_effect_free() {
            return None;
        }
        if !self.slice.contains(partial) {
            // The partial result is the condition: `p ? 1 : 0`, `p && x` or `p || x`.
            return match (whole_constant(yes), whole_constant(no)) {
                (_, Some(0)) if is_truth(yes) => self.agree(Operator::And.into(), condition),
                (Some(-1), _) if is_truth(yes) => self.agree(Operator::Or.into(), condition),
                (Some(1), Some(0)) => {
                    self.uses_truth = true;
                    Some(vec![condition])
                }
                _ => None,
            };
        }
        let comparison = condition.definition()?;
        let (mut greater, unsigned) = ordering(comparison)?;
        match comparison.operands()[..] {
            [left, right] if (left, right) == (yes, no) => {}
            [left, right] if (left, right) == (no, yes) => greater = !greater,
            _ => return None,
        }
        if self.slice.contains(other) {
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
        self.uses_numbers |= !is_truth(partial);
        (*self.combiner.get_or_insert(combiner) == combiner).then(|| vec![partial])
    }
}

/// The operator that `op` applies. Subtracting, and the last step of a multiply-add, count as
/// adding.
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
    is_arithmetic.then_some(Combiner { ignores_nan: name.contains("num"), ..operator.into() })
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
