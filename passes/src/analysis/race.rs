//! Finds certain data races: must-dependences between iterations, not may-dependences.

use pragmata_dialects::prelude::*;

use super::accesses::MemoryAccess;
use super::affine::{AffineExpr, IvRange};
use super::dependence::{DependenceProblem, pairs};
use super::loops::Loop;
use super::presburger::scaled;

/// An unrolled body has pairs by the million, and a race would show among its first.
const MAX_PAIRS: usize = 512;

/// A write and an access that certainly conflict in two iterations, given more than a few trips.
pub fn find_race<'c>(
    the_loop: Loop<'c>,
    accesses: &[MemoryAccess<'c>],
) -> Option<(Op<'c>, Op<'c>)> {
    let mut certain = accesses.to_vec();
    certain.retain(|it| always_runs(it.op, the_loop) && !it.op.is(memref::AtomicRMWOp));
    certain.retain(|it| it.designator.as_ref().is_none_or(|designator| !designator.is_vague));
    let races = |(write, other): &(&MemoryAccess<'c>, &MemoryAccess<'c>)| {
        let problem = DependenceProblem::new(the_loop.op, write, other).and_then(made_certain);
        problem.is_some_and(|mut problem| problem.spans_iterations(the_loop))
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

/// Narrows the problem so that no solution can be due to sizes that we do not know.
fn made_certain(mut problem: DependenceProblem<'_>) -> Option<DependenceProblem<'_>> {
    let constraints = problem.constraints.clone();
    let stride = |symbol| IvRange::of(symbol)?.stride;
    let is_opaque = |symbol| !constraints.is_outside(symbol) && stride(symbol).is_none();
    let starts_anywhere = |symbol| {
        constraints.is_outside(symbol)
            || stride(symbol).is_none_or(|(first, _)| first.value().is_none())
    };
    let mut is_coupled = false;
    for [first, second] in &problem.subscripts {
        let differs = |symbol| {
            starts_anywhere(symbol) && first.coefficient(symbol) != second.coefficient(symbol)
        };
        if first.symbols().chain(second.symbols()).any(|it| is_opaque(it) || differs(it)) {
            return None;
        }
        is_coupled |= [first, second].iter().any(|expr| {
            expr.symbols().filter(|symbol| !constraints.is_outside(*symbol)).count() > 1
        });
    }
    // In `a[4 * i + j]`, the unknown bound on j may well be 4.
    let window = if is_coupled { 1 } else { 15 };
    for (iv, instance) in
        constraints.known.iter().filter(|(symbol, _)| !constraints.is_outside(*symbol))
    {
        let Some(range) = IvRange::of(*iv) else { continue };
        let bounds = || range.lower.iter().chain(&range.upper);
        if bounds().flat_map(AffineExpr::symbols).any(is_opaque) {
            return None;
        }
        if bounds().any(|bound| bound.value().is_none()) || range.upper.is_empty() {
            let (first, step) = range.stride.clone().unwrap_or((AffineExpr::symbol(*iv), 1));
            let distance =
                problem.constraints.sum(&AffineExpr::symbol(*iv).plus(-1, &first)?, *instance);
            let is_early = scaled(&distance, -step.signum(), window * step.abs());
            problem.constraints.system.inequalities.push(is_early);
        }
    }
    problem.is_complete.then_some(problem)
}
