//! Tunes unit-stride innermost loops under OpenACC's `vector`, beyond what LLVM does for x86-64.

use pragmata_targets::{Costs, Registers};

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::for_loop::For;
use crate::support::loop_attrs::LoopFlag;
use crate::transforms::nontemporal::nontemporal;
use crate::transforms::peel::peel;
use crate::transforms::utils::row_store::{RowStore, min_trips};
use crate::transforms::vectorize::shape::is_beyond_llvm;

/// A loop with fewer trips, if they are known, is better unrolled.
const FEW_TRIPS: i64 = 16;

pub fn tune(the_loop: For<'_>, registers: Registers, costs: &'static Costs) {
    let Some(patterns) = AccessPattern::along_rows(the_loop) else { return };
    let is_widened = registers.llvm_bits < registers.bits && is_simple(the_loop, &patterns, costs);
    let bits = if is_widened { registers.bits } else { registers.llvm_bits };
    if let Some(row) = RowStore::of(the_loop, &patterns, costs) {
        _ = nontemporal(&row);
        // Whether an element is approximated or computed by the library must not depend on its address.
        if bits >= 256 && !is_beyond_llvm(the_loop) {
            _ = peel(&row, i64::from(bits / 8));
        }
    }
    if is_widened {
        LoopFlag::FULL_WIDTH.set(the_loop.op);
    }
}

/// Whether LLVM knows no trick for the loop that our vectorizer lacks.
fn is_simple<'c>(the_loop: For<'c>, patterns: &[AccessPattern<'c>], costs: &Costs) -> bool {
    let moving = || patterns.iter().filter(|it| it.stride(the_loop.iv()) != Stride::Invariant);
    // Where the row is too short to be aligned, each whole register would straddle two lines.
    let stores = moving().filter(|it| it.access.writes);
    let min = stores.map(|store| min_trips(store, costs)).fold(FEW_TRIPS, i64::max);
    the_loop.constant_trips().is_none_or(|trips| trips >= min)
        && the_loop.body().statements().iter().all(|op| op.regions().is_empty())
        && moving().all(|pattern| pattern.is_contiguous(the_loop.iv()))
}
