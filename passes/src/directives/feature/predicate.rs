//! Converts between the operations that compute a predicate and the formula that it stands for.

use pragmata_dialects::prelude::*;
use pragmata_targets::{Architecture, Fact, Formula, Question};

use crate::rewrite::builder::Builder;

/// Marks a question that resolving derived from the user's, and that asks for a single fact.
const IS_FACT: &str = "fact";

/// Marks an `scf.if` whose first branch may use the features that its condition proves.
pub const GUARD: &str = "feature.guard";

pub fn question(op: Op<'_>) -> Option<Question<'_>> {
    let ask = match op.opcode() {
        feature::SupportsOp => Question::Supports,
        feature::ProcessorIsOp => Question::ProcessorIs,
        feature::InvocableOp => Question::Invocable,
        _ => return None,
    };
    Some(ask(op.attribute("subject")?.as_str()?))
}

/// The predicate that `op` tests, if it is a `feature.if` or a `feature.to_i1`.
pub fn tested_by(op: Op<'_>) -> Option<Value<'_>> {
    let of_guard = op.dyn_cast().map(feature::IfOp::predicate);
    of_guard.or(op.dyn_cast().map(feature::ToI1Op::predicate))
}

/// The questions in `predicate` that the user wrote.
pub fn written_questions(predicate: Value<'_>) -> Vec<Op<'_>> {
    let op = predicate.definition().expect("a verified predicate");
    let own = question(op).filter(|_| !op.has_attribute(IS_FACT)).map(|_| op);
    own.into_iter().chain(op.operands().into_iter().flat_map(written_questions)).collect()
}

/// What a predicate, or the `feature.to_i1` of one, says on `architecture`.
pub fn formula_of(predicate: Value<'_>, architecture: Architecture) -> Formula {
    let op = predicate.definition().expect("a verified predicate");
    let mut parts =
        Vec::from_iter(op.operands().into_iter().map(|part| formula_of(part, architecture)));
    match (op.opcode(), question(op)) {
        (_, Some(question)) => question.on(architecture),
        (feature::AllOp, _) => Formula::All(parts),
        (feature::AnyOp, _) => Formula::Any(parts),
        (feature::NotOp, _) => Formula::Not(Box::new(parts.remove(0))),
        _ => parts.remove(0),
    }
}

/// The operations for a formula that is no constant, ending in `feature.to_i1`.
pub fn write<'c>(b: Builder<'c>, formula: &Formula) -> Value<'c> {
    fn predicate<'c>(b: Builder<'c>, formula: &Formula) -> Value<'c> {
        let context = b.context();
        let joined = |opcode, parts: &[Formula]| {
            b.op(opcode).operands(&Vec::from_iter(parts.iter().map(|part| predicate(b, part))))
        };
        let asked = |opcode, subject| {
            b.op(opcode)
                .attribute("subject", context.string(subject))
                .attribute(IS_FACT, Attribute::unit(context))
        };
        match formula {
            Formula::Fact(Fact::Has(name)) => asked(feature::SupportsOp, name),
            Formula::Fact(Fact::Is(name)) => asked(feature::ProcessorIsOp, name),
            Formula::Not(inner) => joined(feature::NotOp, std::slice::from_ref(inner)),
            Formula::All(parts) => joined(feature::AllOp, parts),
            Formula::Any(parts) => joined(feature::AnyOp, parts),
        }
        .value(context.predicate_type())
    }
    b.op(feature::ToI1Op::with(predicate(b, formula))).value(b.context().int_type(1))
}

/// Copies all the operations that compute `predicate`.
pub fn copy<'c>(b: Builder<'c>, predicate: Value<'c>) -> Value<'c> {
    let op = predicate.definition().expect("a verified predicate");
    let operands = Vec::from_iter(op.operands().into_iter().map(|part| copy(b, part)));
    let new = b.copy(op);
    new.set_operands(&operands);
    new.result(0)
}

/// An `i1` for `formula`, from one for each of its facts.
pub fn evaluate<'c>(
    b: Builder<'c>,
    formula: &Formula,
    of_fact: &mut dyn FnMut(&Fact) -> Value<'c>,
) -> Value<'c> {
    let (parts, opcode, identity) = match formula {
        Formula::Fact(fact) => return of_fact(fact),
        Formula::Not(inner) => return b.not(evaluate(b, inner, of_fact)),
        Formula::All(parts) => (parts, arith::AndIOp, 1),
        Formula::Any(parts) => (parts, arith::OrIOp, 0),
    };
    let values = Vec::from_iter(parts.iter().map(|part| evaluate(b, part, of_fact)));
    let joined = values.into_iter().reduce(|one, other| b.binary(opcode, one, other));
    joined.unwrap_or_else(|| b.integer(b.context().int_type(1), identity))
}

/// Erases the predicates under `root` that nothing uses.
pub fn remove_unused(root: Op<'_>) {
    let makes_predicate =
        |op: &Op| op.dialect() == "feature" && op.regions().is_empty() && !op.results().is_empty();
    let predicates = root.walk().into_iter().rev().filter(makes_predicate);
    predicates.filter(|op| op.is_unused()).for_each(Op::erase);
}
