//! Finds the elements whose address is invariant in a loop, and moves them to stack slots.

use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{MemoryAccess, element_accesses};
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::dependence::AliasCheck;
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Dependences;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::support::cache_policy::is_controlled;
use crate::support::loop_attrs::IGNORES_INACTIVE;

/// The most accesses in a loop that are compared with each other.
const MAX_ACCESSES: usize = 1024;

/// The most trips of a loop whose elements could all be kept in registers.
const FEW_TRIPS: i64 = 64;

/// All the accesses that a loop makes to one element, or to one vector of them.
pub struct InvariantAccess<'c> {
    pub members: Vec<LoadOrStoreOp<'c>>,
    /// The checks under which nothing else in the loop accesses the element.
    pub checks: Vec<AliasCheck<'c>>,
    /// Whether the element is a scalar variable on the stack, which can always be accessed.
    is_variable: bool,
}

/// The operands that say what is accessed: the memref, the subscripts, and any mask.
fn location(access: LoadOrStoreOp<'_>) -> Vec<Value<'_>> {
    access.address().into_iter().chain(access.mask()).collect()
}

/// The values that decide whether the body of an `scf.for` or the first branch of an `scf.if` runs.
fn controls(op: Op<'_>) -> Option<Vec<Value<'_>>> {
    let condition = || Some(vec![op.dyn_cast::<scf::IfOp>()?.condition()]);
    For::of(op).map(|inner| inner.bounds().to_vec()).or_else(condition)
}

impl<'c> InvariantAccess<'c> {
    /// Those of `the_loop` that nothing else in it can reach.
    pub fn all_in(dependences: &Dependences<'c>, the_loop: For<'c>) -> Vec<Self> {
        let effects = MemoryEffects::of(the_loop.op);
        if effects.unknown_side_effect().is_some() || effects.accesses.len() > MAX_ACCESSES {
            return Vec::new();
        }
        let is_candidate = |access: &&MemoryAccess<'c>| {
            let op = access.op;
            let is_plain = [memref::LoadOp, memref::StoreOp, vector::LoadOp, vector::StoreOp];
            (is_plain.contains(&op.opcode()) || op.has_attribute(IGNORES_INACTIVE))
                && access.affine_subscripts().is_some()
                && !is_controlled(op)
                && location(op.cast()).into_iter().all(|part| is_invariant(part, the_loop.op))
        };
        let key = |access: &MemoryAccess<'c>| {
            let op = access.op.cast::<LoadOrStoreOp>();
            (access.affine_subscripts(), op.mask(), op.value().ty())
        };
        let mut groups: Vec<Vec<&MemoryAccess>> = Vec::new();
        for access in effects.accesses.iter().filter(is_candidate) {
            let is_same = |it: &MemoryAccess<'c>| it.has_base_of(access) && key(it) == key(access);
            match groups.iter_mut().find(|group| is_same(group[0])) {
                Some(group) => group.push(access),
                None => groups.push(vec![access]),
            }
        }
        let separated = |group: Vec<&MemoryAccess<'c>>| {
            let is_written = group.iter().any(|access| access.writes);
            let others = effects.accesses.iter().filter(|other| {
                (is_written || other.writes) && group.iter().all(|member| member.op != other.op)
            });
            let checks =
                group.iter().map(|it| dependences.separate(the_loop.op, it, others.clone()));
            Some(Self {
                checks: checks.collect::<Option<Vec<_>>>()?.concat(),
                members: group.iter().map(|access| access.op.cast()).collect(),
                is_variable: group[0].root().defined_by(memref::AllocaOp).is_some()
                    && group[0].affine_subscripts().is_some_and(|all| all.is_empty()),
            })
        };
        groups.into_iter().filter_map(separated).collect()
    }

    pub fn is_written(&self) -> bool {
        self.members.iter().any(|access| access.writes())
    }

    /// The loops that must have trips, and the branches that must be taken, for the element to be
    /// accessed, and to be written if any member is a store. Where one fails, no member runs. `None`
    /// if that cannot be told ahead of `the_loop`.
    pub fn guards(&self, the_loop: For<'c>) -> Option<Vec<Op<'c>>> {
        let around = |op: Op<'c>| op.ancestors().take_while(move |outer| the_loop.contains(*outer));
        let always_runs = |op| For::of(op).and_then(For::constant_trips).is_some_and(|it| it > 0);
        let guards_all = |outer: &Op<'c>| {
            let is_inside = |member: &LoadOrStoreOp<'c>| {
                let mut path = [member.op].into_iter().chain(around(member.op));
                path.any(|op| op.block() == outer.body())
            };
            controls(*outer).is_some_and(|all| all.iter().all(|it| is_invariant(*it, the_loop.op)))
                && self.members.iter().all(is_inside)
        };
        let guards_of = |member: &LoadOrStoreOp<'c>| {
            let uncertain = Vec::from_iter(around(member.op).filter(|op| !always_runs(*op)));
            uncertain.iter().all(guards_all).then_some(uncertain)
        };
        let mut candidates = self.members.iter().filter(|it| it.writes() == self.is_written());
        self.is_variable.then(Vec::new).or_else(|| candidates.find_map(guards_of))
    }

    /// Loads the element ahead of `the_loop`, and returns that with the condition of the `guards`.
    pub fn load_ahead(
        &self,
        the_loop: For<'c>,
        guards: &[Op<'c>],
    ) -> (Value<'c>, Option<Value<'c>>) {
        let (first, b) = (self.members[0], Builder::before(the_loop.op));
        let needed = guards.iter().filter_map(|op| controls(*op)).flatten().chain(location(first));
        Vec::from_iter(needed).into_iter().for_each(|value| hoist(value, the_loop.op));
        let runs = b.all(guards.iter().map(|op| match For::of(*op) {
            Some(inner) => {
                let less = if inner.is_unsigned() { CmpI::Ult } else { CmpI::Slt };
                b.compare(inner.lower_bound(), less, inner.upper_bound())
            }
            None => op.cast::<scf::IfOp>().condition(),
        }));
        let (memory, indices, any) =
            (first.memory(), first.indices(), b.any_value(first.value().ty()));
        let load = match first.mask() {
            Some(mask) => vector::MaskedLoadOp::with(memory, &indices, mask, any),
            None if first.dialect() == "vector" => vector::LoadOp::with(memory, &indices),
            None => memref::LoadOp::with(memory, &indices),
        };
        (b.guarded(runs, &[any], |b| vec![b.op(load).value(any.ty())])[0], runs)
    }

    /// Has the members use `slot`. If one is a store, `b` stores what `last` gives to the element.
    pub fn redirect(
        &self,
        slot: Value<'c>,
        b: Builder<'c>,
        runs: Option<Value<'c>>,
        last: impl FnOnce(Builder<'c>) -> Value<'c>,
    ) {
        let (stores, loads): (Vec<LoadOrStoreOp>, Vec<_>) =
            self.members.iter().partition(|it| it.writes());
        if let Some(store) = stores.first() {
            let first = self.members[0];
            let (memory, indices) = (first.memory(), first.indices());
            b.when(runs, |b| {
                let spec = match first.mask() {
                    Some(mask) => vector::MaskedStoreOp::with(memory, &indices, mask, last(b)),
                    None if store.dialect() == "vector" => {
                        vector::StoreOp::with(last(b), memory, &indices)
                    }
                    None => memref::StoreOp::with(last(b), memory, &indices),
                };
                b.op(spec).build();
            });
        }
        for store in stores {
            Builder::before(store.op).store(store.value(), slot, &[]);
            store.erase();
        }
        loads.into_iter().for_each(|it| it.replace_with(&[Builder::before(it.op).load(slot, &[])]));
    }
}

/// The outermost loop in which the stores of a `short` loop would be invariant, once that is unrolled.
pub fn promotion_scope(short: For<'_>) -> Option<Op<'_>> {
    let is_short = |each: For| each.constant_trips().is_some_and(|trips| trips <= FEW_TRIPS);
    let accesses = is_short(short).then(|| element_accesses(short.op))?;
    let (stores, mut scope) = (Vec::from_iter(accesses.filter(|access| access.writes)), None);
    for outer in short.ancestors().map_while(For::of) {
        let is_fixed = |symbol: Value| {
            symbol != outer.iv()
                && (!symbol.is_within(outer.op) || Loop::of_induction_var(symbol).is_some())
        };
        let is_promotable = |store: &MemoryAccess| {
            let all_fixed =
                |all: Vec<AffineExpr>| all.iter().flat_map(AffineExpr::symbols).all(is_fixed);
            !store.base.is_within(outer.op) && store.affine_subscripts().is_some_and(all_fixed)
        };
        if stores.iter().any(is_promotable) {
            scope = Some(outer.op);
        } else if !is_short(outer) || scope.is_some() {
            break;
        }
    }
    scope
}
