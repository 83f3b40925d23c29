//! An innermost loop whose one store writes consecutive elements of a row.

use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use super::bounds::write_with;
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::address;
use crate::rewrite::hoist::hoist;
use crate::support::loop_attrs;

/// The fewest trips for which `store` is aligned.
pub fn min_trips(store: &AccessPattern<'_>, costs: &Costs) -> i64 {
    costs.min_peeled_row / store.element_bytes()
}

pub struct RowStore<'c> {
    pub the_loop: For<'c>,
    pub store: AccessPattern<'c>,
    /// Whether the loop also reads the array.
    pub is_read: bool,
    /// The fewest trips for which peeling pays.
    min_trips: i64,
    pub costs: &'static Costs,
}

impl<'c> RowStore<'c> {
    /// `None` also if the row is known to be short. `patterns` are all the accesses of the loop.
    pub fn of(
        the_loop: For<'c>,
        patterns: &[AccessPattern<'c>],
        costs: &'static Costs,
    ) -> Option<Self> {
        let (stores, loads): (Vec<_>, Vec<_>) = patterns.iter().partition(|it| it.access.writes);
        let [store]: [&AccessPattern; 1] = stores.try_into().ok()?;
        let is_read = loads.iter().any(|load| load.access.root() == store.access.root());
        // A peeled iteration repeats every access, but only the store is sure to become aligned.
        let weight = (patterns.len() as i64 / costs.accesses_per_peel).max(1);
        let min_trips = weight * min_trips(store, costs);
        let row = Self { the_loop, store: store.clone(), is_read, min_trips, costs };
        (store.access.op.is(memref::StoreOp)
            && store.access.op.block() == the_loop.body()
            && store.is_contiguous(the_loop.iv())
            && the_loop.constant_trips().is_none_or(|trips| trips >= min_trips)
            && row.selectors().all(|value| is_invariant(value, the_loop.op)))
        .then_some(row)
    }

    /// The values that say which row it is.
    fn selectors(&self) -> impl Iterator<Item = Value<'c>> {
        let symbols = self.store.subscripts.iter().flat_map(|expr| expr.symbols());
        symbols.chain([self.store.access.base]).filter(|value| *value != self.the_loop.iv())
    }

    /// Those of the store in the iteration `iv`.
    pub fn subscripts(&self, b: Builder<'c>, iv: Value<'c>) -> Vec<Value<'c>> {
        let value = |symbol| if symbol == self.the_loop.iv() { iv } else { symbol };
        self.store.subscripts.iter().map(|expr| write_with(b, expr, value)).collect()
    }

    /// The bytes from the first store to the next multiple of `boundary`, and whether the row is long.
    pub fn misalignment(&self, boundary: i64) -> [Value<'c>; 2] {
        let (the_loop, b) = (self.the_loop, Builder::before(self.the_loop.op));
        self.selectors().for_each(|value| hoist(value, the_loop.op));
        let first = address(b, self.store.access.base, &self.subscripts(b, the_loop.lower_bound()));
        let start = b.op(llvm::PtrToIntOp::with(first)).value(b.context().int_type(64));
        let (zero, min) = (b.index(0), b.index(self.min_trips));
        let back = b.subtract(zero, b.resize(start, zero.ty(), false));
        [b.remainder(back, b.index(boundary)), b.compare(min, CmpI::Sle, the_loop.trips(b))]
    }

    /// Moves the stores of the first `gap` bytes to a scalar loop ahead of `the_loop`, which is this
    /// loop or a copy of it.
    pub fn peel_bytes(&self, the_loop: For<'c>, gap: Value<'c>) {
        let b = Builder::before(the_loop.op);
        let trips = b.divide(gap, b.index(self.store.element_bytes()));
        let aligned = b.add(the_loop.lower_bound(), trips);
        let head = b.copy(the_loop.op).cast::<scf::ForOp>();
        head.set_upper_bound(aligned);
        loop_attrs::remove_all(head.op);
        loop_attrs::keep_scalar(head.op);
        the_loop.set_lower_bound(aligned);
        the_loop.set_init_args(&head.results());
    }
}
