//! Emits the run-time alias checks that dependence analysis asks for.

use pragmata_dialects::ir::{ContextExt, Value};

use super::builder::arithmetic::Compare;
use super::builder::insertion::Builder;
use super::memref::{Descriptor, Strides};
use crate::analysis::dependence::AliasCheck;

/// Whether none of `checks` is borne out, unless there are none.
pub fn emit_alias_checks<'c>(place: Builder<'c>, checks: &[AliasCheck<'c>]) -> Option<Value<'c>> {
    place.all(checks.iter().map(|[one, other]| {
        if one == other { is_injective(place, *one) } else { do_not_overlap(place, [*one, *other]) }
    }))
}

/// Whether each stride passes all that the lesser ones can reach, so that no element is there twice.
fn is_injective<'c>(place: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    let (Descriptor { sizes, strides, .. }, zero, one) =
        (Descriptor::of(place, memref), place.index(0), place.index(1));
    let strides = Vec::from_iter(
        strides
            .into_iter()
            .map(|stride| place.binary("arith.maxsi", stride, place.subtract(zero, stride))),
    );
    let is_clear = |axis: usize| {
        let reach = (0..sizes.len()).filter(|other| *other != axis).fold(zero, |reach, other| {
            let own = place
                .multiply(place.subtract(place.at_least_one(sizes[other]), one), strides[other]);
            place.add(
                reach,
                place.select(
                    place.compare(strides[other], Compare::LessOrEqual, strides[axis]),
                    own,
                    zero,
                ),
            )
        });
        place.binary(
            "arith.ori",
            place.compare(reach, Compare::Less, strides[axis]),
            place.compare(sizes[axis], Compare::LessOrEqual, one),
        )
    };
    place
        .all((0..sizes.len()).map(is_clear))
        .unwrap_or_else(|| place.integer(place.context().int_type(1), 1))
}

/// Whether the stretches of memory that two memrefs span have nothing in common.
fn do_not_overlap<'c>(place: Builder<'c>, memrefs: [Value<'c>; 2]) -> Value<'c> {
    let (zero, one) = (place.index(0), place.index(1));
    let [first, second] = memrefs.map(|memref| {
        let Strides { start, sizes, strides, element } = Strides::of(place, memref);
        let (mut low, mut high) = (start, place.add(start, element));
        for (size, stride) in sizes.into_iter().zip(strides) {
            let reach = place.multiply(place.subtract(place.at_least_one(size), one), stride);
            low = place.add(low, place.binary("arith.minsi", reach, zero));
            high = place.add(high, place.binary("arith.maxsi", reach, zero));
        }
        (low, high)
    });
    let ends_before = |(_, high), (low, _)| place.compare(high, Compare::LessOrEqual, low);
    place.binary("arith.ori", ends_before(first, second), ends_before(second, first))
}
