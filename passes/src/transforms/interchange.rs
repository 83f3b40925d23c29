//! `hint.order`: nests loops anew, by exchanging neighbours.
//!
//! Each loop in turn is brought outwards to its place. If the whole change is legal, so is each of
//! those exchanges. Code between two loops is first cut off into loops of its own.

use std::collections::HashMap;

use pragmata_dialects::ir::{Op, Value};

use super::bounds::{constraints, solve};
use super::counted::{For, LoopAttr};
use super::fission::{cut, repeatable};
use super::legality::{Reordering, ScheduleOrder, reorderable};
use super::nest::{Nest, Verdict};
use super::simplify::look_through_views;
use super::temporaries::{is_allocation, stack_slot};
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::{inputs, is_invariant};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::mapping::IrMapping;
use crate::rewrite::motion::{hoist, remove_dead_code};

/// Each place where all of `names` stand one within another: the loops from the first to the last.
pub fn chains<'c>(scope: Op<'c>, names: &[i64]) -> Vec<Verdict<Vec<For<'c>>>> {
    let is_named = |op| LoopAttr::Id.of(op).is_some_and(|name| names.contains(&name));
    let chain = |innermost: For<'c>| {
        let mut ops = Vec::from_iter(
            std::iter::once(innermost.op)
                .chain(innermost.op.ancestors().take_while(|op| *op != scope)),
        );
        ops.truncate(ops.iter().rposition(|op| is_named(*op))? + 1);
        let is_complete = ops.iter().filter(|op| is_named(**op)).count() == names.len();
        let as_loop = |op| {
            For::of(op).ok_or(format!(
                "{} stands in an {} that is no counted loop",
                innermost.describe(),
                op.name()
            ))
        };
        is_complete.then(|| ops.into_iter().rev().map(as_loop).collect())
    };
    For::all_in(scope).into_iter().filter(|each| is_named(each.op)).filter_map(chain).collect()
}

/// Puts the named loops of `chain` in the order of `names`. The others keep their places.
pub fn order<'c>(nest: &mut Nest<'c>, chain: &[For<'c>], names: &[i64]) -> Verdict<()> {
    let rank = |each: &For| names.iter().position(|name| LoopAttr::Id.of(each.op) == Some(*name));
    let places = Vec::from_iter((0..chain.len()).filter(|place| rank(&chain[*place]).is_some()));
    let mut goals = Vec::from_iter(
        chain.iter().enumerate().map(|(place, each)| rank(each).map_or(place, |rank| places[rank])),
    );
    look_through_views(chain[0].op);
    let mut chain = Vec::from_iter(chain.iter().map(|each| each.normalize()));
    for goal in 0..chain.len() {
        let now = goals.iter().position(|other| *other == goal).unwrap_or(goal);
        for place in (goal..now).rev() {
            [chain[place], chain[place + 1]] = exchange(nest, chain[place], chain[place + 1])?;
            goals.swap(place, place + 1);
        }
    }
    Ok(())
}

/// Returns the new outer loop and the new inner one.
fn exchange<'c>(nest: &mut Nest<'c>, outer: For<'c>, inner: For<'c>) -> Verdict<[For<'c>; 2]> {
    let inner = keep_only_chained(outer, inner)?;
    let new_order = |earlier, later| {
        let are_within = inner.op.contains(earlier) && inner.op.contains(later);
        ScheduleOrder {
            keys: Vec::from_iter(are_within.then(|| AffineExpr::symbol(inner.iv()))),
            reverses_ties: false,
        }
    };
    Reordering { carrier: outer, window: None, keeps_updates_whole: true, new_order: &new_order }
        .check(nest)?;

    let outer = isolate(nest, outer, inner)?;
    let chained = Vec::from_iter(inner.init_args().into_iter().map(|first| first.position() - 1));
    for position in 0..outer.iter_args().len() {
        if !chained.contains(&position) {
            return Err(format!(
                "{} carries a value that {} uses; neither 'ivdep' nor 'reassociate' would allow it",
                outer.describe(),
                inner.describe()
            ));
        }
        reorderable(outer, position)?;
    }
    let obstacle = format!(
        "the bounds of {} are not affine in the counter of {}",
        inner.describe(),
        outer.describe()
    );
    turn(outer, inner, &chained).ok_or(obstacle)
}

