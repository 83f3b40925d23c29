//! Loop fission: several loops over the same iterations, each with a group of the statements.

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use pragmata_dialects::prelude::*;

use super::nest::Nest;
use super::temporaries;
use crate::analysis::accesses::element_access;
use crate::analysis::dataflow::inputs;
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::{NO_REMEDY, Reordering, ScheduleOrder, Verdict};
use crate::rewrite::builder::Builder;
use crate::rewrite::mapping::IrMapping;
use crate::support::cache_policy;
use crate::support::report::line_of;

/// The statement of `the_loop` that is `op` or holds it.
pub fn statement_of<'c>(the_loop: For<'c>, op: Op<'c>) -> Op<'c> {
    let mut path = std::iter::once(op).chain(op.ancestors());
    path.find(|op| op.parent() == Some(the_loop.op)).unwrap_or(op)
}

/// The statements that yield the same whenever they run, so that each group can rematerialize them.
pub fn repeatable<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> HashSet<Op<'c>> {
    let (effects, mut found) = (MemoryEffects::with_locals(the_loop.op), HashSet::new());
    let mut needed = Vec::new();
    for op in the_loop.body().statements() {
        let is_available = |value: &Value<'c>| {
            *value == the_loop.iv()
                || !value.is_within(the_loop.op)
                || value.definition().is_some_and(|op| found.contains(&op))
        };
        if !inputs(op).iter().all(is_available) || !For::all_in(op).is_empty() {
            continue;
        }
        let load = element_access(op).filter(|access| {
            !access.writes
                && effects.unknown_side_effect().is_none()
                && !cache_policy::is_controlled(op)
        });
        let checks =
            load.and_then(|load| nest.dependences.separate(the_loop.op, &load, effects.writes()));
        if op.is_effect_free() || checks.is_some() {
            needed.extend(checks.into_iter().flatten());
            found.insert(op);
        }
    }
    nest.require_checks(needed);
    found
}

/// Replaces a normal loop by one for each of `count` groups, and returns those. `groups` has that of
/// each statement which is neither repeatable nor an allocation, and no value goes to an earlier one.
pub fn fission<'c>(
    nest: &mut Nest<'c>,
    the_loop: For<'c>,
    mut groups: HashMap<Op<'c>, usize>,
    count: usize,
) -> Verdict<Vec<For<'c>>> {
    let group_of = |op| groups.get(&statement_of(the_loop, op)).copied();
    let new_order = &|earlier, later| {
        ScheduleOrder::by_statement(
            group_of(later).is_some() && group_of(later) < group_of(earlier),
        )
    };
    let carrier = the_loop;
    nest.allow(&Reordering { carrier, window: None, keeps_updates_whole: true, new_order })?;
    let owners = owners(the_loop, &groups, count)?;

    let sources = the_loop.iter_args().into_iter().zip(owners.clone());
    let results =
        the_loop.body().statements().into_iter().flat_map(|op| {
            op.results().into_iter().zip(groups.get(&op).copied().into_iter().cycle())
        });
    for (value, group) in Vec::from_iter(sources.chain(results)) {
        spill(the_loop, value, group, &mut groups)?;
    }
    for variable in the_loop.body().statements().into_iter().filter(|op| op.is_allocation()) {
        temporaries::expand(variable, the_loop)?;
    }

    let loops =
        Vec::from_iter((0..count).map(|group| move_group(the_loop, group, &groups, &owners)));
    the_loop.erase();
    Ok(loops)
}

/// For each iteration argument, the group that computes its next value.
fn owners<'c>(
    the_loop: For<'c>,
    groups: &HashMap<Op<'c>, usize>,
    count: usize,
) -> Verdict<Vec<usize>> {
    let (incoming, yielded) = (the_loop.iter_args(), the_loop.yielded());
    let first_use = |value: Value<'c>| {
        value.users().filter_map(|user| groups.get(&statement_of(the_loop, user))).min().copied()
    };
    let producer =
        |position: usize| yielded[position].definition().and_then(|op| groups.get(&op).copied());
    let owners =
        Vec::from_iter((0..incoming.len()).map(|position| {
            producer(position).or(first_use(incoming[position])).unwrap_or(count - 1)
        }));
    for (position, owner) in owners.iter().enumerate() {
        let source = incoming.iter().position(|other| *other == yielded[position]);
        if first_use(incoming[position]).is_some_and(|first| first < *owner)
            || source.is_some_and(|other| owners[other] != *owner)
        {
            let at =
                yielded[position].definition().map_or(String::new(), |op| line_of(op.location()));
            return Err(format!(
                "each iteration of {} starts from a value that the one before makes{at}; {NO_REMEDY}",
                the_loop.describe()
            ));
        }
    }
    Ok(owners)
}

/// Passes `value` from `group` to later groups through a stack slot.
fn spill<'c>(
    the_loop: For<'c>,
    value: Value<'c>,
    group: usize,
    groups: &mut HashMap<Op<'c>, usize>,
) -> Verdict<()> {
    let group_of =
        |user| groups.get(&statement_of(the_loop, user)).copied().filter(|other| *other != group);
    let uses = value.uses().into_iter().filter_map(|each| Some((each, group_of(each.user)?)));
    let uses = Vec::from_iter(uses);
    if uses.is_empty() {
        return Ok(());
    }
    let start = Builder::at_start(the_loop.body(), the_loop.location());
    let b = value.definition().map_or(start, Builder::after);
    let slot = temporaries::stack_slot(b, value)?;
    groups.insert(b.op(memref::StoreOp::with(value, slot, &[])).build(), group);
    for (each, other) in uses {
        let loaded = Builder::before(each.user).load(slot, &[]);
        each.user.set_operand(each.index, loaded);
        groups.extend(loaded.definition().map(|load| (load, other)));
    }
    Ok(())
}

fn move_group<'c>(
    the_loop: For<'c>,
    group: usize,
    groups: &HashMap<Op<'c>, usize>,
    owners: &[usize],
) -> For<'c> {
    let own = |values: Vec<Value<'c>>| {
        let owned = values.into_iter().zip(owners).filter(|(_, owner)| **owner == group);
        Vec::from_iter(owned.map(|(value, _)| value))
    };
    let b = Builder::before(the_loop.op);
    let (new, inside) = the_loop.open_like(b, the_loop.bounds(), &own(the_loop.init_args()));
    let mut mapping = IrMapping::default();
    mapping.set(the_loop.iv(), new.iv());
    mapping.set_all(&own(the_loop.iter_args()), &new.iter_args());
    let is_repeated = |op: Op<'c>| op.block() == the_loop.body() && !groups.contains_key(&op);
    for op in the_loop.body().statements().into_iter().filter(|op| groups.get(op) == Some(&group)) {
        inputs(op).into_iter().for_each(|it| _ = mapping.rematerialize(inside, it, &is_repeated));
        inside.move_here(op);
        mapping.rename(op);
    }
    let next = |value| mapping.rematerialize(inside, value, &is_repeated);
    inside.scf_yield(&Vec::from_iter(own(the_loop.yielded()).into_iter().map(next)));
    zip(own(the_loop.results()), new.results()).for_each(|(old, new)| old.replace_with(new));
    new
}
