//! Emits the run-time alias checks that dependence analysis asks for.

use pragmata_dialects::prelude::*;

use super::builder::Builder;
use super::descriptor::{Descriptor, Strides};
use crate::analysis::dependence::AliasCheck;

/// The condition that all `checks` pass, unless there are none.
pub fn emit_alias_checks<'c>(b: Builder<'c>, checks: &[AliasCheck<'c>]) -> Option<Value<'c>> {
    b.all(checks.iter().map(|[one, other]| {
        if one == other { is_injective(b, *one) } else { do_not_overlap(b, [*one, *other]) }
    }))
}

/// Whether each stride exceeds the extent of the smaller ones, so that no two elements coincide.
fn is_injective<'c>(b: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    let Descriptor { sizes, strides, .. } = Descriptor::of(b, memref);
    let (zero, one) = (b.index(0), b.index(1));
    let magnitude = |stride| b.binary(arith::MaxSIOp, stride, b.subtract(zero, stride));
    let strides = Vec::from_iter(strides.into_iter().map(magnitude));
    let is_clear = |axis: usize| {
        let extent = (0..sizes.len()).filter(|other| *other != axis).fold(zero, |extent, other| {
            let own = b.multiply(b.subtract(b.at_least_one(sizes[other]), one), strides[other]);
            b.add(extent, b.select(b.compare(strides[other], CmpI::Sle, strides[axis]), own, zero))
        });
        let exceeds = b.compare(extent, CmpI::Slt, strides[axis]);
        b.binary(arith::OrIOp, exceeds, b.compare(sizes[axis], CmpI::Sle, one))
    };
    b.all((0..sizes.len()).map(is_clear)).unwrap_or_else(|| b.integer(b.context().int_type(1), 1))
}

/// Whether the address ranges of two memrefs are disjoint.
fn do_not_overlap<'c>(b: Builder<'c>, memrefs: [Value<'c>; 2]) -> Value<'c> {
    let (zero, one) = (b.index(0), b.index(1));
    let [first, second] = memrefs.map(|memref| {
        let Strides { start, sizes, strides, element } = Strides::of(b, memref);
        let (mut low, mut high) = (start, b.add(start, element));
        for (size, stride) in sizes.into_iter().zip(strides) {
            let extent = b.multiply(b.subtract(b.at_least_one(size), one), stride);
            low = b.add(low, b.binary(arith::MinSIOp, extent, zero));
            high = b.add(high, b.binary(arith::MaxSIOp, extent, zero));
        }
        (low, high)
    });
    let ends_before = |(_, high), (low, _)| b.compare(high, CmpI::Sle, low);
    b.binary(arith::OrIOp, ends_before(first, second), ends_before(second, first))
}