/// Moves into cells all that `inner` carries, except what it takes from `outer` and hands back.
fn keep_only_chained<'c>(outer: For<'c>, inner: For<'c>) -> Verdict<For<'c>> {
    let is_chained = |(first, result): (Value<'c>, Value<'c>)| {
        outer.iter_args().into_iter().zip(outer.yielded()).any(|pair| pair == (first, result))
            && first.uses().len() == 1
            && result.uses().len() == 1
    };
    let stays =
        Vec::from_iter(inner.init_args().into_iter().zip(inner.op.results()).map(is_chained));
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
    let merged = |place: Builder<'c>, kept: Vec<Value<'c>>| {
        let mut kept = kept.into_iter();
        Vec::from_iter(slots.iter().filter_map(|stack_slot| {
            stack_slot.map(|stack_slot| place.load(stack_slot, &[])).or_else(|| kept.next())
        }))
    };
    let (new, inside) =
        inner.open_alike(ahead, inner.lower_bound(), inner.upper_bound(), &kept(inner.init_args()));
    let arguments = [vec![new.iv()], merged(inside, new.iter_args())].concat();
    let yielded = inside.splice(inner.op.region(0), &arguments, "scf.yield");
    slots.iter().zip(&yielded).for_each(|(stack_slot, value)| {
        _ = stack_slot.inspect(|stack_slot| inside.store(*value, *stack_slot, &[]))
    });
    inside.finish(&kept(yielded));
    inner.op.replace_with(&merged(ahead, new.op.results()));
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
        .filter(|op| !repeated.contains(op) && !is_allocation(*op))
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
fn turn<'c>(outer: For<'c>, inner: For<'c>, chained: &[usize]) -> Option<[For<'c>; 2]> {
    let (x, y) = (outer.iv(), inner.iv());
    let is_rectangular = [inner.lower_bound(), inner.upper_bound()]
        .into_iter()
        .all(|bound| is_invariant(bound, outer.op));
    let exprs = if is_rectangular { Vec::new() } else { constraints(inner, outer)? };
    let symbols = Vec::from_iter(
        exprs.iter().flat_map(AffineExpr::symbols).filter(|symbol| ![x, y].contains(symbol)),
    );
    let own =
        [inner.lower_bound(), inner.upper_bound()].map(|bound| is_rectangular.then_some(bound));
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
    let place = Builder::before(outer.op);
    let [from, to] = solve(place, y, &hull, own, |symbol| symbol)?;
    let init_args = Vec::from_iter(chained.iter().map(|position| outer.init_args()[*position]));
    let (first, inside) = inner.open_alike(place, from, to, &init_args);
    let range = [outer.lower_bound(), outer.upper_bound()].map(Some);
    let [from, to] =
        solve(inside, x, &exprs, range, |symbol| if symbol == y { first.iv() } else { symbol })?;
    let (second, within) = outer.open_alike(inside, from, to, &first.iter_args());

    let mut mapping = IrMapping::default();
    mapping.set(x, second.iv());
    for op in outer.body().statements().into_iter().filter(|op| *op != inner.op) {
        within.take(op);
        mapping.rename(op);
    }
    inner.move_into(within, first.iv(), &second.iter_args());
    mapping.rename(second.op);
    inside.finish(&second.op.results());
    chained
        .iter()
        .zip(first.op.results())
        .for_each(|(position, new)| outer.op.result(*position).replace_with(new));
    outer.op.erase();
    remove_dead_code(first.op);
    // The promise was for iterations within one of the other loop.
    if !LoopAttr::Ivdep.is_on(second.op) {
        LoopAttr::Ivdep.take_off(first.op);
    }
    Some([first, second])
}
