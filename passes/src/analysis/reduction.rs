//! Recognises reductions: values that are only ever combined with others by one operator.

use std::collections::HashSet;
use std::ops::Range;

use melior::ir::attribute::FloatAttribute;
use pragmata_dialects::oacc::Operator;
use pragmata_dialects::prelude::*;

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

impl Accumulation {
    pub fn combiner(self) -> Option<Combiner> {
        if let Self::By(combiner) = self { Some(combiner) } else { None }
    }
}

impl From<Operator> for Combiner {
    fn from(operator: Operator) -> Self {
        Self { operator, ignores_nan: false, latch: None }
    }
}

/// How `carried` accumulates in its loop, unless it is no reduction.
pub fn of_iter_arg<'c>(the_loop: Loop<'c>, carried: &IterArg<'c>) -> Option<Accumulation> {
    classify(&[carried.incoming], &carried.outgoing, the_loop.op, MAX_CALLS)
}

/// How a variable accumulates, if `accesses` are all its accesses within `scope`.
pub fn in_memory<'c>(accesses: &[LoadOrStoreOp<'c>], scope: Op<'c>) -> Option<Accumulation> {
    let (stores, loads): (Vec<&LoadOrStoreOp>, Vec<_>) =
        accesses.iter().partition(|access| access.writes());
    let sinks = Vec::from_iter(stores.iter().map(|store| Use { user: store.op, index: 0 }));
    classify(&Vec::from_iter(loads.iter().map(|load| load.value())), &sinks, scope, MAX_CALLS)
}

