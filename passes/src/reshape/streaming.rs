//! Lets a vector loop that fills a huge array write past the caches.
//!
//! A plain store first fetches its line from memory, which is a third of the traffic of a copy. An
//! array that fits no cache gains nothing by that. Such stores must be aligned, so a few iterations
//! run ahead of the rest.

use melior::ir::Attribute;
use pragmata_dialects::ir::{ContextExt, Op, TypeExt, Value, types_of};

use super::bounds::write_with;
use super::counted::{For, Tag};
use super::legality::Effects;
use super::temporaries::sizes_of;
use crate::address::{address, fixed_layout};
use crate::analysis::flow::is_invariant;
use crate::analysis::locality::{LINE_BYTES, Motion, Walk};
use crate::builder::{Builder, Compare};
use crate::cache;
use crate::llvm::byte_size;
use crate::rewrite::hoist;

/// Marks a store whose first lane is at the start of a line.
pub const STREAMS: &str = "hint.streams";

/// The ordering `seq_cst` of the LLVM dialect.
const SEQUENTIAL: i64 = 7;

/// The least bytes of the array, and of the part that one run of the loop writes.
const HUGE: i64 = 48 << 20;
const LONG: i64 = 1024;

/// The one store of an innermost loop, if that fills a row of an array which the loop does not read.
fn filling(the_loop: For<'_>) -> Option<Walk<'_>> {
    let effects = Effects::of(the_loop.op);
    let [store] = Vec::from_iter(effects.writes())[..] else { return None };
    let walks = Walk::all_in(the_loop.op);
    let (walk, counter) =
        (walks.iter().find(|walk| walk.touch.op == store.op)?, the_loop.counter());
    let is_dense =
        store.base.ty().is_strided() && fixed_layout(store.base.ty())[2].last() == Some(&1);
    (the_loop.is_normal()
        && the_loop.as_loop().is_innermost()
        && effects.opaque.is_empty()
        && effects.touches.iter().filter(|touch| touch.root() == store.root()).count() == 1
        && effects
            .touches
            .iter()
            .all(|touch| touch.place().is_some() && !cache::is_controlled(touch.op))
        && walks.iter().all(|walk| walk.motion(counter) != Motion::Jumps)
        && store.op.is("memref.store")
        && store.op.block() == the_loop.body()
        && is_dense
        && matches!(walk.element_bytes(), 4 | 8)
        && byte_size(store.base.ty()).is_none_or(|bytes| bytes >= HUGE)
        && the_loop.constant_trips().is_none_or(|trips| trips * walk.element_bytes() >= LONG)
        && walk.place.last()?.coefficient(counter) == 1
        && walk
            .place
            .iter()
            .flat_map(|form| form.atoms())
            .chain([store.base])
            .all(|value| value == counter || is_invariant(value, the_loop.op)))
    .then(|| walk.clone())
}

/// Gives `the_loop` a twin that streams, for when its array is huge.
pub fn add_version<'c>(the_loop: For<'c>) {
    let Some(walk) = filling(the_loop) else { return };
    let (place, array, counter) =
        (Builder::before(the_loop.op), walk.touch.base, the_loop.counter());
    walk.place
        .iter()
        .flat_map(|form| form.atoms())
        .chain([array])
        .filter(|value| *value != counter)
        .for_each(|value| hoist(value, the_loop.op));
    let (bytes, trips) = (place.index(walk.element_bytes()), the_loop.trips(place));
    let first = Vec::from_iter(walk.place.iter().map(|form| {
        write_with(place, form, |atom| if atom == counter { the_loop.from() } else { atom })
    }));
    let start = place
        .op("llvm.ptrtoint")
        .operands(&[address(place, array, &first)])
        .value(place.context().int_type(64));
    let gap = place.remainder(
        place.subtract(place.index(0), place.resize(start, bytes.ty(), false)),
        place.index(LINE_BYTES),
    );
    let is_huge = |place: Builder<'c>| {
        place.compare(
            place.index(HUGE / walk.element_bytes()),
            Compare::LessOrEqual,
            place.product(&sizes_of(place, array)),
        )
    };
    let tests = [
        is_huge(place),
        place.compare(place.index(LONG / walk.element_bytes()), Compare::LessOrEqual, trips),
        place.compare(place.remainder(gap, bytes), Compare::Equal, place.index(0)),
    ];
    let (branch, [huge, small]) =
        place.branch(place.all(tests).expect("there are tests"), &types_of(&the_loop.op.results()));
    the_loop
        .op
        .results()
        .into_iter()
        .zip(branch.results())
        .for_each(|(old, new)| old.replace_with(new));

    let aligned = huge.add(the_loop.from(), huge.divide(gap, bytes));
    let head = huge.copy(the_loop.op);
    head.set_operand(1, aligned);
    Tag::take_all_off(head);
    walk.touch.op.set_attribute(STREAMS, Attribute::unit(place.context()));
    let rest = huge.copy(the_loop.op);
    walk.touch.op.remove_attribute(STREAMS);
    rest.set_operands(&[&[aligned, the_loop.to(), rest.operand(2)], &head.results()[..]].concat());
    Tag::Spare.put_on(rest);
    huge.finish(&rest.results());
    small.take(the_loop.op);
    small.finish(&the_loop.op.results());
    fence_after(branch, array, is_huge);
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
            && Effects::of(*op).opaque.is_empty()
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
