//! Where the members of the LLVM dialect's aggregates lie, on a machine with 64-bit pointers.

use pragmata_dialects::prelude::*;

use super::layout::{DYNAMIC_INDEX, byte_size};

/// The types of the members of an array or a struct.
pub fn members_of(ty: Type<'_>) -> Option<Vec<Type<'_>>> {
    ty.as_llvm_struct()
        .or(ty.as_llvm_array().map(|(element, length)| vec![element; length as usize]))
}

fn is_packed(ty: Type<'_>) -> bool {
    // MLIR's C API tells this only of a literal struct.
    ty.to_string().split('(').next().is_some_and(|head| head.trim_end().ends_with("packed"))
}

fn alignment_of(ty: Type<'_>) -> Option<i64> {
    match (ty.as_llvm_struct(), ty.as_llvm_array()) {
        (Some(_), _) if is_packed(ty) => Some(1),
        (Some(all), _) => all.into_iter().try_fold(1, |most, it| Some(alignment_of(it)?.max(most))),
        (_, Some((element, _))) => alignment_of(element),
        _ => byte_size(ty),
    }
}

fn round_up(bytes: i64, alignment: i64) -> i64 {
    (bytes + alignment - 1) / alignment * alignment
}

/// The offset of the member at `position`. Just past the last, it is where that one ends.
pub fn offset_of(ty: Type<'_>, position: usize) -> Option<i64> {
    let Some(all) = ty.as_llvm_struct() else {
        return Some(size_of(ty.as_llvm_array()?.0)? * position as i64);
    };
    let align =
        |end, member| Some(round_up(end, if is_packed(ty) { 1 } else { alignment_of(member)? }));
    let end = all
        .get(..position)?
        .iter()
        .try_fold(0, |end, it| Some(align(end, *it)? + size_of(*it)?))?;
    all.get(position).map_or(Some(end), |member| align(end, *member))
}

/// The bytes from one element of type `ty` to the next.
pub fn size_of(ty: Type<'_>) -> Option<i64> {
    match (ty.as_llvm_struct(), ty.as_llvm_array()) {
        (Some(all), _) => Some(round_up(offset_of(ty, all.len())?, alignment_of(ty)?)),
        (_, Some((element, length))) => size_of(element)?.checked_mul(length),
        _ => byte_size(ty),
    }
}

/// What a `getelementptr` adds to its base: some bytes, and its operands times their strides.
pub fn offset_terms(gep: llvm::GEPOp<'_>) -> Option<(i64, Vec<(Value<'_>, i64)>)> {
    let (mut ty, mut operands) =
        (gep.attribute("elem_type")?.as_type()?, gep.dynamic_indices().into_iter());
    let (mut bytes, mut terms) = (0i64, Vec::new());
    for (depth, index) in
        gep.attribute("rawConstantIndices")?.as_integers()?.into_iter().enumerate()
    {
        if let Some(all) = ty.as_llvm_struct().filter(|_| depth > 0) {
            bytes += offset_of(ty, index as usize)?;
            ty = *all.get(index as usize)?;
            continue;
        } else if depth > 0 {
            ty = ty.as_llvm_array()?.0;
        }
        match index == i64::from(DYNAMIC_INDEX) {
            true => terms.push((operands.next()?, size_of(ty)?)),
            false => bytes = bytes.wrapping_add(index.wrapping_mul(size_of(ty)?)),
        }
    }
    Some((bytes, terms))
}