/// How the partial results `sources` accumulate on their way to `sinks`. It is no reduction if
/// anything else within `scope` sees them, or if a sink may get something else.
fn classify<'c>(
    sources: &[Value<'c>],
    sinks: &[Use<'c>],
    scope: Op<'c>,
    calls: u32,
) -> Option<Accumulation> {
    let (slice, members) = (&Slice::forward(sources, scope), sources.iter().copied().collect());
    let mut chain =
        Chain { slice, members, calls, combiner: None, uses_bool: false, uses_numbers: false };
    let mut pending = Vec::from_iter(sinks.iter().map(|sink| sink.user.operand(sink.index)));
    while let Some(value) = pending.pop() {
        if !slice.contains(value) {
            return None;
        }
        if chain.members.insert(value) {
            pending.extend(chain.predecessors(value)?);
        }
    }
    let is_closed = slice.values().all(|value| chain.members.contains(&value))
        && slice.ends.iter().all(|end| sinks.contains(end));
    is_closed.then(|| chain.accumulation())?
}

/// The partial results found so far, walking back from the sinks.
struct Chain<'a, 'c> {
    slice: &'a Slice<'c>,
    members: HashSet<Value<'c>>,
    /// How many more calls deep it may look.
    calls: u32,
    combiner: Option<Combiner>,
    /// Whether a partial result is turned into an `i1` or back, as C's `&&` does.
    uses_bool: bool,
    /// Whether the operator is applied to something other than an `i1`.
    uses_numbers: bool,
}

fn is_bool(value: Value<'_>) -> bool {
    value.ty().integer_width() == Some(1)
}

/// The value of an integer or a float constant, if it is whole.
fn whole_constant(value: Value<'_>) -> Option<i64> {
    value.constant().or_else(|| {
        let attribute = value.defined_by(arith::ConstantOp)?.attribute("value")?;
        let float = FloatAttribute::try_from(attribute).ok()?;
        (float.value().fract() == 0.0).then_some(float.value() as i64)
    })
}

impl<'c> Chain<'_, 'c> {
    fn accumulation(&self) -> Option<Accumulation> {
        let logical = match self.combiner.map(|combiner| combiner.operator) {
            _ if !self.uses_bool => {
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
    fn predecessors(&mut self, value: Value<'c>) -> Option<Vec<Value<'c>>> {
        let (op, position) =
            (value.definition().unwrap_or(value.block().owner()), value.position());
        let yielded = || {
            let ends = op.blocks().into_iter().map(|block| block.terminator());
            let exits = ends.filter(|end| end.successors().is_empty());
            Vec::from_iter(exits.map(|exit| exit.operand(position)))
        };
        match op.opcode() {
            scf::WhileOp if value.block() == op.body() => self.through_loop(Loop { op }, position),
            scf::WhileOp => {
                Some(vec![op.body().terminator().cast::<scf::ConditionOp>().args()[position]])
            }
            _ if value.definition().is_none() => {
                let inner = Loop::of(op)?;
                self.through_loop(inner, position.checked_sub(inner.induction_vars().len())?)
            }
            scf::ForOp | affine::AffineForOp | oacc::NestOp => {
                self.through_loop(Loop { op }, position)
            }
            arith::SelectOp => {
                let it = op.cast::<arith::SelectOp>();
                self.choice(op, it.condition(), it.true_value(), it.false_value())
            }
            llvm::SelectOp => {
                let it = op.cast::<llvm::SelectOp>();
                self.choice(op, it.condition(), it.true_value(), it.false_value())
            }
            scf::IfOp => {
                self.choice(op, op.cast::<scf::IfOp>().condition(), yielded()[0], yielded()[1])
            }
            affine::AffineIfOp
            | feature::IfOp
            | scf::IndexSwitchOp
            | scf::ExecuteRegionOp
            | memref::AllocaScopeOp => {
                op.operands().iter().all(|operand| !self.slice.contains(*operand)).then(yielded)
            }
            arith::ExtUIOp | arith::UIToFPOp | arith::IndexCastUIOp
                if is_bool(op.cast::<UnaryOp>().input()) =>
            {
                self.uses_bool = true;
                Some(op.operands())
            }
            arith::CmpIOp | arith::CmpFOp => self.comparison(op),
            func::CallOp => self.call(op),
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

    /// A test of whether a partial result is true, or `eqv` or `neqv` of booleans.
    fn comparison(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let index = self.partial_operand(op)?;
        let pair = op.cast::<BinaryOp>().pair();
        let (partial, other) = (pair[index], pair[1 - index]);
        let as_integers = CmpI::of(op, "predicate").filter(|_| op.is(arith::CmpIOp));
        let as_floats = CmpF::of(op, "predicate").filter(|_| op.is(arith::CmpFOp));
        match (as_integers, as_floats) {
            // Either is an exclusive or, with the other operand or its opposite.
            (Some(CmpI::Eq | CmpI::Ne), _) if is_bool(partial) => {
                self.unify(Operator::Xor.into(), partial)
            }
            (Some(CmpI::Ne), _) | (_, Some(CmpF::One | CmpF::Une))
                if whole_constant(other) == Some(0) =>
            {
                self.uses_bool = true;
                Some(vec![partial])
            }
            _ => None,
        }
    }

    fn call(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let index = self.partial_operand(op)?;
        let function =
            callee(op).filter(|function| has_body(*function) && op.results().len() == 1)?;
        let returns = function.find_all(func::ReturnOp);
        let sinks = Vec::from_iter(returns.into_iter().map(|user| Use { user, index: 0 }));
        let calls = self.calls.checked_sub(1)?;
        match classify(&[function.body().argument(index)], &sinks, function, calls)? {
            Accumulation::By(combiner) => self.unify(combiner, op.operand(index)),
            Accumulation::Unchanged => Some(vec![op.operand(index)]),
        }
    }

    fn through_loop(&self, inner: Loop<'c>, at: usize) -> Option<Vec<Value<'c>>> {
        Some(inner.iter_args().get(at)?.yielded().chain([inner.init_args()[at]]).collect())
    }

    fn combination(&mut self, op: Op<'c>) -> Option<Vec<Value<'c>>> {
        let index = self.partial_operand(op)?;
        let combiner = applied_by(op).filter(|_| accumulator_positions(op).contains(&index))?;
        self.unify(combiner, op.operand(index))
    }

    /// A select or an if: a conditional update, a flag, or a maximum spelt as a comparison.
    fn choice(
        &mut self,
        op: Op<'c>,
        condition: Value<'c>,
        yes: Value<'c>,
        no: Value<'c>,
    ) -> Option<Vec<Value<'c>>> {
        let (partial, other) = if self.slice.contains(yes) { (yes, no) } else { (no, yes) };
        if !self.slice.contains(condition) {
            return match other.constant() {
                Some(0) => self.unify(Operator::And.into(), partial),
                Some(_) if is_bool(other) => self.unify(Operator::Or.into(), partial),
                Some(set) => {
                    self.unify(Combiner { latch: Some(set), ..Operator::Or.into() }, partial)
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
                (_, Some(0)) if is_bool(yes) => self.unify(Operator::And.into(), condition),
                (Some(-1), _) if is_bool(yes) => self.unify(Operator::Or.into(), condition),
                (Some(1), Some(0)) => {
                    self.uses_bool = true;
                    Some(vec![condition])
                }
                _ => None,
            };
        }
        let comparison = condition.definition()?;
        let (mut greater, unsigned) = ordering(comparison)?;
        match comparison.cast::<BinaryOp>().pair() {
            pair if pair == [yes, no] => {}
            pair if pair == [no, yes] => greater = !greater,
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
        self.unify(operator.into(), partial)
    }

    fn unify(&mut self, combiner: Combiner, partial: Value<'c>) -> Option<Vec<Value<'c>>> {
        self.uses_numbers |= !is_bool(partial);
        (*self.combiner.get_or_insert(combiner) == combiner).then(|| vec![partial])
    }
}

fn is_subtraction(op: Op<'_>) -> bool {
    [arith::SubFOp, arith::SubIOp, index::SubOp, complex::SubOp, llvm::SubOp, llvm::FSubOp]
        .contains(&op.opcode())
}

fn is_multiply_add(op: Op<'_>) -> bool {
    matches!(op.opcode(), math::FmaOp | vector::FMAOp | llvm::FMAOp | llvm::FMulAddOp)
}

/// The operands of `op` that may be the partial result of a reduction.
pub fn accumulator_positions(op: Op<'_>) -> Range<usize> {
    match op {
        _ if is_subtraction(op) => 0..1,
        _ if is_multiply_add(op) => 2..3,
        _ => 0..2,
    }
}

/// The operator that `op` applies. A subtraction and a multiply-add count as additions.
pub fn applied_by(op: Op<'_>) -> Option<Combiner> {
    let ignores_nan = matches!(
        op.opcode(),
        arith::MaxNumFOp | arith::MinNumFOp | llvm::MaxNumOp | llvm::MinNumOp
    );
    let operator = match op.opcode() {
        _ if is_subtraction(op) || is_multiply_add(op) => Operator::Add,
        arith::AddIOp | index::AddOp | llvm::AddOp => Operator::Add,
        arith::AddFOp | complex::AddOp | llvm::FAddOp => Operator::Add,
        arith::MulIOp | index::MulOp | llvm::MulOp => Operator::Mul,
        arith::MulFOp | complex::MulOp | llvm::FMulOp => Operator::Mul,
        arith::MaximumFOp | arith::MaxNumFOp | llvm::MaximumOp | llvm::MaxNumOp => Operator::Max,
        arith::MinimumFOp | arith::MinNumFOp | llvm::MinimumOp | llvm::MinNumOp => Operator::Min,
        arith::MaxSIOp | index::MaxSOp | llvm::SMaxOp => Operator::Max,
        arith::MinSIOp | index::MinSOp | llvm::SMinOp => Operator::Min,
        arith::MaxUIOp | index::MaxUOp | llvm::UMaxOp => Operator::UMax,
        arith::MinUIOp | index::MinUOp | llvm::UMinOp => Operator::UMin,
        arith::AndIOp | index::AndOp | llvm::AndOp => Operator::And,
        arith::OrIOp | index::OrOp | llvm::OrOp => Operator::Or,
        arith::XOrIOp | index::XOrOp | llvm::XOrOp => Operator::Xor,
        _ => return None,
    };
    Some(Combiner { ignores_nan, ..operator.into() })
}

/// Whether a comparison asks for greater or for less, and whether it is unsigned.
pub fn ordering(comparison: Op<'_>) -> Option<(bool, bool)> {
    // The arith and llvm dialects number their predicates alike.
    match comparison.opcode() {
        arith::CmpFOp | llvm::FCmpOp => match CmpF::of(comparison, "predicate")? {
            CmpF::Ogt | CmpF::Oge | CmpF::Ugt | CmpF::Uge => Some((true, false)),
            CmpF::Olt | CmpF::Ole | CmpF::Ult | CmpF::Ule => Some((false, false)),
            _ => None,
        },
        arith::CmpIOp | llvm::ICmpOp => match CmpI::of(comparison, "predicate")? {
            CmpI::Sgt | CmpI::Sge => Some((true, false)),
            CmpI::Slt | CmpI::Sle => Some((false, false)),
            CmpI::Ugt | CmpI::Uge => Some((true, true)),
            CmpI::Ult | CmpI::Ule => Some((false, true)),
            CmpI::Eq | CmpI::Ne => None,
        },
        _ => None,
    }
}
