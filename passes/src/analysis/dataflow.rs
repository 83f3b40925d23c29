//! Where SSA values flow, through branches and loops too.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::prelude::*;

use super::loops::{Loop, after_block};

/// The values that depend directly on an operand.
pub fn successors<'c>(Use { user, index }: Use<'c>) -> Vec<Value<'c>> {
    let parent = user.block().owner();
    let iter_arg = |op, index: usize| Some(Loop::of(op)?.iter_args().get(index)?.incoming);
    let result = |op: Op<'c>, index: usize| op.results().get(index).copied();
    // The position of the operand in `list`, if it is in that list, with which the operands end.
    let among = |list: Vec<Value>| (index + list.len()).checked_sub(user.operand_count());
    let found = match user.opcode() {
        scf::ConditionOp => match among(user.cast::<scf::ConditionOp>().args()) {
            Some(at) => [result(parent, at), Some(after_block(parent).argument(at))],
            None => return parent.results(),
        },
        scf::YieldOp if parent.is(scf::WhileOp) => [iter_arg(parent, index), None],
        scf::YieldOp
        | affine::AffineYieldOp
        | oacc::YieldOp
        | feature::YieldOp
        | memref::AllocaScopeReturnOp => [result(parent, index), iter_arg(parent, index)],
        scf::ReduceOp => [result(parent, index), None],
        scf::ForOp if let Some(at) = among(Loop { op: user }.init_args()) => {
            [result(user, at), iter_arg(user, at)]
        }
        scf::WhileOp => [iter_arg(user, index), None],
        affine::AffineForOp | scf::ParallelOp | oacc::NestOp
            if !init_arg_positions(user, index).is_empty() =>
        {
            let positions = init_arg_positions(user, index).into_iter();
            return positions
                .flat_map(|i| [result(user, i), iter_arg(user, i)])
                .flatten()
                .collect();
        }
        _ => {
            let entries = user.regions().into_iter().filter_map(|region| region.entry());
            let arguments = entries.chain(user.successors()).flat_map(Block::arguments);
            return user.results().into_iter().chain(arguments).collect();
        }
    };
    found.into_iter().flatten().collect()
}

/// The positions of the iteration arguments that a loop initializes with its operand `index`.
fn init_arg_positions(op: Op<'_>, index: usize) -> Vec<usize> {
    let (operand, init_args) = (op.operand(index), Loop { op }.init_args());
    (0..init_args.len()).filter(|at| init_args[*at] == operand).collect()
}

/// A forward slice: all that is computed from some values in one run of an operation's regions.
pub struct Slice<'c> {
    /// For each value, the uses that it was computed from.
    inputs: HashMap<Value<'c>, Vec<Use<'c>>>,
    /// The uses that lead to no further value within the operation: stores, say, and its yields.
    pub ends: Vec<Use<'c>>,
}

impl<'c> Slice<'c> {
    pub fn forward(sources: &[Value<'c>], scope: Op<'c>) -> Self {
        let inputs = sources.iter().map(|source| (*source, Vec::new())).collect();
        let (mut slice, mut pending) = (Self { inputs, ends: Vec::new() }, sources.to_vec());
        while let Some(value) = pending.pop() {
            let uses = value.uses().into_iter();
            for each in uses.filter(|it| it.user != scope && scope.contains(it.user)) {
                let exits = each.user.parent() == Some(scope) && each.user.is_yield();
                let mut next = if exits { Vec::new() } else { successors(each) };
                next.retain(|value| value.is_within(scope));
                if next.is_empty() {
                    slice.ends.push(each);
                }
                for value in next {
                    let inputs = slice.inputs.entry(value).or_insert_with(|| {
                        pending.push(value);
                        Vec::new()
                    });
                    inputs.push(each);
                }
            }
        }
        slice
    }

    pub fn contains(&self, value: Value<'c>) -> bool {
        self.inputs.contains_key(&value)
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'c>> {
        self.inputs.keys().copied()
    }

    /// The operations on the way from the sources to `targets`, nearest the targets first.
    pub fn path_to(&self, targets: impl IntoIterator<Item = Value<'c>>) -> Vec<Op<'c>> {
        let (mut path, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = Vec::from_iter(targets);
        while let Some(value) = pending.pop() {
            for Use { user, index } in self.inputs.get(&value).into_iter().flatten() {
                if seen.insert((*user, *index)) {
                    path.push(*user);
                    pending.push(user.operand(*index));
                }
            }
        }
        path
    }
}

/// The values that the regions of `op` use and do not define, in order of first use.
pub fn captures(op: Op<'_>) -> Vec<Value<'_>> {
    let (owners, mut seen) = (HashSet::<_>::from_iter(op.visit()), HashSet::new());
    let operands = op.visit().skip(1).flat_map(Op::operands);
    operands.filter(|it| !owners.contains(&it.block().owner()) && seen.insert(*it)).collect()
}

/// The values that `op` needs: its operands and its captures.
pub fn inputs(op: Op<'_>) -> Vec<Value<'_>> {
    [op.operands(), captures(op)].concat()
}

/// Whether `op` has no effect and cannot trap. MLIR does not see that a divisor is at least 1.
pub fn is_speculatable(op: Op<'_>) -> bool {
    let is_positive = |value: Value| {
        value.defining_op::<arith::MaxUIOp>().is_some_and(|max| max.rhs().constant() > Some(0))
    };
    op.is_pure() || op.dyn_cast::<arith::CeilDivUIOp>().is_some_and(|it| is_positive(it.rhs()))
}

/// Whether `value` is the same throughout `scope`: it is from outside, or is computed from such.
pub fn is_invariant<'c>(value: Value<'c>, scope: Op<'c>) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if value.is_within(scope) && seen.insert(value) {
            let Some(op) = value.definition().filter(|op| is_speculatable(*op)) else {
                return false;
            };
            pending.extend(inputs(op));
        }
    }
    true
}
