//! Loop interchange, for `hint.order`.
//!
//! ```text
//! for i in 0..m                 for i in 0..m { A(i) }
//!   A(i)                        for j in 0..n
//!   for j in 0..n        =>       for i in 0..m
//!     B(i, j)                       B(i, j)
//! ```
//!
//! A permutation is made of swaps of neighbours, each of which brings a loop outwards. If the whole is
//! legal, so is each swap. Code between two loops is first split off by fission.

use std::collections::HashMap;

use pragmata_dialects::prelude::*;

use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::{inputs, is_invariant};
use crate::analysis::for_loop::For;
use crate::analysis::legality::{NO_REMEDY, Reordering, ScheduleOrder, Verdict};
use crate::rewrite::builder::Builder;
use crate::rewrite::dead_code::remove_dead_code;
use crate::rewrite::hoist::hoist;
use crate::rewrite::mapping::IrMapping;
use crate::support::loop_attrs::LoopFlag;
use crate::transforms::utils::bounds::{constraints, solve};
use crate::transforms::utils::fission::{cut, repeatable};
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::simplify::look_through_views;
use crate::transforms::utils::temporaries::stack_slot;

/// Moves each loop of `chain`, outermost first, to the depth that `depths` gives for it.
pub fn interchange<'c>(nest: &mut Nest<'c>, chain: &[For<'c>], depths: &[usize]) -> Verdict<()> {
    look_through_views(chain[0].op);
    let mut chain = Vec::from_iter(chain.iter().map(|each| each.normalize()));
    let mut depths = depths.to_vec();
    for goal in 0..chain.len() {
        let now = depths.iter().position(|depth| *depth == goal).unwrap_or(goal);
        for at in (goal..now).rev() {
            [chain[at], chain[at + 1]] = swap(nest, chain[at], chain[at + 1])?;
            depths.swap(at, at + 1);
        }
    }
    Ok(())
}

/// Returns the new outer loop and the new inner one.
fn swap<'c>(nest: &mut Nest<'c>, outer: For<'c>, inner: For<'c>) -> Verdict<[For<'c>; 2]> {
    let inner = keep_only_chained(outer, inner)?;
    let new_order = &|earlier, later| {
        let are_within = inner.contains(earlier) && inner.contains(later);
        ScheduleOrder {
            keys: Vec::from_iter(are_within.then(|| AffineExpr::symbol(inner.iv()))),
            reverses_ties: false,
        }
    };
    nest.allow(&Reordering { carrier: outer, window: None, keeps_updates_whole: true, new_order })?;

    let outer = isolate(nest, outer, inner)?;
    let chained = Vec::from_iter(inner.init_args().into_iter().map(|first| first.position() - 1));
    for position in 0..outer.iter_args().len() {
        if !chained.contains(&position) {
            return Err(format!(
                "{} carries a value that {} uses; {NO_REMEDY}",
                outer.describe(),
                inner.describe()
            ));
        }
        nest.allow_reduction(outer, position)?;
    }
    let obstacle = format!(
        "the bounds of {} are not affine in the induction variable of {}",
        inner.describe(),
        outer.describe()
    );
    swap_perfect(outer, inner, &chained).ok_or(obstacle)
}

/// Moves into cells all that `inner` carries, except what it takes from `outer` and hands back.
fn keep_only_chained<'c>(outer: For<'c>, inner: For<'c>) -> Verdict<For<'c>> {
    let is_chained = |(first, result): (Value<'c>, Value<'c>)| {
        outer.iter_args().into_iter().zip(outer.yielded()).any(|pair| pair == (first, result))
            && first.uses().len() == 1
            && result.uses().len() == 1
    };
    let stays = Vec::from_iter(inner.init_args().into_iter().zip(inner.results()).map(is_chained));
    if !stays.contains(&false) {
        return Ok(inner);
    }
    let kept = |values: Vec<Value<'c>>| {
        Vec::from_iter(
            values.into_iter().zip(&stays).filter(|(_, stays)| **stays).map(|(value, _)| value),
        )
    };
    let (ahead, mut slots) = (Builder::before(inner.op), Vec::new());
    for (first, stays) in inner.init_args().into_iter().zip(&stays) {
        slots.push(
            (!stays)
                .then(|| {
                    stack_slot(ahead, first)
                        .inspect(|stack_slot| ahead.store(first, *stack_slot, &[]))
                })
                .transpose()?,
        );
    }
    let merged = |b: Builder<'c>, kept: Vec<Value<'c>>| {
        let mut kept = kept.into_iter();
        Vec::from_iter(slots.iter().filter_map(|stack_slot| {
            stack_slot.map(|stack_slot| b.load(stack_slot, &[])).or_else(|| kept.next())
        }))
    };
    let (new, inside) = inner.open_alike(ahead, inner.bounds(), &kept(inner.init_args()));
    let yielded = inner.inline(inside, new.iv(), &merged(inside, new.iter_args()));
    slots.iter().zip(&yielded).for_each(|(stack_slot, value)| {
        _ = stack_slot.inspect(|stack_slot| inside.store(*value, *stack_slot, &[]))
    });
    inside.finish(&kept(yielded));
    inner.replace_with(&merged(ahead, new.results()));
    Ok(new)
}

