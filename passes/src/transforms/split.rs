//! Loops over blocks of iterations.

use pragmata_dialects::ir::{Op, TypeExt, Value, types_of};

use super::counted::{For, LoopAttr};
use super::nest::Nest;
use super::simplify::simplify;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::mapping::IrMapping;

/// `hint.split`. Returns the loop over the blocks, and the one within a block.
pub fn split(the_loop: For<'_>, size: i64) -> [For<'_>; 2] {
    let whole = the_loop.normalize();
    let place = Builder::before(whole.op);
    let (trips, zero, length) = (whole.trips(place), place.index(0), place.index(size));
    let (outer, inside) =
        whole.open_alike(place, zero, place.divide_up_signed(trips, length), &whole.init_args());
    let start = inside.multiply(outer.iv(), length);
    let end = match trips.constant() {
        Some(trips) if trips % size == 0 => length,
        Some(..=0) => zero,
        Some(known) if known < size => trips,
        _ => inside.binary("arith.minsi", length, inside.subtract(trips, start)),
    };
    let (inner, within) = whole.open_alike(inside, zero, end, &outer.iter_args());
    whole.move_into(
        within,
        within.add(within.add(whole.lower_bound(), start), inner.iv()),
        &inner.iter_args(),
    );
    inside.finish(&inner.op.results());
    whole.op.replace_with(&outer.op.results());
    [outer, inner].into_iter().for_each(|part| LoopAttr::Handled.take_off(part.op));
    LoopAttr::InBlock.put_on(inner.op);
    [outer, inner]
}

/// Puts ahead of a normal loop one that does `count` iterations in each of its own, and leaves the
/// old one the remainder. `fill` gets the first counter and the carried values, and returns the next.
pub fn strip<'c>(
    the_loop: For<'c>,
    count: i64,
    fill: impl FnOnce(Builder<'c>, Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
) -> For<'c> {
    let place = Builder::before(the_loop.op);
    let (trips, length) = (the_loop.trips(place), place.index(count));
    let rounds = trips.constant().map_or_else(
        || place.binary("arith.divsi", trips, length),
        |trips| place.index(trips / count),
    );
    let (main, inside) = the_loop.open_alike(place, place.index(0), rounds, &the_loop.init_args());
    inside.finish(&fill(
        inside,
        inside.add(the_loop.lower_bound(), inside.multiply(main.iv(), length)),
        &main.iter_args(),
    ));

    let rest = place.add(the_loop.lower_bound(), place.multiply(rounds, length));
    the_loop.op.set_operands(
        &[&[rest, the_loop.upper_bound(), the_loop.op.operand(2)], &main.op.results()[..]].concat(),
    );
    LoopAttr::Id.take_off(the_loop.op);
    LoopAttr::Remainder.put_on_all([the_loop.op]);
    main
}

/// Erases a loop that is known to have no trips.
pub fn erase_if_empty(the_loop: For<'_>) {
    if the_loop.constant_trips() == Some(0) {
        the_loop.op.replace_with(&the_loop.init_args());
    }
}

/// Gives the loops called `name` a constant length in every block but the last, by a branch as far
/// out as it can stand.
pub fn separate_last_blocks(nest: &mut Nest<'_>, name: i64) {
    simplify(nest.frame);
    let is_undecided = |each: &For| {
        each.block_size().is_some()
            && LoopAttr::InBlock.is_on(each.op)
            && !LoopAttr::PartialBlock.is_on(each.op)
    };
    while let Some(block) = nest.named(name).into_iter().filter_map(For::of).find(is_undecided) {
        let (length, size) = (block.upper_bound(), block.block_size().unwrap_or(0));
        let stretch = stretch_using(length);
        let users = || length.users().filter(|user| user.is("scf.for"));
        if stretch.iter().all(|op| nest.grow(*op, 1).is_ok()) {
            branch_on_length(&stretch, length, size);
        }
        users().for_each(|user| LoopAttr::PartialBlock.put_on(user));
    }
}

/// The operations of its own block from the first that uses `value` to the last, and on to the
/// last that uses memory from among those.
fn stretch_using(value: Value<'_>) -> Vec<Op<'_>> {
    let statements = value.block().statements();
    let position = |user: Op| statements.iter().position(|op| op.contains(user));
    let first = value.users().filter_map(position).min().unwrap_or(0);
    let (mut next, mut last) = (first, value.users().filter_map(position).max().unwrap_or(0));
    while next <= last {
        let memories =
            statements[next].results().into_iter().filter(|result| result.ty().refers_to_memory());
        last = memories.flat_map(Value::users).filter_map(position).fold(last, usize::max);
        next += 1;
    }
    statements[first..=last].to_vec()
}

fn branch_on_length<'c>(stretch: &[Op<'c>], length: Value<'c>, size: i64) {
    let is_outside = |user: Op| !stretch.iter().any(|op| op.contains(user));
    let leaving = Vec::from_iter(
        stretch.iter().flat_map(|op| op.results()).filter(|result| result.users().any(is_outside)),
    );
    let (place, mut mapping) = (Builder::before(stretch[0]), IrMapping::default());
    let size = place.index(size);
    let (branch, [whole, last]) =
        place.branch(place.compare(length, Compare::Equal, size), &types_of(&leaving));
    for (old, new) in leaving.iter().zip(branch.results()) {
        old.uses()
            .into_iter()
            .filter(|each| is_outside(each.user))
            .for_each(|each| each.user.set_operand(each.index, new));
    }
    mapping.set(length, size);
    for op in stretch {
        mapping.copy(whole, *op);
        last.take(*op);
    }
    whole.finish(&mapping.get_all(&leaving));
    last.finish(&leaving);
    LoopAttr::Remainder.put_on_all(stretch.iter().copied());
}
