//! Accesses that certainly meet in two iterations of a loop, where dependence asks if they may.

use pragmata_dialects::ir::{Op, Value};

use super::accesses::Touch;
use super::affine::{Linear, Range};
use super::dependence::{Question, pairs};
use super::loops::Loop;
use super::presburger::scaled;

/// An unrolled body has pairs by the million, and a race would show among its first.
const MAX_PAIRS: usize = 512;

/// A write and another access among `touches` that certainly meet in two iterations, unless the
/// loops have very few trips.
pub fn find_race<'c>(the_loop: Loop<'c>, touches: &[Touch<'c>]) -> Option<(Op<'c>, Op<'c>)> {
    let certain = Vec::from_iter(
        touches
            .iter()
            .filter(|touch| always_runs(touch.op, the_loop) && !touch.op.is("memref.atomic_rmw"))
            .filter(|touch| touch.name.as_ref().is_none_or(|name| !name.is_vague))
            .cloned(),
    );
    let races = |(write, other): &(&Touch<'c>, &Touch<'c>)| {
        let question = Question::new(the_loop.op, write, other).and_then(made_certain);
        question.is_some_and(|mut question| question.spans_iterations(the_loop))
    };
    let comparable = pairs(&certain).filter(|(write, other)| write.has_base_of(other));
    comparable.take(MAX_PAIRS).find(races).map(|(write, other)| (write.op, other.op))
}

/// Whether only counted loops stand between `op` and `the_loop`.
pub fn always_runs<'c>(op: Op<'c>, the_loop: Loop<'c>) -> bool {
    let mut between = op.ancestors().take_while(|op| *op != the_loop.op);
    between.all(|op| Loop::of(op).is_some_and(|inner| !inner.is_while()) && op.blocks().len() == 1)
        && the_loop.op.blocks().len() == 1
}

/// Narrows the question so that an answer cannot be owed to sizes that we do not know.
fn made_certain(mut question: Question<'_>) -> Option<Question<'_>> {
    let facts = question.facts.clone();
    let is_counter = |atom: Value| Range::of(atom).is_some_and(|range| range.stride.is_some());
    let is_obscure = |atom| !facts.is_fixed(atom) && !is_counter(atom);
    let starts_anywhere = |atom| {
        facts.is_fixed(atom)
            || Range::of(atom)
                .and_then(|range| range.stride)
                .is_none_or(|(first, _)| first.value().is_none())
    };
    let mut is_mixed = false;
    for [first, second] in &question.subscripts {
        let differs =
            |atom| starts_anywhere(atom) && first.coefficient(atom) != second.coefficient(atom);
        if first.atoms().chain(second.atoms()).any(|atom| is_obscure(atom) || differs(atom)) {
            return None;
        }
        is_mixed |= [first, second]
            .iter()
            .any(|form| form.atoms().filter(|atom| !facts.is_fixed(*atom)).count() > 1);
    }
    // In `a[4 * i + j]`, the unknown bound on j may well be 4.
    let window = if is_mixed { 1 } else { 15 };
    for (counter, instance) in facts.known.iter().filter(|(atom, _)| !facts.is_fixed(*atom)) {
        let Some(range) = Range::of(*counter) else { continue };
        let bounds = || range.least.iter().chain(&range.most);
        if bounds().flat_map(Linear::atoms).any(is_obscure) {
            return None;
        }
        if bounds().any(|bound| bound.value().is_none()) || range.most.is_empty() {
            let (first, step) = range.stride.clone().unwrap_or((Linear::atom(*counter), 1));
            let distance = question.facts.sum(&Linear::atom(*counter).plus(-1, &first)?, *instance);
            question.facts.system.inequalities.push(scaled(
                &distance,
                -step.signum(),
                window * step.abs(),
            ));
        }
    }
    question.is_complete.then_some(question)
}
