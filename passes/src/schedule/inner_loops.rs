//! Innermost loops that go along rows. Under OpenACC's `vector`, x86-64 does more for them than LLVM would.

use pragmata_targets::Registers;

use crate::analysis::access_pattern::{Motion, Walk};
use crate::support::cache_policy;
use crate::transforms::counted::{For, Tag};
use crate::transforms::legality::Effects;
use crate::transforms::nontemporal;
use crate::transforms::peel::{self, Filling, fills_vectors};

/// A loop with fewer trips, if they are known, is better unrolled.
const FEW_TRIPS: i64 = 16;

pub fn improve(the_loop: For<'_>, registers: Registers) {
    let Some(walks) = walks_of(the_loop) else { return };
    let is_halved = registers.llvm_bits < registers.bits && is_simple(the_loop, &walks);
    let bits = if is_halved { registers.bits } else { registers.llvm_bits };
    if let Some(filling) = Filling::of(the_loop, &walks) {
        nontemporal::add_version(&filling, &walks);
        if bits >= 256 {
            peel::align(&filling, i64::from(bits / 8));
        }
    }
    if is_halved {
        Tag::Wide.put_on(the_loop.op);
    }
}

/// All its accesses, if the loop does nothing else to memory and none of them jumps.
fn walks_of(the_loop: For<'_>) -> Option<Vec<Walk<'_>>> {
    (the_loop.is_normal() && the_loop.as_loop().is_innermost()).then_some(())?;
    let (effects, walks) = (Effects::of(the_loop.op), Walk::all_in(the_loop.op));
    let is_regular = |walk: &Walk| {
        !cache_policy::is_controlled(walk.touch.op)
            && walk.motion(the_loop.counter()) != Motion::Jumps
    };
    (effects.opaque.is_empty()
        && effects.touches.len() == walks.len()
        && walks.iter().all(is_regular))
    .then_some(walks)
}

/// Whether LLVM knows no trick for the loop that our vectorizer lacks.
fn is_simple<'c>(the_loop: For<'c>, walks: &[Walk<'c>]) -> bool {
    let is_uniform = |walk: &Walk<'c>| walk.motion(the_loop.counter()) == Motion::Stays;
    // Where the row is too short to be aligned, each whole register would straddle two lines.
    let stores = walks.iter().filter(|walk| walk.touch.writes && !is_uniform(walk));
    let least = stores.map(peel::least_trips).fold(FEW_TRIPS, i64::max);
    the_loop.constant_trips().is_none_or(|trips| trips >= least)
        && the_loop.body().statements().iter().all(|op| op.regions().is_empty())
        && walks.iter().all(|walk| is_uniform(walk) || fills_vectors(the_loop, walk))
}
