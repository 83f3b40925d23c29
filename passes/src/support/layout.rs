//! The sizes of types, and the layouts of memrefs.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;

/// How MLIR spells a size, a stride or an offset that is not constant.
pub const DYNAMIC: i64 = i64::MIN;

/// How a `getelementptr` spells an index that is an operand.
pub const DYNAMIC_INDEX: i32 = i32::MIN;

/// The size of a `hint.view` whose subscripts may be anything, even negative.
pub const UNBOUNDED: i64 = 1 << 40;

pub fn is_unbounded(ty: Type<'_>) -> bool {
    ty.shape().is_some_and(|shape| shape.contains(&Some(UNBOUNDED)))
}

pub fn dynamic_axes(ty: Type<'_>) -> impl Iterator<Item = usize> {
    let sizes = ty.shape().unwrap_or_default().into_iter().enumerate();
    sizes.filter_map(|(axis, size)| size.is_none().then_some(axis))
}

/// Whether the type of a memref shows that no element has two subscripts.
pub fn is_injective_layout(ty: Type<'_>) -> bool {
    let Some((memref, shape)) = ty.as_memref().zip(ty.shape()) else { return false };
    let sizes = Vec::from_iter(shape.iter().map(|size| size.unwrap_or(DYNAMIC)));
    if !ty.is_strided()
        || ty == MemRefType::new(ty.element_or_self(), &sizes, None, memref.memory_space()).into()
    {
        return ty.is_strided();
    }
    let mut axes = Vec::from_iter(
        memref.strides_and_offset().0.into_iter().zip(shape).filter(|(_, size)| *size != Some(1)),
    );
    axes.sort_by_key(|(stride, _)| stride.unsigned_abs());
    // Each stride must exceed the extent of the smaller ones.
    let mut extent = Some(0);
    axes.into_iter().all(|(stride, size)| {
        let is_clear = stride != DYNAMIC && extent.is_some_and(|extent| stride.abs() > extent);
        extent = extent
            .zip(size)
            .filter(|_| is_clear)
            .and_then(|(extent, size)| stride.abs().checked_mul(size - 1)?.checked_add(extent));
        is_clear
    })
}

/// The largest variable that we put on the stack by our own choice.
pub const MAX_STACK_BYTES: i64 = 32 * 1024;

/// An upper bound on the bytes that a value of type `ty` takes, or the elements of a static memref.
pub fn byte_size(ty: Type<'_>) -> Option<i64> {
    let whole_bytes = |bits: u32| i64::from(bits.div_ceil(8).next_power_of_two());
    if let Some(shape) = ty.shape() {
        let element = ty.element_or_self();
        let padded = |size: i64| {
            if ty.is_vector() { (size as u64).next_power_of_two() as i64 } else { size }
        };
        let is_fixed = !(element.is_mem_ref() || ty.is_vector() && ty.is_scalable_vector());
        let element = is_fixed.then(|| byte_size(element))??;
        shape.into_iter().try_fold(element, |bytes, size| bytes.checked_mul(padded(size?)))
    } else if ty.is_float() {
        Some(whole_bytes(ty.float_width()))
    } else if let Some(half) = ty.as_complex() {
        Some(2 * byte_size(half)?)
    } else if let Some((element, length)) = ty.as_llvm_array() {
        byte_size(element)?.checked_mul(length)
    } else if let Some(members) = ty.as_llvm_struct() {
        // No member needs more padding than the size of the widest vector.
        members.into_iter().try_fold(0i64, |sum, member| sum.checked_add(byte_size(member)? + 64))
    } else if ty.is_llvm_pointer_type() {
        Some(8)
    } else {
        ty.integer_width().map(whole_bytes)
    }
}

/// The offset, the sizes and the strides that a strided memref's type fixes, or else [`DYNAMIC`].
pub fn fixed_layout(ty: Type<'_>) -> [Vec<i64>; 3] {
    let (strides, offset) = ty.as_memref().expect("a ranked memref").strides_and_offset();
    let sizes = ty.shape().into_iter().flatten().map(|size| size.unwrap_or(DYNAMIC));
    [vec![offset], sizes.collect(), strides]
}

pub fn fixed_strides(ty: Type<'_>) -> Vec<i64> {
    ty.as_memref().expect("a ranked memref").strides_and_offset().0
}

/// Whether a memref's type says that its last dimension has stride 1.
pub fn has_unit_stride(ty: Type<'_>) -> bool {
    ty.is_strided() && fixed_strides(ty).last() == Some(&1)
}

/// Whether a vector of `element` lies in memory as an array does.
pub fn is_vector_element(element: Type<'_>) -> bool {
    let bits =
        if element.is_float() { Some(element.float_width()) } else { element.integer_width() };
    matches!(bits, Some(8 | 16 | 32 | 64))
}

/// The memref with the default layout.
pub fn dense_memref<'c>(element: Type<'c>, shape: &[Option<i64>]) -> Type<'c> {
    let sizes = Vec::from_iter(shape.iter().map(|size| size.unwrap_or(DYNAMIC)));
    MemRefType::new(element, &sizes, None, None).into()
}
