//! Code that computes where the elements of a memref are.

use melior::dialect::llvm::r#type::pointer;
use melior::ir::attribute::DenseI64ArrayAttribute;
use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::support::layout::{DYNAMIC, byte_size, fixed_layout};

/// The parts of a strided memref, as indices.
pub struct Descriptor<'c> {
    /// The address from which the offset counts.
    pub base: Value<'c>,
    pub offset: Value<'c>,
    pub sizes: Vec<Value<'c>>,
    pub strides: Vec<Value<'c>>,
}

impl<'c> Descriptor<'c> {
    pub fn of(b: Builder<'c>, memref: Value<'c>) -> Self {
        let (ty, index) = (memref.ty(), b.context().index_type());
        let rank = ty.shape().map_or(0, |shape| shape.len());
        let base = MemRefType::new(
            ty.element_or_self(),
            &[],
            None,
            ty.as_memref().and_then(|m| m.memory_space()),
        );
        let draft = b.op(memref::ExtractStridedMetadataOp::with(memref)).results(&[base.into()]);
        let parts = draft.results(&vec![index; 1 + 2 * rank]).build().results();
        let base = b.op(memref::ExtractAlignedPointerAsIndexOp::with(memref)).value(index);
        Self {
            base,
            offset: parts[1],
            sizes: parts[2..][..rank].to_vec(),
            strides: parts[2 + rank..].to_vec(),
        }
    }
}

/// Where the elements of a strided memref lie, in bytes.
pub struct Strides<'c> {
    /// The address of the first element, as an index.
    pub start: Value<'c>,
    pub sizes: Vec<Value<'c>>,
    pub strides: Vec<Value<'c>>,
    pub element: Value<'c>,
}

impl<'c> Strides<'c> {
    pub fn of(b: Builder<'c>, memref: Value<'c>) -> Self {
        let Descriptor { base, offset, sizes, strides } = Descriptor::of(b, memref);
        let element = b.index(byte_size(memref.ty().element_or_self()).unwrap_or(1));
        let strides = strides.into_iter().map(|stride| b.multiply(stride, element)).collect();
        Self { start: b.add(base, b.multiply(offset, element)), sizes, strides, element }
    }
}

/// The size of a ranked memref along `dimension`, taken from what made it where that shows.
pub fn size<'c>(b: Builder<'c>, memref: Value<'c>, dimension: usize) -> Value<'c> {
    let shape = memref.ty().shape().expect("a ranked memref");
    if let Some(size) = shape[dimension] {
        return b.index(size);
    }
    let dynamic = |shape: &[Option<i64>]| shape.iter().filter(|size| size.is_none()).count();
    let given = match memref.definition().map(|op| (op.opcode(), op)) {
        Some((hint::ScratchOp | memref::CastOp, op))
            if op.cast::<UnaryOp>().input().ty().is_mem_ref() =>
        {
            return size(b, op.cast::<UnaryOp>().input(), dimension);
        }
        Some((memref::AllocOp, op)) => op.cast::<memref::AllocOp>().dynamic_sizes(),
        Some((memref::AllocaOp, op)) => op.cast::<memref::AllocaOp>().dynamic_sizes(),
        Some((memref::ReinterpretCastOp, op)) => op.cast::<memref::ReinterpretCastOp>().sizes(),
        Some((memref::SubViewOp, op)) => op.cast::<memref::SubViewOp>().sizes(),
        Some((memref::ViewOp, op)) => op.cast::<memref::ViewOp>().sizes(),
        _ => Vec::new(),
    };
    match given.len() == dynamic(&shape) {
        true => given[dynamic(&shape[..dimension])],
        false => b
            .op(memref::DimOp::with(memref, b.index(dimension as i64)))
            .value(b.context().index_type()),
    }
}

/// A memref of type `ty` over the base of `memory`. Of the numbers, only the dynamic ones are used.
pub fn reshape<'c>(
    b: Builder<'c>,
    memory: Value<'c>,
    ty: Type<'c>,
    offset: Value<'c>,
    sizes: &[Value<'c>],
    strides: &[Value<'c>],
) -> Value<'c> {
    let fixed = fixed_layout(ty);
    let dynamic = |group: usize, values: &[Value<'c>]| {
        Vec::from_iter(
            fixed[group]
                .iter()
                .zip(values)
                .filter(|(n, _)| **n == DYNAMIC)
                .map(|(_, value)| *value),
        )
    };
    let array = |group: usize| DenseI64ArrayAttribute::new(b.context(), &fixed[group]).into();
    (b.op(memref::ReinterpretCastOp))
        .segments(&[&[memory], &dynamic(0, &[offset]), &dynamic(1, sizes), &dynamic(2, strides)])
        .attribute("static_offsets", array(0))
        .attribute("static_sizes", array(1))
        .attribute("static_strides", array(2))
        .value(ty)
}

/// A pointer to one element of a memref, or to its first if there are no `indices`.
pub fn address<'c>(b: Builder<'c>, memref: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
    let Strides { start, strides, .. } = Strides::of(b, memref);
    let steps = indices.iter().zip(strides).map(|(index, stride)| b.multiply(*index, stride));
    let address = steps.fold(start, |sum, step| b.add(sum, step));
    let address = b.resize(address, b.context().int_type(64), false);
    b.op(llvm::IntToPtrOp::with(address)).value(pointer(b.context(), 0))
}

pub fn sizes_of<'c>(b: Builder<'c>, memory: Value<'c>) -> Vec<Value<'c>> {
    (0..memory.ty().shape().map_or(0, |shape| shape.len()))
        .map(|dimension| size(b, memory, dimension))
        .collect()
}
