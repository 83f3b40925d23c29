//! Classifies the uses of a variable in a construct, to tell whether one operator only updates it.

use std::collections::HashSet;

use pragmata_dialects::oacc::{Directive, Operator};
use pragmata_dialects::prelude::*;

use crate::analysis::alias::{Origin, origin, root, uses_through_views};
use crate::analysis::calls::{callee, has_body, is_function};
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::reduction::{Accumulation, in_memory};

const ADDITIVE: &[Opcode] =
    &[arith::AddFOp, arith::AddIOp, arith::AddUIExtendedOp, arith::SubFOp, arith::SubIOp];
const MULTIPLICATIVE: &[Opcode] = {
    use arith::*;
    &[MulFOp, MulIOp, MulSIExtendedOp, MulUIExtendedOp, DivFOp, DivSIOp, DivUIOp]
};

/// The accesses of a variable in one region or one function.
pub struct Uses<'c> {
    scope: Op<'c>,
    accesses: Vec<LoadOrStoreOp<'c>>,
    /// The calls that pass it on.
    calls: Vec<Op<'c>>,
    /// The constructs that reduce into it.
    pub reducers: Vec<Op<'c>>,
    /// The uses that are none of the above, nor queries of its size.
    others: Vec<Op<'c>>,
}

/// The uses of `variable` within `scope`, then those in each function that it is passed to.
pub fn uses<'c>(variable: Value<'c>, scope: Op<'c>) -> Vec<Uses<'c>> {
    let (mut found, mut pending, mut seen) =
        (Vec::new(), vec![(variable, scope)], HashSet::from([variable]));
    while let Some((variable, scope)) = pending.pop() {
        let (accesses, calls, reducers, others) = Default::default();
        let mut uses = Uses { scope, accesses, calls, reducers, others };
        for Use { user, index } in uses_through_views(variable) {
            if user == scope || !scope.contains(user) || user.is_effect_free() {
                continue;
            }
            let listed = Directive::of(user).map(|inner| inner.variables()).unwrap_or_default();
            let role =
                listed.iter().find(|each| each.value == user.operand(index)).map(|each| each.role);
            let function = callee(user).filter(|function| has_body(*function));
            match (LoadOrStoreOp::unmasked(user), function, role) {
                (Some(access), ..) => uses.accesses.push(access),
                (_, Some(function), _) => {
                    uses.calls.push(user);
                    let argument = function.body().argument(index);
                    pending.extend(seen.insert(argument).then_some((argument, function)));
                }
                (.., Some(role)) if role.is_reduction() => uses.reducers.push(user),
                _ => uses.others.push(user),
            }
        }
        found.push(uses);
    }
    found
}

/// Whether an update that looks like `found` may be another way to write `declared`.
fn implements(found: Operator, declared: Operator) -> bool {
    use Operator::*;
    found == declared
        || matches!(
            (declared, found),
            (LAnd, And | Mul | Min | UMin)
                | (LOr, Or | Max | UMax)
                | (Eqv | Neqv, Xor | Neqv)
                | (And | Min | UMin | Mul, LAnd)
                | (Or | Max | UMax, LOr)
                | (Xor, Neqv)
                | (Max | UMax, Or)
                | (Min | UMin, And)
        )
}

impl<'c> Uses<'c> {
    fn loaded(&self) -> Vec<Value<'c>> {
        self.reads().map(|load| load.result(0)).collect()
    }

    /// The use of the stored value in each store.
    fn stores(&self) -> Vec<Use<'c>> {
        let stores = self.accesses.iter().filter(|access| access.writes());
        stores.map(|store| Use { user: store.op, index: 0 }).collect()
    }

    fn accumulation(&self) -> Option<Accumulation> {
        in_memory(&self.accesses, self.scope)
    }

    pub fn is_empty(&self) -> bool {
        self.accesses.is_empty() && self.reducers.is_empty() && self.others.is_empty()
    }

    /// The operations that may read the variable for its value.
    pub fn reads(&self) -> impl Iterator<Item = Op<'c>> {
        self.accesses.iter().filter(|access| !access.writes()).map(|access| access.op)
    }

    /// Whether every use is certainly an update by `operator`.
    pub fn are_updates(&self, operator: Operator) -> bool {
        let is_update =
            |found| matches!(found, Accumulation::By(by) if implements(by.operator, operator));
        self.others.is_empty()
            && (self.accesses.is_empty() || self.accumulation().is_some_and(is_update))
    }

    /// A use that is certainly no update by `operator`, and what it does instead.
    pub fn misuse(&self, operator: Operator) -> Option<(Op<'c>, String)> {
        let (slice, stores) = (Slice::forward(&self.loaded(), self.scope), self.stores());
        // An assignment to a whole array may go by way of a temporary one.
        let is_temporary = |access: LoadOrStoreOp<'c>| {
            let storage = root(access.memory());
            access.address() != [storage]
                && storage.is_within(self.scope)
                && origin(storage) == Origin::Allocation
        };
        if slice.ends.iter().any(|end| LoadOrStoreOp::unmasked(end.user).is_some_and(is_temporary))
        {
            return None;
        }
        // `if (x > m) m = x` looks at the partial result, and is a maximum all the same.
        let only_guards_stores = |end: &Use<'c>| {
            let is_harmless = |op: Op<'c>| {
                op.is_effect_free()
                    || op.is(scf::IfOp)
                    || self.accesses.iter().any(|a| a.op == op)
                    || LoadOrStoreOp::unmasked(op).is_some_and(|a| !a.writes())
            };
            end.user.is(scf::IfOp) && end.user.visit().all(is_harmless)
                || !end.user.successors().is_empty()
        };
        // A value that goes to or comes from another function may be updated there.
        let crosses_call =
            |end: &Use<'c>| end.user.is(func::ReturnOp) || self.calls.contains(&end.user);
        let mut received = Vec::from_iter(self.calls.iter().flat_map(|call| call.results()));
        if is_function(self.scope) {
            let arguments = self.scope.body().arguments().into_iter();
            received.extend(arguments.filter(|each| !each.ty().refers_to_memory()));
        }
        let received = Slice::forward(&received, self.scope);
        let is_leak = |end: &&Use<'c>| {
            !stores.contains(end) && !only_guards_stores(end) && !crosses_call(end)
        };
        if let Some(leak) = slice.ends.iter().find(is_leak) {
            return Some((leak.user, "this uses its partial result".to_owned()));
        }
        let always_runs = |op: Op<'c>| {
            let mut between = op.ancestors().take_while(|around| *around != self.scope);
            self.scope.blocks().len() == 1 && between.all(|around| Loop::of(around).is_some())
        };
        let stored = |store: &Use<'c>| store.user.cast::<LoadOrStoreOp>().value();
        let overwrites = |store: &&Use<'c>| {
            !slice.contains(stored(store))
                && !received.contains(stored(store))
                && always_runs(store.user)
        };
        if let Some(store) = stores.iter().find(overwrites) {
            return Some((store.user, "this overwrites its partial result".to_owned()));
        }
        let foreign = match self.accumulation() {
            Some(Accumulation::By(by)) if !implements(by.operator, operator) => {
                let what = format!("this updates it by '{}'", by.operator.name());
                return Some((stores.first()?.user, what));
            }
            None if operator == Operator::Add => MULTIPLICATIVE,
            None if operator == Operator::Mul => ADDITIVE,
            _ => return None,
        };
        let route = slice.path_to(stores.iter().map(stored));
        let step = route.into_iter().find(|op| foreign.contains(&op.opcode()))?;
        Some((step, format!("this applies {} to its partial result", step.name())))
    }
}
