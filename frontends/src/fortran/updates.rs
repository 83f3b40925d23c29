//! Recognises the scalars that some code only updates as a reduction.

use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Use, Value};
use pragmata_dialects::oacc::Operator;
use pragmata_passes::analysis::dataflow::Slice;
use pragmata_passes::analysis::reduction::{applied_by, ordering};

use super::atomics::LOCKED;
use super::cell::Cell;
use super::form::Form;
use super::note::Note;
use super::{copies, fir};

/// How many calls deep an update is followed.
const MAX_CALLS: u32 = 4;

/// Whether `scope` only ever sets `variable` to one constant, and never reads it.
pub fn is_flag<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let constant = |op: Op<'c>| {
        let value = op.is("fir.store").then(|| fir::unconverted(op.operand(0)))?;
        value.definition().filter(|op| op.is_constant())?.attribute("value")
    };
    let constants = Vec::from_iter(fir::users(variable, scope).into_iter().map(constant));
    matches!(&constants[..], [first @ Some(_), rest @ ..] if rest.iter().all(|each| each == first))
}

/// Whether each iteration of `op` builds on the `variable` of the last, which goes nowhere else.
pub fn only_feeds_itself<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    let (loads, stores): (Vec<_>, Vec<_>) =
        fir::users(variable, op).into_iter().partition(|user| user.is("fir.load"));
    let is_own = |each: Op<'c>| {
        let is_argument = |at: Value| at.defined_by("fir.alloca").is_some();
        stores.contains(&each) || fir::destination(each).is_none_or(is_argument)
    };
    let partial = Slice::forward(&Vec::from_iter(loads.into_iter().flat_map(Op::results)), op);
    let mut users = partial.values().flat_map(Value::users);
    !stores.is_empty()
        && stores.iter().all(|user| user.is("fir.store") && !user.has_attribute(LOCKED))
        && users.all(|user| !user.is("fir.call") && user.visit().all(is_own))
        && Cell::of(variable).is_some_and(|cell| cell.closed().flows_into(op))
}

/// The one operator by which `scope` updates `variable`, if it does nothing else with it.
pub fn operator<'c>(variable: Value<'c>, scope: Op<'c>) -> Option<Operator> {
    operator_through(MAX_CALLS, variable, scope)
}

fn operator_through<'c>(calls: u32, variable: Value<'c>, scope: Op<'c>) -> Option<Operator> {
    let (mut loaded, mut stores, mut operators) = (Vec::new(), Vec::new(), Vec::new());
    for user in fir::users(variable, scope) {
        match user.name() {
            "fir.load" => loaded.push(user.result(0)),
            "fir.store" if !user.has_attribute(LOCKED) => stores.push(user),
            "fir.call" => {
                let (function, dummy) = fir::dummy_for(variable, user)?;
                operators.push(operator_through(calls.checked_sub(1)?, dummy, function)?);
            }
            _ if Note::Copy.is(user) => operators.push(copies::operator(user)?),
            _ => return None,
        }
    }
    let partial = Slice::forward(&loaded, scope);
    let mut chain = Chain { partial: &partial, stores, operators, guarded: Vec::new() };
    partial.values().flat_map(Value::uses).try_for_each(|each| chain.follow(each))?;
    let is_update = |op: &Op<'c>| partial.contains(op.operand(0)) || chain.guarded.contains(op);
    let first = *chain.operators.first()?;
    (chain.stores.iter().all(is_update) && chain.operators.iter().all(|each| *each == first))
        .then_some(first)
}

struct Chain<'a, 'c> {
    /// The partial results.
    partial: &'a Slice<'c>,
    stores: Vec<Op<'c>>,
    operators: Vec<Operator>,
    /// The stores of `if (x > m) m = x`.
    guarded: Vec<Op<'c>>,
}

fn is_truth(value: Value<'_>) -> bool {
    value.ty().integer_width() == Some(1)
}

/// Conversions within one of these classes do not hinder a reduction.
fn class_of(value: Value<'_>) -> Option<&'static str> {
    let form = Form::parse(&format!("!fir.ref<{}>", value.ty()))?;
    Some(match form.number(value.context())? {
        _ if form.is_logical() || is_truth(value) => "logical",
        ty if ty.integer_width().is_some() => "integer",
        ty if ty.as_complex().is_some() => "complex",
        _ => "real",
    })
}

impl<'c> Chain<'_, 'c> {
    /// Takes in one use of a partial result. `None` if it is no step of an update.
    fn follow(&mut self, Use { user, index }: Use<'c>) -> Option<()> {
        let (value, operands) = (user.operand(index), user.operands());
        let is_only = operands.iter().filter(|each| self.partial.contains(**each)).count() == 1;
        let operator = match user.name() {
            "fir.store" => return self.stores.contains(&user).then_some(()),
            "fir.no_reassoc" => return Some(()),
            "fir.convert" => return (class_of(value)? == class_of(user.result(0))?).then_some(()),
            // A comparison answers for the choices that it steers.
            "arith.select" | "fir.if" if self.partial.contains(operands[0]) => {
                return operands[0].definition().and_then(ordering).map(drop);
            }
            "arith.select" => {
                return operands[1..].iter().all(|each| self.partial.contains(*each)).then_some(());
            }
            _ if !is_only => return None,
            "arith.cmpi" if is_truth(value) => match user.attribute("predicate")?.as_integer()? {
                0 => Operator::Eqv,
                1 => Operator::Neqv,
                _ => return None,
            },
            "arith.cmpi" | "arith.cmpf" => self.extremum(user, index)?,
            "arith.subi" | "arith.subf" | "fir.subc" if index != 0 => return None,
            "fir.addc" | "fir.subc" => Operator::Add,
            "fir.mulc" => Operator::Mul,
            "arith.andi" if is_truth(value) => Operator::LAnd,
            "arith.ori" if is_truth(value) => Operator::LOr,
            _ if is_truth(value) || user.dialect() != "arith" => return None,
            _ => applied_by(user)?.operator,
        };
        self.operators.push(operator);
        Some(())
    }

    /// `comparison` has a partial result as its operand `index`.
    fn extremum(&mut self, comparison: Op<'c>, index: usize) -> Option<Operator> {
        let (partial, other) = (comparison.operand(index), comparison.operand(1 - index));
        let (is_left_greater, false) = ordering(comparison)? else { return None };
        let [choice] = Vec::from_iter(comparison.result(0).users())[..] else { return None };
        let takes_other = match choice.operands()[1..] {
            [] => self.guards_store(choice, other).then_some(true)?,
            [yes, no] if (yes, no) == (other, partial) => true,
            [yes, no] if (yes, no) == (partial, other) => false,
            _ => return None,
        };
        let is_other_greater = is_left_greater == (index == 1);
        Some(if is_other_greater == takes_other { Operator::Max } else { Operator::Min })
    }

    /// Whether all that `branch` does is to give the variable `value` if its condition holds.
    fn guards_store(&mut self, branch: Op<'c>, value: Value<'c>) -> bool {
        let acts = |op: &Op| !op.is("fir.result") && !op.is("fir.load") && !fir::is_pure(*op);
        let [store] = Vec::from_iter(branch.visit().skip(1).filter(acts))[..] else { return false };
        let is_its = branch.is("fir.if")
            && self.stores.contains(&store)
            && store.block() == branch.body()
            && fir::are_alike(store.operand(0), value);
        self.guarded.extend(is_its.then_some(store));
        is_its
    }
}
