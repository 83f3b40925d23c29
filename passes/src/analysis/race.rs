//! Accesses that certainly meet in two iterations of a loop, where dependence asks if they may.

use pragmata_dialects::prelude::*;

use super::accesses::MemoryAccess;
use super::affine::{AffineExpr, Range};
use super::dependence::{DependenceProblem, pairs};
use super::loops::Loop;
use super::presburger::scaled;

/// An unrolled body has pairs by the million, and a race would show among its first.
const MAX_PAIRS: usize = 512;

/// A write and another access among `accesses` that certainly meet in two iterations, unless the
/// loops have very few trips.
pub fn find_race<'c>(
    the_loop: Loop<'c>,
    accesses: &[MemoryAccess<'c>],
) -> Option<(Op<'c>, Op<'c>)> {
    let certain = Vec::from_iter(
        accesses
            .iter()
            .filter(|access| always_runs(access.op, the_loop) && !access.op.is(memref::AtomicRMWOp))
            .filter(|access| access.name.as_ref().is_none_or(|name| !name.is_vague))
            .cloned(),
    );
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

/// Narrows the question so that an answer cannot be owed to sizes that we do not know.
fn made_certain(mut problem: DependenceProblem<'_>) -> Option<DependenceProblem<'_>> {
    let constraints = problem.constraints.clone();
    let is_induction_var =
        |symbol: Value| Range::of(symbol).is_some_and(|range| range.stride.is_some());
    let is_obscure = |symbol| !constraints.is_fixed(symbol) && !is_induction_var(symbol);
    let starts_anywhere = |symbol| {
        constraints.is_fixed(symbol)
            || Range::of(symbol)
                .and_then(|range| range.stride)
                .is_none_or(|(first, _)| first.value().is_none())
    };
    let mut is_mixed = false;
    for [first, second] in &problem.subscripts {
        let differs = |symbol| {
            starts_anywhere(symbol) && first.coefficient(symbol) != second.coefficient(symbol)
        };
        if first
            .symbols()
            .chain(second.symbols())
            .any(|symbol| is_obscure(symbol) || differs(symbol))
        {
            return None;
        }
        is_mixed |= [first, second]
            .iter()
            .any(|expr| expr.symbols().filter(|symbol| !constraints.is_fixed(*symbol)).count() > 1);
    }
    // In `a[4 * i + j]`, the unknown bound on j may well be 4.
    let window = if is_mixed { 1 } else { 15 };
    for (iv, instance) in
        constraints.known.iter().filter(|(symbol, _)| !constraints.is_fixed(*symbol))
    {
        let Some(range) = Range::of(*iv) else { continue };
        let bounds = || range.least.iter().chain(&range.most);
        if bounds().flat_map(AffineExpr::symbols).any(is_obscure) {
            return None;
        }
        if bounds().any(|bound| bound.value().is_none()) || range.most.is_empty() {
            let (first, step) = range.stride.clone().unwrap_or((AffineExpr::symbol(*iv), 1));
            let distance =
                problem.constraints.sum(&AffineExpr::symbol(*iv).plus(-1, &first)?, *instance);
            problem.constraints.system.inequalities.push(scaled(
                &distance,
                -step.signum(),
                window * step.abs(),
            ));
        }
    }
    problem.is_complete.then_some(problem)
}
