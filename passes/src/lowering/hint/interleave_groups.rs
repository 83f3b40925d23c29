//! Finds the loops in which stock LLVM's interleave groups could miscompile an `ivdep`.
//!
//! Under `parallel_accesses` its vectorizer looks for no dependences, not even within an iteration,
//! yet it moves strided accesses together to form an interleave group. Pragmata's back end checks
//! that just ahead of the vectorizer. For stock LLVM, this must foresee inlining and unrolling.

use pragmata_dialects::prelude::*;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::accesses::{Callees, MemoryAccess, accesses_of};
use crate::analysis::affine::{AffineExpr, IvRange};
use crate::analysis::alias::are_disjoint;
use crate::analysis::calls::{callee, has_body};
use crate::analysis::loops::Loop;

/// Past this many accesses, reordering is assumed without looking.
const MAX_ACCESSES: usize = 256;

/// Whether grouping could carry an access of `the_loop` past another to the same memory.
pub fn may_reorder(the_loop: Loop<'_>) -> bool {
    let mut accesses = Vec::new();
    if unrolled(the_loop.op, &mut accesses).is_none() {
        return true;
    }
    // LLVM vectorizes no loop that has vectors already.
    if accesses.iter().any(|each| each.span > 1) {
        return false;
    }
    let is_strided = Vec::from_iter(accesses.iter().map(|each| may_skip(each, the_loop)));
    let strided = || (0..accesses.len()).filter(|index| is_strided[*index]);
    let mut pairs = strided().flat_map(|last| {
        strided().filter(move |first| *first < last).map(move |first| (first, last))
    });
    pairs.any(|(first, last)| {
        let [one, other] = [&accesses[first], &accesses[last]];
        // Loads join the first of their group, and stores the last.
        let moved = if one.writes { one } else { other };
        let conflicts = |crossed| may_conflict(moved, crossed, the_loop);
        one.writes == other.writes
            && may_alias(one, other)
            && accesses[first + 1..last].iter().any(conflicts)
    })
}

/// Lists the accesses within `scope` in their order, with those of inner loops twice.
fn unrolled<'c>(scope: Op<'c>, accesses: &mut Vec<MemoryAccess<'c>>) -> Option<()> {
    for op in scope.blocks().into_iter().flat_map(|block| block.ops()) {
        match accesses_of(op, &mut Callees::new()) {
            Some(own) if callee(op).is_some() => accesses.extend([own.clone(), own].concat()),
            Some(own) => accesses.extend(own),
            None if callee(op).is_some_and(has_body) => return None,
            None => {}
        }
        for _ in 0..1 + usize::from(Loop::of(op).is_some()) {
            unrolled(op, accesses)?;
        }
    }
    (accesses.len() <= MAX_ACCESSES).then_some(())
}

/// Whether `access` may leave out elements between one iteration and the next.
fn may_skip<'c>(access: &MemoryAccess<'c>, the_loop: Loop<'c>) -> bool {
    let (ty, iv) = (access.base.ty(), the_loop.induction_vars().pop());
    let known = access.affine_subscripts().zip(iv).filter(|_| ty.is_strided());
    let Some((subscripts, iv)) = known else { return true };
    let step = IvRange::of(iv).and_then(|range| range.stride).map(|(_, step)| step.abs());
    let pattern = AccessPattern { access: access.clone(), subscripts };
    match pattern.stride(iv) {
        Stride::Invariant => false,
        Stride::Unit => {
            step != Some(1)
                || !pattern.has_dense_rows()
                || ty.element_or_self().as_complex().is_some()
        }
        Stride::Strided => true,
    }
}

fn may_alias<'c>(one: &MemoryAccess<'c>, other: &MemoryAccess<'c>) -> bool {
    match one.designator.as_ref().zip(other.designator.as_ref()) {
        Some((one, other)) => one.is_related_to(other) || one.may_alias(other),
        None => one.root() == other.root() || !are_disjoint(one.root(), other.root()),
    }
}

/// Whether two accesses in one iteration of `the_loop` may reach one element, and one writes it.
fn may_conflict<'c>(one: &MemoryAccess<'c>, other: &MemoryAccess<'c>, the_loop: Loop<'c>) -> bool {
    let is_direct = |op| Loop::around(op).is_some_and(|around| around.op == the_loop.op);
    let differs = |(left, right): (&AffineExpr<'c>, &AffineExpr<'c>)| {
        left.plus(-1, right).and_then(|gap| gap.value()).is_some_and(|gap| gap != 0)
    };
    let subscripts = one.affine_subscripts().zip(other.affine_subscripts());
    let is_disjoint = one.base == other.base
        && (one.span, other.span) == (1, 1)
        && is_direct(one.op)
        && is_direct(other.op)
        && subscripts.is_some_and(|(left, right)| left.iter().zip(&right).any(differs));
    (one.writes || other.writes) && may_alias(one, other) && !is_disjoint
}
