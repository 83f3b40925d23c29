//! Lets a vector loop that fills a huge array write past the caches.
//!
//! A plain store first fetches its line from memory, which is a third of the traffic of a copy. An
//! array that fits no cache gains nothing by that. Such stores must be aligned, so a few iterations
//! run ahead of the rest.

use melior::ir::Attribute;
use pragmata_dialects::ir::{ContextExt, Op, Value, types_of};

use super::counted::{For, LoopAttr};
use super::legality::MemoryEffects;
use super::peel::UnitStrideStore;
use super::temporaries::sizes_of;
use crate::analysis::access_pattern::{AccessPattern, LINE_BYTES};
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::support::layout::byte_size;

/// Marks a store whose first lane is at the start of a line.
pub const NONTEMPORAL: &str = "hint.streams";

/// The ordering `seq_cst` of the LLVM dialect.
const SEQUENTIAL: i64 = 7;

/// The least bytes of the array.
const HUGE: i64 = 48 << 20;

/// Gives the loop a twin that streams, if its array may be huge and none of its `patterns` reads that.
pub fn add_version<'c>(row: &UnitStrideStore<'c>, patterns: &[AccessPattern<'c>]) {
    let (the_loop, store) = (row.the_loop, &row.store.access);
    let bytes = row.store.element_bytes();
    if patterns
        .iter()
        .any(|pattern| !pattern.access.writes && pattern.access.root() == store.root())
        || byte_size(store.base.ty()).is_some_and(|size| size < HUGE)
    {
        return;
    }
    let [gap, is_long] = row.measure(LINE_BYTES);
    let is_huge = |place: Builder<'c>| {
        let elements = place.product(&sizes_of(place, store.base));
        place.compare(place.index(HUGE / bytes), Compare::LessOrEqual, elements)
    };
    let place = Builder::before(the_loop.op);
    let skew = place.remainder(gap, place.index(bytes));
    let tests = [is_huge(place), is_long, place.compare(skew, Compare::Equal, place.index(0))];
    let (branch, [huge, small]) =
        place.branch(place.all(tests).expect("there are tests"), &types_of(&the_loop.op.results()));
    the_loop
        .op
        .results()
        .into_iter()
        .zip(branch.results())
        .for_each(|(old, new)| old.replace_with(new));

    // The row ends in a part of a line, whose plain store would hold up all later ones.
    let last = row.subscripts(huge, huge.subtract(the_loop.upper_bound(), huge.index(1)));
    huge.prefetch_for_store(&[&[store.base], &last[..]].concat());
    let twin = For { op: huge.copy(the_loop.op) };
    row.peel(twin, gap);
    for store in MemoryEffects::of(twin.op).writes() {
        store.op.set_attribute(NONTEMPORAL, Attribute::unit(place.context()));
    }
    LoopAttr::Remainder.put_on(twin.op);
    huge.finish(&twin.op.results());
    small.take(the_loop.op);
    small.finish(&the_loop.op.results());
    fence_after(branch, store.base, is_huge);
}

/// Such stores are not ordered with others. So a fence follows the loops around them, as far out as
/// those only compute.
fn fence_after<'c>(
    branch: Op<'c>,
    array: Value<'c>,
    is_huge: impl FnOnce(Builder<'c>) -> Value<'c>,
) {
    let loops = branch.ancestors().take_while(|op| {
        op.is("scf.for")
            && !array.is_within(*op)
            && MemoryEffects::of(*op).opaque.is_empty()
            && op.find_all("memref.atomic_rmw").is_empty()
    });
    let place = Builder::after(loops.last().unwrap_or(branch));
    place.when(Some(is_huge(place)), |place| {
        _ = place
            .op("llvm.fence")
            .attribute("ordering", place.context().integer(SEQUENTIAL))
            .build()
    });
}
