//! Builds code for the sizes, strides and addresses of memrefs.

use melior::dialect::llvm::r#type::{array, r#struct};
use melior::ir::attribute::{DenseI64ArrayAttribute, StridedLayoutAttribute};
use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;

use super::builder::Builder;
use crate::support::layout::{DYNAMIC, UNBOUNDED, byte_size, fixed_layout};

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
        let space = ty.as_memref().and_then(|it| it.memory_space());
        let base = MemRefType::new(ty.element_or_self(), &[], None, space);
        let draft = b.op(memref::ExtractStridedMetadataOp::with(memref)).results(&[base.into()]);
        let parts = draft.results(&vec![index; 1 + 2 * rank]).build().results();
        let base = b.op(memref::ExtractAlignedPointerAsIndexOp::with(memref)).value(index);
        let (sizes, strides) = parts[2..].split_at(rank);
        Self { base, offset: parts[1], sizes: sizes.to_vec(), strides: strides.to_vec() }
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

/// The size of a ranked memref along `dimension`, from its defining operation if possible.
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
        Some((hint::ViewOp, op)) => return op.cast::<hint::ViewOp>().sizes()[dimension],
        Some((memref::AllocOp, op)) => op.cast::<memref::AllocOp>().dynamic_sizes(),
        Some((memref::AllocaOp, op)) => op.cast::<memref::AllocaOp>().dynamic_sizes(),
        Some((memref::ReinterpretCastOp, op)) => op.cast::<memref::ReinterpretCastOp>().sizes(),
        Some((memref::SubViewOp, op)) => op.cast::<memref::SubViewOp>().sizes(),
        Some((memref::ViewOp, op)) => op.cast::<memref::ViewOp>().sizes(),
        _ => Vec::new(),
    };
    if given.len() == dynamic(&shape) {
        return given[dynamic(&shape[..dimension])];
    }
    b.op(memref::DimOp::with(memref, b.index(dimension as i64))).value(b.context().index_type())
}

pub fn sizes_of<'c>(b: Builder<'c>, memref: Value<'c>) -> Vec<Value<'c>> {
    let rank = memref.ty().shape().map_or(0, |shape| shape.len());
    (0..rank).map(|dimension| size(b, memref, dimension)).collect()
}

/// A `memref.reinterpret_cast` of `memory` to `ty`. Only the numbers that `ty` lacks are used.
pub fn reinterpret<'c>(
    b: Builder<'c>,
    memory: Value<'c>,
    ty: Type<'c>,
    offset: Value<'c>,
    sizes: &[Value<'c>],
    strides: &[Value<'c>],
) -> Value<'c> {
    let [static_offsets, static_sizes, static_strides] = fixed_layout(ty);
    let dynamic = |fixed: &[i64], values: &[Value<'c>]| {
        Vec::from_iter(
            fixed.iter().zip(values).filter_map(|(n, it)| (*n == DYNAMIC).then_some(*it)),
        )
    };
    let array = |fixed: &[i64]| DenseI64ArrayAttribute::new(b.context(), fixed).into();
    let offsets = dynamic(&static_offsets, &[offset]);
    let (sizes, strides) = (dynamic(&static_sizes, sizes), dynamic(&static_strides, strides));
    b.op(memref::ReinterpretCastOp::with(memory, &offsets, &sizes, &strides))
        .attribute("static_offsets", array(&static_offsets))
        .attribute("static_sizes", array(&static_sizes))
        .attribute("static_strides", array(&static_strides))
        .value(ty)
}

/// A `hint.view`, whose type has all that is constant of `sizes` and `strides`.
pub fn view<'c>(
    b: Builder<'c>,
    address: Value<'c>,
    element: Type<'c>,
    sizes: &[Value<'c>],
    strides: &[Value<'c>],
) -> Value<'c> {
    let fixed = |values: &[Value]| {
        let known = values.iter().map(|it| it.constant().filter(|it| (1..=UNBOUNDED).contains(it)));
        Vec::from_iter(known.map(|it| it.unwrap_or(DYNAMIC)))
    };
    let layout =
        (strides.len() > 1).then(|| StridedLayoutAttribute::new(b.context(), 0, &fixed(strides)));
    let ty = MemRefType::new(element, &fixed(sizes), layout.map(Into::into), None);
    b.op(hint::ViewOp::with(address, sizes, strides)).value(ty.into())
}

/// The memref that `view` stands for, as a cast of its descriptor in the LLVM dialect.
pub fn expand_view(view: hint::ViewOp<'_>) -> Value<'_> {
    let (b, pointer, rank) = (Builder::before(*view), view.address(), view.sizes().len());
    let (context, wide) = (b.context(), b.context().int_type(64));
    let mut members = vec![pointer.ty(), pointer.ty(), wide];
    members.extend([array(wide, rank as u32); 2].into_iter().filter(|_| rank > 0));
    let ty = r#struct(context, &members, false);
    let mut fields = vec![(pointer, vec![0]), (pointer, vec![1]), (b.i64(0), vec![2])];
    for (member, values) in [(3, view.sizes()), (4, view.strides())] {
        let entry = |(value, axis)| (b.resize(value, wide, true), vec![member, axis]);
        fields.extend(values.into_iter().zip(0..).map(entry));
    }
    let insert = |whole, (value, position): (_, Vec<i64>)| {
        let position = DenseI64ArrayAttribute::new(context, &position).into();
        b.op(llvm::InsertValueOp::with(whole, value)).attribute("position", position).value(ty)
    };
    let descriptor = fields.into_iter().fold(b.op(llvm::PoisonOp).value(ty), insert);
    b.op(builtin::UnrealizedConversionCastOp::with(&[descriptor])).value(view.result(0).ty())
}

/// A pointer to one element of a memref, or to its first if there are no `indices`.
pub fn address<'c>(b: Builder<'c>, memref: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
    let Strides { start, strides, .. } = Strides::of(b, memref);
    let steps = indices.iter().zip(strides).map(|(index, stride)| b.multiply(*index, stride));
    b.to_pointer(steps.fold(start, |sum, step| b.add(sum, step)))
}
