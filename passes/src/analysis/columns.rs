//! Whether a nest may run the iterations of some inner loops, its *columns*, in any order and in any groups.

use pragmata_dialects::prelude::*;

use super::accesses::MemoryAccess;
use super::dependence::{AliasCheck, DependenceProblem, MAX_ALIAS_CHECKS, rule_out};
use super::for_loop::For;
use super::presburger::scaled;

/// Proves that the `loops` hold every store of `nest`, whose `accesses` are given, and that no dependence
/// crosses from one value of their induction variables to another, if the returned checks pass.
pub fn prove_separate<'c>(
    nest: For<'c>,
    loops: &[For<'c>],
    accesses: &[MemoryAccess<'c>],
) -> Option<Vec<AliasCheck<'c>>> {
    let around = |op: Op<'c>| loops.iter().find(|it| it.contains(op));
    // Each group would have its own copy of such a variable, and fill only a part of that.
    let is_variable = |op: Op<'c>| op.is_allocation() && around(op).is_none();
    let mut stores = accesses.iter().filter(|it| it.writes).peekable();
    let are_within = stores.peek().is_some() && stores.all(|it| around(it.op).is_some());
    let carry_nothing = loops.iter().chain([&nest]).all(|it| it.results().is_empty());
    (are_within && carry_nothing && !nest.visit().any(is_variable)).then_some(())?;
    let crosses = |[write, other]: [Op<'c>; 2], problem: &mut DependenceProblem<'c>| {
        let Some((own, others)) = around(write).zip(around(other)) else {
            return problem.allows(&[]);
        };
        let gap = problem.gap([own.iv(), others.iv()]);
        [1, -1].into_iter().any(|sign| problem.allows(&[scaled(&gap, sign, -1)]))
    };
    rule_out(nest.op, accesses, crosses).ok().filter(|all| all.len() <= MAX_ALIAS_CHECKS)
}
