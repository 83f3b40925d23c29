//! Separates the full blocks of a split from the last one, so that they have a constant trip count.
//!
//! ```text
//! length = min(4, rest)          length = min(4, rest)
//! for i in 0..length       =>    if length == 4 { for i in 0..4 { S(i) } }
//!   S(i)                         else           { for i in 0..length { S(i) } }
//! ```
//!
//! The branch stands as far out as the length is known, so it encloses all loops that use it.

use pragmata_dialects::prelude::*;

use super::utils::nest::Nest;
use super::utils::normalize::mark_remainder;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;
use crate::rewrite::mapping::IrMapping;
use crate::support::loop_attrs::LoopFlag;

/// A last block of one of the `shorter` lengths gets a copy of its own too. Even where it is refused, the
/// loop is then marked as one that may run a partial block.
pub fn separate<'c>(nest: &mut Nest<'c>, block: For<'c>, shorter: &[i64]) -> Verdict<()> {
    let size =
        block.block_size().ok_or("it does not run through a block that may be incomplete")?;
    let length = block.upper_bound();
    let users = ops_using(length);
    let verdict = users.iter().try_for_each(|op| nest.grow(*op, 1 + shorter.len() as i64));
    if verdict.is_ok() {
        branch_on_length(&users, length, size);
        for size in shorter {
            // These run once, so the blocks within them are not separated in turn.
            let inner = branch_on_length(&users, length, *size).into_iter().flat_map(For::all_in);
            let blocks = inner.filter(|it| it.block_size().is_some());
            blocks.for_each(|it| LoopFlag::PARTIAL_BLOCK.set(it.op));
        }
    }
    length.users().filter_map(For::of).for_each(|each| LoopFlag::PARTIAL_BLOCK.set(each.op));
    verdict
}

/// The operations in the block of `value` from the first that uses it to the last, and on to the last
/// that uses a memref which one of those defines.
fn ops_using(value: Value<'_>) -> Vec<Op<'_>> {
    let statements = value.block().statements();
    let position = |user: Op| statements.iter().position(|op| op.contains(user));
    let first = value.users().filter_map(position).min().unwrap_or(0);
    let (mut next, mut last) = (first, value.users().filter_map(position).max().unwrap_or(0));
    while next <= last {
        let memories =
            statements[next].results().into_iter().filter(|it| it.ty().refers_to_memory());
        last = memories.flat_map(Value::users).filter_map(position).fold(last, usize::max);
        next += 1;
    }
    statements[first..=last].to_vec()
}

/// Returns the copies of `ops` for a length of `size`.
fn branch_on_length<'c>(ops: &[Op<'c>], length: Value<'c>, size: i64) -> Vec<Op<'c>> {
    let is_outside = |user: Op| !ops.iter().any(|op| op.contains(user));
    let results = ops.iter().flat_map(|op| op.results());
    let live_out = Vec::from_iter(results.filter(|result| result.users().any(is_outside)));
    let (b, mut mapping) = (Builder::before(ops[0]), IrMapping::default());
    let size = b.index(size);
    let (branch, [full, last]) = b.branch(b.compare(length, CmpI::Eq, size), &types_of(&live_out));
    for (old, new) in live_out.iter().zip(branch.results()) {
        let outside = old.uses().into_iter().filter(|each| is_outside(each.user));
        outside.for_each(|each| each.user.set_operand(each.index, new));
    }
    mapping.set(length, size);
    let copies = Vec::from_iter(ops.iter().map(|op| mapping.copy(full, *op)));
    ops.iter().for_each(|op| last.move_here(*op));
    full.scf_yield(&mapping.get_all(&live_out));
    last.scf_yield(&live_out);
    ops.iter().copied().for_each(mark_remainder);
    copies
}
