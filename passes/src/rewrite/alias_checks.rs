//! Emits the run-time alias checks that dependence analysis asks for.

use pragmata_dialects::prelude::*;

use super::builder::Builder;
use super::descriptor::{Descriptor, Strides};
use crate::analysis::dependence::AliasCheck;

/// Whether none of `checks` is borne out, unless there are none.
pub fn emit_alias_checks<'c>(b: Builder<'c>, checks: &[AliasCheck<'c>]) -> Option<Value<'c>> {
    b.all(checks.iter().map(|[one, other]| {
        if one == other { is_injective(b, *one) } else { do_not_overlap(b, [*one, *other]) }
    }))
}

/// Whether each stride passes all that the lesser ones can reach, so that no element is there twice.
fn is_injective<'c>(b: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    let (Descriptor { sizes, strides, .. }, zero, one) =
        (Descriptor::of(b, memref), b.index(0), b.index(1));
    let strides = Vec::from_iter(
        strides
            .into_iter()
            .map(|stride| b.binary(arith::MaxSIOp, stride, b.subtract(zero, stride))),
    );
    let is_clear = |axis: usize| {
        let reach = (0..sizes.len()).filter(|other| *other != axis).fold(zero, |reach, other| {
            let own = b.multiply(b.subtract(b.at_least_one(sizes[other]), one), strides[other]);
            b.add(reach, b.select(b.compare(strides[other], CmpI::Sle, strides[axis]), own, zero))
        });
        b.binary(
            arith::OrIOp,
            b.compare(reach, CmpI::Slt, strides[axis]),
            b.compare(sizes[axis], CmpI::Sle, one),
        )
    };
    b.all((0..sizes.len()).map(is_clear)).unwrap_or_else(|| b.integer(b.context().int_type(1), 1))
}

/// Whether the stretches of memory that two memrefs span have nothing in common.
fn do_not_overlap<'c>(b: Builder<'c>, memrefs: [Value<'c>; 2]) -> Value<'c> {
    let (zero, one) = (b.index(0), b.index(1));
    let [first, second] = memrefs.map(|memref| {
        let Strides { start, sizes, strides, element } = Strides::of(b, memref);
        let (mut low, mut high) = (start, b.add(start, element));
        for (size, stride) in sizes.into_iter().zip(strides) {
            let reach = b.multiply(b.subtract(b.at_least_one(size), one), stride);
            low = b.add(low, b.binary(arith::MinSIOp, reach, zero));
            high = b.add(high, b.binary(arith::MaxSIOp, reach, zero));
        }
        (low, high)
    });
    let ends_before = |(_, high), (low, _)| b.compare(high, CmpI::Sle, low);
    b.binary(arith::OrIOp, ends_before(first, second), ends_before(second, first))
}
