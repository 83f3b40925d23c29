//! Keeps an element in a register throughout a loop in which its address stays the same.
//!
//! LLVM does that only where it knows that nothing else reaches the element, which it seldom does.
//! Here the element moves to a cell, and LLVM or the driver makes a register of that.

use melior::ir::Attribute;
use pragmata_dialects::ir::{Op, TypeExt, Value};

use super::counted::For;
use super::legality::Effects;
use super::nest::Nest;
use super::temporaries::cell;
use crate::analysis::accesses::{Touch, of_element};
use crate::analysis::alias::{Origin, origin};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::Doubt;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::hoist;
use crate::support::cache_policy;

/// Marks a masked access whose other lanes nothing looks at.
pub const DISREGARDS: &str = "hint.disregards_others";

/// The most accesses in a loop that are compared with each other.
const MAX_TOUCHES: usize = 1024;

pub fn disregard_other_lanes(access: Op<'_>) {
    access.set_attribute(DISREGARDS, Attribute::unit(access.context()));
}

/// All the accesses that a loop makes to one element, or to one vector of them.
pub struct Fixture<'c> {
    pub members: Vec<Touch<'c>>,
    pub doubts: Vec<Doubt<'c>>,
}

/// The operands of an access that say where: the memref, the subscripts, and any mask.
fn address<'c>(touch: &Touch<'c>) -> Vec<Value<'c>> {
    let mut operands = touch.op.operands();
    match touch.op.name().contains("masked") {
        true => operands.truncate(operands.len() - 1),
        false => operands = operands.split_off(usize::from(touch.writes)),
    }
    operands
}

/// What is loaded or stored.
fn value_of<'c>(touch: &Touch<'c>) -> Value<'c> {
    match (touch.writes, touch.op.name().contains("masked")) {
        (false, _) => touch.op.result(0),
        (true, true) => touch.op.operand(touch.op.operands().len() - 1),
        (true, false) => touch.op.operand(0),
    }
}

/// The fixtures of `the_loop` that nothing else in it can reach.
pub fn fixtures<'c>(nest: &Nest<'c>, the_loop: For<'c>) -> Vec<Fixture<'c>> {
    let effects = Effects::of(the_loop.op);
    let is_fixed = |touch: &&Touch<'c>| {
        let is_plain = matches!(
            touch.op.name(),
            "memref.load" | "memref.store" | "vector.load" | "vector.store"
        ) || touch.op.has_attribute(DISREGARDS);
        is_plain
            && touch.place().is_some()
            && !cache_policy::is_controlled(touch.op)
            && address(touch).into_iter().all(|part| is_invariant(part, the_loop.op))
    };
    let mask =
        |touch: &Touch<'c>| address(touch).pop().filter(|_| touch.op.has_attribute(DISREGARDS));
    let are_alike = |one: &Touch<'c>, other: &Touch<'c>| {
        one.has_base_of(other)
            && one.place() == other.place()
            && mask(one) == mask(other)
            && value_of(one).ty() == value_of(other).ty()
    };
    let mut groups: Vec<Vec<Touch>> = Vec::new();
    for touch in effects
        .touches
        .iter()
        .filter(is_fixed)
        .filter(|_| effects.meddler().is_none() && effects.touches.len() <= MAX_TOUCHES)
    {
        match groups.iter_mut().find(|group| are_alike(&group[0], touch)) {
            Some(group) => group.push(touch.clone()),
            None => groups.push(vec![touch.clone()]),
        }
    }
    let separate = |members: Vec<Touch<'c>>| {
        let is_written = members.iter().any(|touch| touch.writes);
        let rivals = effects.touches.iter().filter(|other| {
            (is_written || other.writes) && members.iter().all(|member| member.op != other.op)
        });
        let doubts = members
            .iter()
            .map(|member| nest.separate(the_loop.op, member, rivals.clone()).ok())
            .collect::<Option<Vec<_>>>()?;
        Some(Fixture { doubts: doubts.concat(), members })
    };
    groups.into_iter().filter_map(separate).collect()
}

impl<'c> Fixture<'c> {
    pub fn is_written(&self) -> bool {
        self.members.iter().any(|touch| touch.writes)
    }

