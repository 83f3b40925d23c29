//! Innermost loops that go along rows. Under OpenACC's `vector`, x86-64 does more for them than LLVM would.

use pragmata_targets::Registers;

use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::support::cache_policy;
use crate::transforms::counted::{For, LoopAttr};
use crate::transforms::legality::MemoryEffects;
use crate::transforms::nontemporal;
use crate::transforms::peel::{self, UnitStrideStore, fills_vectors};

/// A loop with fewer trips, if they are known, is better unrolled.
const FEW_TRIPS: i64 = 16;

pub fn improve(the_loop: For<'_>, registers: Registers) {
    let Some(patterns) = patterns_of(the_loop) else { return };
    let is_halved = registers.llvm_bits < registers.bits && is_simple(the_loop, &patterns);
    let bits = if is_halved { registers.bits } else { registers.llvm_bits };
    if let Some(row) = UnitStrideStore::of(the_loop, &patterns) {
        nontemporal::add_version(&row, &patterns);
        if bits >= 256 {
            peel::align(&row, i64::from(bits / 8));
        }
    }
    if is_halved {
        LoopAttr::FullWidth.put_on(the_loop.op);
    }
}

/// All its accesses, if the loop does nothing else to memory and none of them jumps.
fn patterns_of(the_loop: For<'_>) -> Option<Vec<AccessPattern<'_>>> {
    (the_loop.is_normal() && the_loop.as_loop().is_innermost()).then_some(())?;
    let (effects, patterns) = (MemoryEffects::of(the_loop.op), AccessPattern::all_in(the_loop.op));
    let is_regular = |pattern: &AccessPattern| {
        !cache_policy::is_controlled(pattern.access.op)
            && pattern.stride(the_loop.iv()) != Stride::Strided
    };
    (effects.opaque.is_empty()
        && effects.accesses.len() == patterns.len()
        && patterns.iter().all(is_regular))
    .then_some(patterns)
}

/// Whether LLVM knows no trick for the loop that our vectorizer lacks.
fn is_simple<'c>(the_loop: For<'c>, patterns: &[AccessPattern<'c>]) -> bool {
    let is_uniform =
        |pattern: &AccessPattern<'c>| pattern.stride(the_loop.iv()) == Stride::Invariant;
    // Where the row is too short to be aligned, each whole register would straddle two lines.
    let stores = patterns.iter().filter(|pattern| pattern.access.writes && !is_uniform(pattern));
    let least = stores.map(peel::least_trips).fold(FEW_TRIPS, i64::max);
    the_loop.constant_trips().is_none_or(|trips| trips >= least)
        && the_loop.body().statements().iter().all(|op| op.regions().is_empty())
        && patterns.iter().all(|pattern| is_uniform(pattern) || fills_vectors(the_loop, pattern))
}
