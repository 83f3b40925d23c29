//! Runs a few iterations ahead of a vector loop, so that its stores do not straddle cache lines.
//!
//! In a stencil, most of the loads then do not either.

use pragmata_dialects::ir::{ContextExt, TypeExt, Value};

use super::bounds::write_with;
use super::counted::{For, LoopAttr};
use super::vectorize::is_beyond_llvm;
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::dataflow::is_invariant;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::address;
use crate::rewrite::motion::hoist;
use crate::support::layout::fixed_layout;

/// The least bytes that one run of the loop writes, for which that pays.
const LONG: i64 = 1024;

/// The fewest trips for which `store` is aligned.
pub fn least_trips(store: &AccessPattern<'_>) -> i64 {
    LONG / store.element_bytes()
}

/// An innermost loop whose one store fills a row of an array, which may be long.
pub struct UnitStrideStore<'c> {
    pub the_loop: For<'c>,
    pub store: AccessPattern<'c>,
}

impl<'c> UnitStrideStore<'c> {
    /// `patterns` are all the accesses of the loop.
    pub fn of(the_loop: For<'c>, patterns: &[AccessPattern<'c>]) -> Option<Self> {
        let [store] = Vec::from_iter(patterns.iter().filter(|pattern| pattern.access.writes))[..]
        else {
            return None;
        };
        let row = Self { the_loop, store: store.clone() };
        (store.access.op.is("memref.store")
            && store.access.op.block() == the_loop.body()
            && fills_vectors(the_loop, store)
            && the_loop.constant_trips().is_none_or(|trips| trips >= least_trips(store))
            && row.row().all(|value| is_invariant(value, the_loop.op)))
        .then_some(row)
    }

    /// The values that say which row it is.
    fn row(&self) -> impl Iterator<Item = Value<'c>> {
        let subscripts = self.store.subscripts.iter().flat_map(|expr| expr.symbols());
        subscripts.chain([self.store.access.base]).filter(|value| *value != self.the_loop.iv())
    }

    /// Those of the store in the iteration with that `iv`.
    pub fn subscripts(&self, place: Builder<'c>, iv: Value<'c>) -> Vec<Value<'c>> {
        let value = |symbol| if symbol == self.the_loop.iv() { iv } else { symbol };
        self.store.subscripts.iter().map(|expr| write_with(place, expr, value)).collect()
    }

    /// The bytes from the first store to the next multiple of `boundary`, and whether the row is long.
    pub fn measure(&self, boundary: i64) -> [Value<'c>; 2] {
        let (the_loop, place) = (self.the_loop, Builder::before(self.the_loop.op));
        self.row().for_each(|value| hoist(value, the_loop.op));
        let first = self.subscripts(place, the_loop.lower_bound());
        let start = place
            .op("llvm.ptrtoint")
            .operands(&[address(place, self.store.access.base, &first)])
            .value(place.context().int_type(64));
        let (zero, least) = (place.index(0), place.index(least_trips(&self.store)));
        let back = place.subtract(zero, place.resize(start, zero.ty(), false));
        [
            place.remainder(back, place.index(boundary)),
            place.compare(least, Compare::LessOrEqual, the_loop.trips(place)),
        ]
    }

    /// Gives the stores of the first `gap` bytes to a scalar loop ahead of `the_loop`, which is the
    /// filling loop or a copy of it.
    pub fn peel(&self, the_loop: For<'c>, gap: Value<'c>) {
        let place = Builder::before(the_loop.op);
        let trips = place.divide(gap, place.index(self.store.element_bytes()));
        let aligned = place.add(the_loop.lower_bound(), trips);
        let head = place.copy(the_loop.op);
        head.set_operand(1, aligned);
        LoopAttr::take_all_off(head);
        let bounds = [aligned, the_loop.upper_bound(), the_loop.op.operand(2)];
        the_loop.op.set_operands(&[&bounds, &head.results()[..]].concat());
    }
}

/// Aligns the loop's stores to vectors of `bytes`. Where a sum or an approximation would come to
/// depend on an address, it does not.
pub fn align(row: &UnitStrideStore<'_>, bytes: i64) {
    let the_loop = row.the_loop;
    if !the_loop.op.results().is_empty() || is_beyond_llvm(the_loop) {
        return;
    }
    let [gap, is_long] = row.measure(bytes);
    let place = Builder::before(the_loop.op);
    row.peel(the_loop, place.select(is_long, gap, place.index(0)));
}

/// Whether it goes forward over whole words, which fill a vector with no shuffle.
pub fn fills_vectors<'c>(the_loop: For<'c>, pattern: &AccessPattern<'c>) -> bool {
    let ty = pattern.access.base.ty();
    ty.is_strided()
        && fixed_layout(ty)[2].last() == Some(&1)
        && matches!(pattern.element_bytes(), 4 | 8)
        && pattern.subscripts.last().is_some_and(|expr| expr.coefficient(the_loop.iv()) == 1)
}
