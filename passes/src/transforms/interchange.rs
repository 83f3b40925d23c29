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

use super::utils::bounds::{constraints, solve};
use super::utils::fission::{fission, repeatable};
use super::utils::nest::Nest;
use super::utils::simplify::look_through_views;
use super::utils::temporaries::{mark_scratch, stack_slot};
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::{inputs, is_invariant};
use crate::analysis::for_loop::For;
use crate::analysis::legality::{NO_REMEDY, Reordering, ScheduleOrder, Verdict};
use crate::rewrite::builder::Builder;
use crate::rewrite::dead_code::remove_dead_code;
use crate::rewrite::hoist::hoist;
use crate::rewrite::mapping::IrMapping;
use crate::support::loop_attrs::LoopFlag;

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
            ..ScheduleOrder::default()
        }
    };
    nest.allow(&Reordering { carrier: outer, window: None, keeps_updates_whole: true, new_order })?;

    let outer = isolate(nest, outer, inner)?;
    let chained = Vec::from_iter(inner.init_args().into_iter().map(|first| first.position() - 1));
    for position in 0..outer.iter_args().len() {
        if !chained.contains(&position) {
            let [outer, inner] = [outer, inner].map(For::describe);
            return Err(format!("{outer} carries a value that {inner} uses; {NO_REMEDY}"));
        }
        nest.allow_reduction(outer, position)?;
    }
    let [one, other] = [inner, outer].map(For::describe);
    swap_perfect(outer, inner, &chained)
        .ok_or(format!("the bounds of {one} are not affine in the induction variable of {other}"))
}

/// Demotes the iteration arguments of `inner` to stack slots, except those chained through `outer`.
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
        Vec::from_iter(values.into_iter().zip(&stays).filter_map(|(it, stays)| stays.then_some(it)))
    };
    let (ahead, mut slots) = (Builder::before(inner.op), Vec::new());
    for (first, stays) in inner.init_args().into_iter().zip(&stays) {
        let slot = (!stays).then(|| stack_slot(ahead, first)).transpose()?;
        if let Some(slot) = slot {
            mark_scratch(slot);
            ahead.store(first, slot, &[]);
        }
        slots.push(slot);
    }
    let merged = |b: Builder<'c>, kept: Vec<Value<'c>>| {
        let mut kept = kept.into_iter();
        let value = |slot: &Option<_>| slot.map(|slot| b.load(slot, &[])).or_else(|| kept.next());
        Vec::from_iter(slots.iter().filter_map(value))
    };
    let (new, inside) = inner.open_like(ahead, inner.bounds(), &kept(inner.init_args()));
    let yielded = inner.inline(inside, new.iv(), &merged(inside, new.iter_args()));
    for (slot, value) in slots.iter().zip(&yielded) {
        slot.inspect(|slot| inside.store(*value, *slot, &[]));
    }
    inside.scf_yield(&kept(yielded));
    inner.replace_with(&merged(ahead, new.results()));
    Ok(new)
}

/// Splits off what `outer` does before and after `inner`. Returns the loop that is left around
/// `inner`, whose other statements are repeatable.
fn isolate<'c>(nest: &mut Nest<'c>, outer: For<'c>, inner: For<'c>) -> Verdict<For<'c>> {
    remove_dead_code(outer.op);
    let (repeated, mut stages, mut stage) = (repeatable(nest, outer), HashMap::new(), 0);
    // Stage 0 comes before the inner loop, which is stage 1, and stage 2 after it.
    let statements = outer.body().statements().into_iter();
    for op in statements.filter(|op| !repeated.contains(op) && !op.is_allocation()) {
        let is_late =
            |input: &Value<'c>| input.definition().and_then(|it| stages.get(&it)) > Some(&0);
        let own = if op.is_pure() && !inputs(op).iter().any(is_late) { 0 } else { stage };
        stages.insert(op, if op == inner.op { 1 } else { own });
        stage = if op == inner.op { 2 } else { stage };
    }
    let has_stage = |stage| stages.values().any(|other| *other == stage);
    let (ahead, behind) = (usize::from(has_stage(0)), usize::from(has_stage(2)));
    let groups = stages.into_iter().map(|(op, stage)| (op, stage + ahead - 1)).collect();
    Ok(fission(nest, outer, groups, ahead + 1 + behind)?[ahead])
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

    // The new outer loop covers the old inner one for all x. A constraint is weakest at one end.
    let at_best = |expr: &AffineExpr<'c>| {
        let factor = expr.coefficient(x);
        expr.without(x).plus(factor, &outer.extreme(factor > 0)?)
    };
    let hull = exprs.iter().map(at_best).collect::<Option<Vec<_>>>()?;
    let symbols = hull.iter().flat_map(AffineExpr::symbols);
    symbols.filter(|symbol| *symbol != y).for_each(|symbol| hoist(symbol, outer.op));
    let b = Builder::before(outer.op);
    let [from, to] = solve(b, y, &hull, own, |symbol| symbol)?;
    let init_args = Vec::from_iter(chained.iter().map(|position| outer.init_args()[*position]));
    let (first, inside) = inner.open_like(b, [from, to], &init_args);
    let range = outer.bounds().map(Some);
    let [from, to] =
        solve(inside, x, &exprs, range, |symbol| if symbol == y { first.iv() } else { symbol })?;
    let (second, within) = outer.open_like(inside, [from, to], &first.iter_args());

    let mut mapping = IrMapping::default();
    mapping.set(x, second.iv());
    for op in outer.body().statements().into_iter().filter(|op| *op != inner.op) {
        within.move_here(op);
        mapping.rename(op);
    }
    inner.move_into(within, first.iv(), &second.iter_args());
    mapping.rename(second.op);
    inside.scf_yield(&second.results());
    chained.iter().zip(first.results()).for_each(|(at, new)| outer.result(*at).replace_with(new));
    outer.erase();
    remove_dead_code(first.op);
    // `ivdep` held only within one iteration of the other loop.
    if !LoopFlag::IVDEP.is_on(second.op) {
        LoopFlag::IVDEP.remove(first.op);
    }
    Some([first, second])
}
