//! Versions a loop that fills a huge array, so that its vector stores can bypass the caches.
//!
//! ```text
//! for i in 0..n              if a is huge {
//!   a[i] = ...        =>       for i in 0..k { a[i] = ... }      up to a cache line's boundary
//!                              for i in k..n { a[i] = ... {loop.nontemporal} }
//!                              fence
//!                            } else { the loop as it was }
//! ```
//!
//! A plain store first reads its line from memory, which is a third of a copy's bandwidth, and an
//! array that fits no cache gains nothing by that. The vectorizer makes the marked stores
//! non-temporal.

use pragmata_dialects::prelude::*;

use super::utils::row_store::RowStore;
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::sizes_of;
use crate::support::layout::{byte_size, is_unbounded};
use crate::support::loop_attrs::{LoopFlag, NONTEMPORAL};

pub fn nontemporal<'c>(row: &RowStore<'c>) -> Verdict<()> {
    let (the_loop, array, bytes) = (row.the_loop, row.store.access.base, row.store.element_bytes());
    let fits = byte_size(array.ty()).is_some_and(|size| size < row.costs.beyond_caches);
    if row.is_read || fits || is_unbounded(array.ty()) {
        return Err("its array is read too, or fits a cache".to_owned());
    }
    let [gap, is_long] = row.misalignment(row.costs.cache_line);
    let is_huge = |b: Builder<'c>| {
        let elements = b.product(&sizes_of(b, array));
        b.compare(b.index(row.costs.beyond_caches / bytes), CmpI::Sle, elements)
    };
    let b = Builder::before(the_loop.op);
    let skew = b.remainder(gap, b.index(bytes));
    let tests = b.all([is_huge(b), is_long, b.compare(skew, CmpI::Eq, b.index(0))]);
    let (branch, [huge, small]) = b.branch(tests.expect("three"), &types_of(&the_loop.results()));
    the_loop.replace_uses(&branch.results());

    // The row ends in a part of a line, whose plain store would hold up all later ones.
    let last = row.subscripts(huge, huge.subtract(the_loop.upper_bound(), huge.index(1)));
    huge.prefetch_for_store(&[&[array], &last[..]].concat());
    let version = For(huge.copy(the_loop.op).cast());
    row.peel_bytes(version, gap);
    for store in MemoryEffects::of(version.op).writes() {
        store.op.set_attribute(NONTEMPORAL, Attribute::unit(b.context()));
    }
    LoopFlag::REMAINDER.set(version.op);
    huge.scf_yield(&version.results());
    small.move_here(the_loop.op);
    small.scf_yield(&the_loop.results());

    // Such stores are not ordered with others. The fence stands outside all loops that only compute.
    let only_computes = |op: &Op<'c>| {
        op.is(scf::ForOp)
            && !array.is_within(*op)
            && MemoryEffects::of(*op).opaque.is_empty()
            && op.find_all(memref::AtomicRMWOp).is_empty()
    };
    let b = Builder::after(branch.ancestors().take_while(only_computes).last().unwrap_or(branch));
    let ordering = b.context().integer(llvm::AtomicOrdering::SeqCst as i64);
    b.when(Some(is_huge(b)), |b| _ = b.op(llvm::FenceOp).attribute("ordering", ordering).build());
    Ok(())
}