    /// The loops that must have trips, and the branches that must be taken, for the element to be
    /// touched, and written if it is to be stored. Where they fail, no member runs. `None` if that
    /// cannot be told ahead of `the_loop`.
    pub fn preconditions(&self, the_loop: For<'c>) -> Option<Vec<Op<'c>>> {
        // A scalar variable can always be touched.
        let is_own = |touch: &Touch| {
            touch.root().defined_by("memref.alloca").is_some()
                && touch.place().is_some_and(|place| place.is_empty())
        };
        let between = |touch: &Touch<'c>| {
            let around = touch.op.ancestors().take_while(|outer| the_loop.op.contains(*outer));
            let is_certain = |outer: &Op<'c>| {
                For::of(*outer).and_then(For::constant_trips).is_some_and(|trips| trips > 0)
            };
            let decides_for_all = |outer: &Op<'c>| {
                let is_inside = |member: &Touch<'c>| {
                    let mut chain = std::iter::once(member.op)
                        .chain(member.op.ancestors().take_while(|op| the_loop.op.contains(*op)));
                    chain.any(|op| op.block() == outer.body())
                };
                let mut conditions = outer.operands().into_iter().take(2);
                matches!(outer.name(), "scf.for" | "scf.if")
                    && conditions.all(|operand| is_invariant(operand, the_loop.op))
                    && self.members.iter().all(is_inside)
            };
            let uncertain = Vec::from_iter(around.filter(|outer| !is_certain(outer)));
            uncertain.iter().all(decides_for_all).then_some(uncertain)
        };
        let mut witnesses = self.members.iter().filter(|touch| touch.writes == self.is_written());
        is_own(&self.members[0]).then(Vec::new).or_else(|| witnesses.find_map(between))
    }

    /// Loads the element ahead of `the_loop`, and returns that with the condition for touching it.
    pub fn fetch(
        &self,
        the_loop: For<'c>,
        preconditions: &[Op<'c>],
    ) -> (Value<'c>, Option<Value<'c>>) {
        let (first, place) = (&self.members[0], Builder::before(the_loop.op));
        let needed = Vec::from_iter(
            preconditions
                .iter()
                .flat_map(|op| op.operands().into_iter().take(2))
                .chain(address(first)),
        );
        needed.into_iter().for_each(|value| hoist(value, the_loop.op));
        let runs = place.all(preconditions.iter().map(|op| match op.name() {
            "scf.if" => op.operand(0),
            _ if op.has_attribute("unsignedCmp") => {
                place.compare(op.operand(0), Compare::UnsignedLess, op.operand(1))
            }
            _ => place.compare(op.operand(0), Compare::Less, op.operand(1)),
        }));
        let (ty, nothing) = (value_of(first).ty(), place.unknown(value_of(first).ty()));
        let load = |place: Builder<'c>| {
            let (name, rest) = match first.op.name() {
                name if name.contains("masked") => ("vector.maskedload", Some(nothing)),
                name if name.starts_with("vector") => ("vector.load", None),
                _ => ("memref.load", None),
            };
            vec![place.op(name).operands(&address(first)).operands(rest.as_slice()).value(ty)]
        };
        (place.provided(runs, &[nothing], load)[0], runs)
    }

    /// Has the members use `cell`. If one is a store, a copy of it goes to `place`, and stores what `last` gives.
    pub fn redirect(
        &self,
        cell: Value<'c>,
        place: Builder<'c>,
        runs: Option<Value<'c>>,
        last: impl FnOnce(Builder<'c>) -> Value<'c>,
    ) {
        if let Some(store) = self.members.iter().find(|touch| touch.writes) {
            let (address, is_masked) =
                (address(&self.members[0]), store.op.name().contains("masked"));
            place.when(runs, |place| {
                let operands = if is_masked {
                    [address, vec![last(place)]]
                } else {
                    [vec![last(place)], address]
                };
                place.op(store.op.name()).operands(&operands.concat()).build();
            });
        }
        for touch in self.members.iter().filter(|touch| touch.writes) {
            Builder::before(touch.op).store(value_of(touch), cell, &[]);
            touch.op.erase();
        }
        for touch in self.members.iter().filter(|touch| !touch.writes) {
            touch.op.replace_with(&[Builder::before(touch.op).load(cell, &[])]);
        }
    }
}

pub fn keep_fixed_elements(nest: &mut Nest<'_>) {
    for the_loop in For::all_in(nest.frame) {
        for fixture in fixtures(nest, the_loop) {
            let first = &fixture.members[0];
            let is_cell = origin(first.root()) == Origin::Allocation
                && first.base.ty().shape().is_some_and(|shape| shape.is_empty());
            let Some(preconditions) = fixture.preconditions(the_loop).filter(|_| !is_cell) else {
                continue;
            };
            let Ok(cell) = cell(Builder::before(the_loop.op), value_of(first)) else { continue };
            let (start, runs) = fixture.fetch(the_loop, &preconditions);
            Builder::before(the_loop.op).store(start, cell, &[]);
            fixture
                .redirect(cell, Builder::after(the_loop.op), runs, |place| place.load(cell, &[]));
            nest.assume(fixture.doubts);
        }
    }
}

/// The most trips of a loop whose elements could all be kept in registers.
const FEW_TRIPS: i64 = 64;

/// The outermost loop throughout which a short loop's stores would stay at one address, once unrolled.
pub fn loop_that_gains(short: For<'_>) -> Option<Op<'_>> {
    let is_short = |each: For| each.constant_trips().is_some_and(|trips| trips <= FEW_TRIPS);
    let stores = Vec::from_iter(
        short
            .op
            .walk()
            .into_iter()
            .filter(|_| is_short(short))
            .filter_map(of_element)
            .filter(|touch| touch.writes),
    );
    let mut gaining = None;
    for outer in short.op.ancestors().map_while(For::of) {
        let is_steady = |atom: Value| {
            atom != outer.counter()
                && (!atom.is_within(outer.op) || Loop::counted_by(atom).is_some())
        };
        if stores.iter().any(|touch| {
            !touch.base.is_within(outer.op)
                && touch
                    .place()
                    .is_some_and(|place| place.iter().all(|form| form.atoms().all(is_steady)))
        }) {
            gaining = Some(outer.op);
        } else if !is_short(outer) || gaining.is_some() {
            break;
        }
    }
    gaining
}
