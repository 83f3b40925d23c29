//! Keeps an element in a register throughout a loop in which its address stays the same.
//!
//! LLVM does that only where it knows that nothing else reaches the element, which it seldom does.
//! Here the element moves to a cell, and LLVM or the driver makes a register of that.

use melior::ir::Attribute;
use pragmata_dialects::ir::{Op, TypeExt, Value};

use super::counted::For;
use super::legality::MemoryEffects;
use super::nest::Nest;
use super::temporaries::stack_slot;
use crate::analysis::accesses::{MemoryAccess, element_access};
use crate::analysis::alias::{Origin, origin};
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::AliasCheck;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::hoist;
use crate::support::cache_policy;

/// Marks a masked access whose other lanes nothing looks at.
pub const IGNORES_INACTIVE: &str = "hint.disregards_others";

/// The most accesses in a loop that are compared with each other.
const MAX_TOUCHES: usize = 1024;

pub fn ignore_inactive_lanes(access: Op<'_>) {
    access.set_attribute(IGNORES_INACTIVE, Attribute::unit(access.context()));
}

/// All the accesses that a loop makes to one element, or to one vector of them.
pub struct InvariantAccess<'c> {
    pub members: Vec<MemoryAccess<'c>>,
    pub checks: Vec<AliasCheck<'c>>,
}

/// The operands of an access that say where: the memref, the subscripts, and any mask.
fn address<'c>(access: &MemoryAccess<'c>) -> Vec<Value<'c>> {
    let mut operands = access.op.operands();
    match access.op.name().contains("masked") {
        true => operands.truncate(operands.len() - 1),
        false => operands = operands.split_off(usize::from(access.writes)),
    }
    operands
}

/// What is loaded or stored.
fn value_of<'c>(access: &MemoryAccess<'c>) -> Value<'c> {
    match (access.writes, access.op.name().contains("masked")) {
        (false, _) => access.op.result(0),
        (true, true) => access.op.operand(access.op.operands().len() - 1),
        (true, false) => access.op.operand(0),
    }
}

/// The fixtures of `the_loop` that nothing else in it can reach.
pub fn invariant_accesses<'c>(nest: &Nest<'c>, the_loop: For<'c>) -> Vec<InvariantAccess<'c>> {
    let effects = MemoryEffects::of(the_loop.op);
    let is_fixed = |access: &&MemoryAccess<'c>| {
        let is_plain = matches!(
            access.op.name(),
            "memref.load" | "memref.store" | "vector.load" | "vector.store"
        ) || access.op.has_attribute(IGNORES_INACTIVE);
        is_plain
            && access.affine_subscripts().is_some()
            && !cache_policy::is_controlled(access.op)
            && address(access).into_iter().all(|part| is_invariant(part, the_loop.op))
    };
    let mask = |access: &MemoryAccess<'c>| {
        address(access).pop().filter(|_| access.op.has_attribute(IGNORES_INACTIVE))
    };
    let are_alike = |one: &MemoryAccess<'c>, other: &MemoryAccess<'c>| {
        one.has_base_of(other)
            && one.affine_subscripts() == other.affine_subscripts()
            && mask(one) == mask(other)
            && value_of(one).ty() == value_of(other).ty()
    };
    let mut groups: Vec<Vec<MemoryAccess>> = Vec::new();
    for access in effects.accesses.iter().filter(is_fixed).filter(|_| {
        effects.unknown_side_effect().is_none() && effects.accesses.len() <= MAX_TOUCHES
    }) {
        match groups.iter_mut().find(|group| are_alike(&group[0], access)) {
            Some(group) => group.push(access.clone()),
            None => groups.push(vec![access.clone()]),
        }
    }
    let separate = |members: Vec<MemoryAccess<'c>>| {
        let is_written = members.iter().any(|access| access.writes);
        let rivals = effects.accesses.iter().filter(|other| {
            (is_written || other.writes) && members.iter().all(|member| member.op != other.op)
        });
        let checks = members
            .iter()
            .map(|member| nest.separate(the_loop.op, member, rivals.clone()).ok())
            .collect::<Option<Vec<_>>>()?;
        Some(InvariantAccess { checks: checks.concat(), members })
    };
    groups.into_iter().filter_map(separate).collect()
}

