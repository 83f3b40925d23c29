//! Code that computes where the elements of a memref are.

use melior::dialect::llvm::r#type::pointer;
use melior::ir::r#type::MemRefType;
use pragmata_dialects::ir::{ContextExt, TypeExt, Value};

use crate::builder::{Builder, Compare};
use crate::llvm::byte_size;

/// Where the elements of a strided memref lie.
struct Strides<'c> {
    /// The address of the first element, as an index.
    start: Value<'c>,
    sizes: Vec<Value<'c>>,
    /// In bytes.
    strides: Vec<Value<'c>>,
    element: Value<'c>,
}

impl<'c> Strides<'c> {
    fn of(place: Builder<'c>, memref: Value<'c>) -> Self {
        let (ty, index) = (memref.ty(), place.context().index_type());
        let rank = ty.shape().map_or(0, |shape| shape.len());
        let base = MemRefType::new(
            ty.element_or_self(),
            &[],
            None,
            ty.as_memref().and_then(|m| m.memory_space()),
        );
        let draft =
            place.op("memref.extract_strided_metadata").operands(&[memref]).results(&[base.into()]);
        let parts = draft.results(&vec![index; 1 + 2 * rank]).build().results();
        let element = place.index(byte_size(ty.element_or_self()).unwrap_or(1));
        let base =
            place.op("memref.extract_aligned_pointer_as_index").operands(&[memref]).value(index);
        Self {
            start: place.add(base, place.multiply(parts[1], element)),
            sizes: parts[2..][..rank].to_vec(),
            strides: parts[2 + rank..]
                .iter()
                .map(|stride| place.multiply(*stride, element))
                .collect(),
            element,
        }
    }
}

/// A pointer to one element of a memref, or to its first if there are no `indices`.
pub fn address<'c>(place: Builder<'c>, memref: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
    let Strides { start, strides, .. } = Strides::of(place, memref);
    let steps = indices.iter().zip(strides).map(|(index, stride)| place.multiply(*index, stride));
    let address = steps.fold(start, |sum, step| place.add(sum, step));
    let address = place.resize(address, place.context().int_type(64), false);
    place.op("llvm.inttoptr").operands(&[address]).value(pointer(place.context(), 0))
}

/// Whether the stretches of memory that two memrefs span have nothing in common.
pub fn are_apart<'c>(place: Builder<'c>, memrefs: [Value<'c>; 2]) -> Value<'c> {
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