/// Cuts off what `outer` does ahead of `inner` and behind it. Returns the loop that is left around
/// `inner`, whose other statements are repeatable.
fn isolate<'c>(nest: &mut Nest<'c>, outer: For<'c>, inner: For<'c>) -> Verdict<For<'c>> {
    remove_dead_code(outer.op);
    let (repeated, mut stages, mut stage) = (repeatable(nest, outer), HashMap::new(), 0);
    for op in outer
        .body()
        .statements()
        .into_iter()
        .filter(|op| !repeated.contains(op) && !op.is_allocation())
    {
        let needs_loop = inputs(op)
            .iter()
            .filter_map(|input| stages.get(&input.definition()?))
            .any(|stage| *stage > 0);
        stages.insert(
            op,
            if op == inner.op {
                1
            } else if op.is_pure() && !needs_loop {
                0
            } else {
                stage
            },
        );
        stage = if op == inner.op { 2 } else { stage };
    }
    let has_stage = |stage| stages.values().any(|other| *other == stage);
    let (ahead, behind) = (usize::from(has_stage(0)), usize::from(has_stage(2)));
    let groups = stages.into_iter().map(|(op, stage)| (op, stage + ahead - 1)).collect();
    Ok(cut(nest, outer, groups, ahead + 1 + behind)?[ahead])
}

/// Exchanges two loops of which the outer has no statement but repeatable ones and the inner.
fn swap_perfect<'c>(outer: For<'c>, inner: For<'c>, chained: &[usize]) -> Option<[For<'c>; 2]> {
    let (x, y) = (outer.iv(), inner.iv());
    let is_rectangular = inner.bounds().into_iter().all(|bound| is_invariant(bound, outer.op));
    let exprs = if is_rectangular { Vec::new() } else { constraints(inner, outer)? };
    let symbols = Vec::from_iter(
        exprs.iter().flat_map(AffineExpr::symbols).filter(|symbol| ![x, y].contains(symbol)),
    );
    let own = inner.bounds().map(|bound| is_rectangular.then_some(bound));
    symbols.into_iter().chain(own.into_iter().flatten()).for_each(|value| hoist(value, outer.op));

    // The new outer loop covers all that the old inner one does for any x. Each form is greatest at one end.
    let at_best = |expr: &AffineExpr<'c>| {
        let factor = expr.coefficient(x);
        expr.without(x).plus(
            factor,
            &if factor > 0 {
                AffineExpr::of(outer.upper_bound()).shifted(-1)?
            } else {
                AffineExpr::of(outer.lower_bound())
            },
        )
    };
    let hull = exprs.iter().map(at_best).collect::<Option<Vec<_>>>()?;
    hull.iter()
        .flat_map(AffineExpr::symbols)
        .filter(|symbol| *symbol != y)
        .for_each(|symbol| hoist(symbol, outer.op));
    let b = Builder::before(outer.op);
    let [from, to] = solve(b, y, &hull, own, |symbol| symbol)?;
    let init_args = Vec::from_iter(chained.iter().map(|position| outer.init_args()[*position]));
    let (first, inside) = inner.open_alike(b, [from, to], &init_args);
    let range = outer.bounds().map(Some);
    let [from, to] =
        solve(inside, x, &exprs, range, |symbol| if symbol == y { first.iv() } else { symbol })?;
    let (second, within) = outer.open_alike(inside, [from, to], &first.iter_args());

    let mut mapping = IrMapping::default();
    mapping.set(x, second.iv());
    for op in outer.body().statements().into_iter().filter(|op| *op != inner.op) {
        within.take(op);
        mapping.rename(op);
    }
    inner.move_into(within, first.iv(), &second.iter_args());
    mapping.rename(second.op);
    inside.finish(&second.results());
    chained
        .iter()
        .zip(first.results())
        .for_each(|(position, new)| outer.result(*position).replace_with(new));
    outer.erase();
    remove_dead_code(first.op);
    // The promise was for iterations within one of the other loop.
    if !LoopFlag::IVDEP.is_on(second.op) {
        LoopFlag::IVDEP.remove(first.op);
    }
    Some([first, second])
}