impl<'c> InvariantAccess<'c> {
    pub fn is_written(&self) -> bool {
        self.members.iter().any(|access| access.writes)
    }

    /// The loops that must have trips, and the branches that must be taken, for the element to be
    /// touched, and written if it is to be stored. Where they fail, no member runs. `None` if that
    /// cannot be told ahead of `the_loop`.
    pub fn preconditions(&self, the_loop: For<'c>) -> Option<Vec<Op<'c>>> {
        // A scalar variable can always be touched.
        let is_own = |access: &MemoryAccess| {
            access.root().defined_by("memref.alloca").is_some()
                && access.affine_subscripts().is_some_and(|place| place.is_empty())
        };
        let between = |access: &MemoryAccess<'c>| {
            let around = access.op.ancestors().take_while(|outer| the_loop.op.contains(*outer));
            let is_certain = |outer: &Op<'c>| {
                For::of(*outer).and_then(For::constant_trips).is_some_and(|trips| trips > 0)
            };
            let decides_for_all = |outer: &Op<'c>| {
                let is_inside = |member: &MemoryAccess<'c>| {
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
        let mut witnesses = self.members.iter().filter(|access| access.writes == self.is_written());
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

    /// Has the members use `stack_slot`. If one is a store, a copy of it goes to `place`, and stores what `last` gives.
    pub fn redirect(
        &self,
        stack_slot: Value<'c>,
        place: Builder<'c>,
        runs: Option<Value<'c>>,
        last: impl FnOnce(Builder<'c>) -> Value<'c>,
    ) {
        if let Some(store) = self.members.iter().find(|access| access.writes) {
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
        for access in self.members.iter().filter(|access| access.writes) {
            Builder::before(access.op).store(value_of(access), stack_slot, &[]);
            access.op.erase();
        }
        for access in self.members.iter().filter(|access| !access.writes) {
            access.op.replace_with(&[Builder::before(access.op).load(stack_slot, &[])]);
        }
    }
}

pub fn replace_scalars(nest: &mut Nest<'_>) {
    for the_loop in For::all_in(nest.frame) {
        for group in invariant_accesses(nest, the_loop) {
            let first = &group.members[0];
            let is_slot = origin(first.root()) == Origin::Allocation
                && first.base.ty().shape().is_some_and(|shape| shape.is_empty());
            let Some(preconditions) = group.preconditions(the_loop).filter(|_| !is_slot) else {
                continue;
            };
            let Ok(stack_slot) = stack_slot(Builder::before(the_loop.op), value_of(first)) else {
                continue;
            };
            let (start, runs) = group.fetch(the_loop, &preconditions);
            Builder::before(the_loop.op).store(start, stack_slot, &[]);
            group.redirect(stack_slot, Builder::after(the_loop.op), runs, |place| {
                place.load(stack_slot, &[])
            });
            nest.assume(group.checks);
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
            .filter_map(element_access)
            .filter(|access| access.writes),
    );
    let mut gaining = None;
    for outer in short.op.ancestors().map_while(For::of) {
        let is_steady = |symbol: Value| {
            symbol != outer.iv()
                && (!symbol.is_within(outer.op) || Loop::of_induction_var(symbol).is_some())
        };
        if stores.iter().any(|access| {
            !access.base.is_within(outer.op)
                && access
                    .affine_subscripts()
                    .is_some_and(|place| place.iter().all(|expr| expr.symbols().all(is_steady)))
        }) {
            gaining = Some(outer.op);
        } else if !is_short(outer) || gaining.is_some() {
            break;
        }
    }
    gaining
}
