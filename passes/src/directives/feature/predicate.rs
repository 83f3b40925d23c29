//! Between the operations that make a predicate, and the formula that it stands for.

use melior::ir::Attribute;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value};
use pragmata_targets::{Architecture, Fact, Formula, Question};

use crate::rewrite::builder::insertion::Builder;

/// Marks a question that is what was left of the user's, and stands for one fact.
const IS_FACT: &str = "fact";

/// Marks an `scf.if` whose first branch is granted what its condition proves.
pub const GUARD: &str = "feature.guard";

pub fn question(op: Op<'_>) -> Option<Question<'_>> {
    let ask = match op.name() {
        "feature.supports" => Question::Supports,
        "feature.processor_is" => Question::ProcessorIs,
        "feature.invocable" => Question::Invocable,
        _ => return None,
    };
    Some(ask(op.attribute("subject")?.as_str()?))
}

/// The questions of the user's that `predicate` is made of.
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
    match (op.name(), question(op)) {
        (_, Some(question)) => question.on(architecture),
        ("feature.all", _) => Formula::All(parts),
        ("feature.any", _) => Formula::Any(parts),
        ("feature.not", _) => Formula::Not(Box::new(parts.remove(0))),
        _ => parts.remove(0),
    }
}

/// The operations for a formula that is no constant, ending in `feature.to_i1`.
pub fn write<'c>(place: Builder<'c>, formula: &Formula) -> Value<'c> {
    fn predicate<'c>(place: Builder<'c>, formula: &Formula) -> Value<'c> {
        let context = place.context();
        let joined = |name, parts: &[Formula]| {
            place
                .op(name)
                .operands(&Vec::from_iter(parts.iter().map(|part| predicate(place, part))))
        };
        let asked = |name, subject| {
            place
                .op(name)
                .attribute("subject", context.string(subject))
                .attribute(IS_FACT, Attribute::unit(context))
        };
        match formula {
            Formula::Fact(Fact::Has(name)) => asked("feature.supports", name),
            Formula::Fact(Fact::Is(name)) => asked("feature.processor_is", name),
            Formula::Not(inner) => joined("feature.not", std::slice::from_ref(inner)),
            Formula::All(parts) => joined("feature.all", parts),
            Formula::Any(parts) => joined("feature.any", parts),
        }
        .value(context.predicate_type())
    }
    place
        .op("feature.to_i1")
        .operands(&[predicate(place, formula)])
        .value(place.context().int_type(1))
}

/// A copy of all that makes `predicate`.
pub fn copy<'c>(place: Builder<'c>, predicate: Value<'c>) -> Value<'c> {
    let op = predicate.definition().expect("a verified predicate");
    let operands = Vec::from_iter(op.operands().into_iter().map(|part| copy(place, part)));
    let new = place.copy(op);
    new.set_operands(&operands);
    new.result(0)
}

/// An `i1` for `formula`, from one for each of its facts.
pub fn evaluate<'c>(
    place: Builder<'c>,
    formula: &Formula,
    of_fact: &mut dyn FnMut(&Fact) -> Value<'c>,
) -> Value<'c> {
    let (parts, name, unit) = match formula {
        Formula::Fact(fact) => return of_fact(fact),
        Formula::Not(inner) => return place.not(evaluate(place, inner, of_fact)),
        Formula::All(parts) => (parts, "arith.andi", 1),
        Formula::Any(parts) => (parts, "arith.ori", 0),
    };
    let values = Vec::from_iter(parts.iter().map(|part| evaluate(place, part, of_fact)));
    values
        .into_iter()
        .reduce(|one, other| place.binary(name, one, other))
        .unwrap_or_else(|| place.integer(place.context().int_type(1), unit))
}

/// Erases the predicates under `root` that nothing uses.
pub fn remove_unused(root: Op<'_>) {
    let makes_predicate =
        |op: &Op| op.dialect() == "feature" && op.regions().is_empty() && !op.results().is_empty();
    root.walk()
        .into_iter()
        .rev()
        .filter(makes_predicate)
        .filter(|op| op.is_unused())
        .for_each(Op::erase);
}
