//! Imports array sections in `private`, `firstprivate` and `reduction`. The rest stays shared.
//!
//! The construct gets a copy of the whole variable, and each access picks that or the original:
//!
//! ```text
//!                                    %shared = another name for %h
//! reduction(%h bounds 0..0) {        reduction(%h) {
//!   store %x, %h[%i]           =>      store %x, select(0 <= %i <= 0, %h, %shared)[%i]
//! ```

use pragmata_dialects::prelude::*;

use super::clauses::{Outcome, as_entry, unsupported};
use crate::analysis::alias::uses_through_views;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::{self, Descriptor};
use crate::support::layout::byte_size;

/// The first subscript and the number of elements on one axis. No number means all that follow.
type Axis<'c> = (Value<'c>, Option<Value<'c>>);

/// The section that `entry` names, the slowest axis first.
fn axes<'c>(b: Builder<'c>, entry: Op<'c>) -> Option<Vec<Axis<'c>>> {
    let axis = |bounds: Value<'c>| {
        let op = bounds.defining_op::<acc::DataBoundsOp>()?;
        let [first, last, extent] = [op.lowerbound(), op.upperbound(), op.extent()]
            .map(|bound| bound.map(|it| b.resize(it, b.context().index_type(), true)));
        let first = first.unwrap_or(b.index(0));
        let count = last.map(|last| b.add(b.subtract(last, first), b.index(1)));
        Some((first, count.or(extent)))
    };
    as_entry(entry).bounds().into_iter().rev().map(axis).collect()
}

/// Redirects the accesses in `construct` that are outside the section of `entry` to the original.
pub fn confine<'c>(entry: Op<'c>, construct: Op<'c>) -> Outcome<'c> {
    let (b, variable) = (Builder::before(construct), as_entry(entry).var());
    let axes = axes(b, entry).ok_or_else(|| unsupported(entry, "its bounds cannot be read"))?;
    let array = entry.attribute("varType").and_then(|ty| ty.as_type()?.as_llvm_array());
    let shape = variable.ty().shape().or(array.map(|(_, length)| vec![Some(length)]));
    let Some(shape) = shape.filter(|_| !axes.is_empty()) else { return Ok(()) };
    let is_whole = |((first, count), size): (&Axis, &Option<i64>)| {
        let is_all = |count: Value| match size {
            Some(_) => count.constant() == *size,
            None => {
                shape.len() == 1 && count.defining_op().map(memref::DimOp::source) == Some(variable)
            }
        };
        first.constant() == Some(0) && count.is_none_or(is_all)
    };
    if axes.len() != shape.len() {
        return Err(unsupported(entry, "it needs bounds for each axis of its variable"));
    } else if axes.iter().zip(&shape).all(is_whole) {
        return Ok(());
    }

    let is_inside = |each: &Use| {
        each.user != construct && construct.contains(each.user) && each.user.dialect() != "acc"
    };
    let uses = uses_through_views(variable).into_iter().filter(is_inside);
    for Use { user, index } in Vec::from_iter(uses.filter(|each| !each.user.is_effect_free())) {
        let (here, memory) = (Builder::before(user), user.operand(index));
        let access = LoadOrStoreOp::unmasked(user)
            .filter(|access| access.memory() == memory && !access.value().ty().is_vector());
        let (subscripts, shared) = match (access, array) {
            (Some(access), None) if memory == variable => {
                (subscripts(here, &access), other_name(b, variable))
            }
            (Some(_), Some((element, _))) => {
                let [own, start] = [memory, variable].map(|pointer| to_integer(here, pointer));
                let offset = here.subtract(own, start);
                let address = here.add(to_integer(b, variable), offset);
                let shared = here.op(llvm::IntToPtrOp::with(address)).value(memory.ty());
                let bytes = byte_size(element).filter(|_| element.as_llvm_struct().is_none());
                let bytes = bytes
                    .ok_or_else(|| unsupported(entry, "the size of its elements is not known"))?;
                let subscript = here.divide(offset, here.i64(bytes));
                (vec![here.resize(subscript, here.context().index_type(), false)], shared)
            }
            _ => {
                let why = "only single loads and stores can be kept within its bounds";
                let error = unsupported(entry, why).note(user.location(), "this uses it otherwise");
                return Err(error.help("name a subview in the clause"));
            }
        };
        let tests =
            subscripts.into_iter().zip(&axes).map(|(subscript, (first, count))| match count {
                Some(count) => here.compare(here.subtract(subscript, *first), CmpI::Ult, *count),
                None => here.compare(*first, CmpI::Sle, subscript),
            });
        let is_within = here.all(Vec::from_iter(tests)).expect("it has an axis");
        user.set_operand(index, here.select(is_within, memory, shared));
    }
    Ok(())
}

fn to_integer<'c>(b: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
    b.op(llvm::PtrToIntOp::with(pointer)).value(b.context().int_type(64))
}

fn subscripts<'c>(b: Builder<'c>, access: &LoadOrStoreOp<'c>) -> Vec<Value<'c>> {
    let inputs = access.indices();
    let Some(map) = access.op.attribute("map") else { return inputs };
    let apply = |map| b.op(affine::AffineApplyOp::with(&inputs)).attribute("map", map);
    map.result_maps().into_iter().map(|map| apply(map).value(b.context().index_type())).collect()
}

/// The same memref, as a value that the construct's copy does not replace.
fn other_name<'c>(b: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    let Descriptor { offset, sizes, strides, .. } = Descriptor::of(b, memref);
    descriptor::reinterpret(b, memref, memref.ty(), offset, &sizes, &strides)
}
