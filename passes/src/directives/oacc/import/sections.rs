//! Bounds in `private`, `firstprivate` and `reduction`. The rest of the variable stays shared.
//!
//! The construct gets a copy of the whole variable, and each access picks that or the original:
//!
//! ```text
//!                                    %shared = another name for %h
//! reduction(%h bounds 0..0) {        reduction(%h) {
//!   store %x, %h[%i]           =>      store %x, select(0 <= %i <= 0, %h, %shared)[%i]
//! ```

use melior::ir::TypeLike;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Use, Value};

use super::clauses::{Outcome, unsupported};
use crate::analysis::alias::{LoadOrStore, uses_through_views};
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::{self, Descriptor};
use crate::support::layout::byte_size;

/// The first subscript and the number of elements on one axis. No number means all that follow.
type Axis<'c> = (Value<'c>, Option<Value<'c>>);

/// The section that `entry` names, the slowest axis first.
fn axes<'c>(place: Builder<'c>, entry: Op<'c>) -> Option<Vec<Axis<'c>>> {
    let axis = |bounds: Value<'c>| {
        let op = bounds.defined_by("acc.bounds")?;
        let [first, last, extent] = [0, 1, 2].map(|group| {
            op.segment(group).pop().map(|it| place.resize(it, place.context().index_type(), true))
        });
        let first = first.unwrap_or(place.index(0));
        let count = last.map(|last| place.add(place.subtract(last, first), place.index(1)));
        Some((first, count.or(extent)))
    };
    entry.segment(2).into_iter().rev().map(axis).collect()
}

/// Has the accesses within `construct` that miss the section of `entry` go to the variable itself.
pub fn confine<'c>(entry: Op<'c>, construct: Op<'c>) -> Outcome<'c> {
    let (place, variable) = (Builder::before(construct), entry.operand(0));
    let axes = axes(place, entry).ok_or_else(|| unsupported(entry, "its bounds cannot be read"))?;
    let array = entry.attribute("varType").and_then(|ty| ty.as_type()?.as_llvm_array());
    let shape = variable.ty().shape().or(array.map(|(_, length)| vec![Some(length)]));
    let Some(shape) = shape.filter(|_| !axes.is_empty()) else { return Ok(()) };
    let is_whole = |((first, count), size): (&Axis, &Option<i64>)| {
        let is_all = |count: Value| match size {
            Some(_) => count.constant() == *size,
            None => {
                shape.len() == 1
                    && count.defined_by("memref.dim").is_some_and(|op| op.operand(0) == variable)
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
        let access = LoadOrStore::of(user)
            .filter(|access| access.memory == memory && !access.value.ty().is_vector());
        let (subscripts, shared) = match (access, array) {
            (Some(access), None) if memory == variable => {
                (subscripts(here, &access), other_name(place, variable))
            }
            (Some(_), Some((element, _))) => {
                let [own, start] =
                    [(here, memory), (here, variable)].map(|(at, pointer)| to_integer(at, pointer));
                let offset = here.subtract(own, start);
                let address = here.add(to_integer(place, variable), offset);
                let shared = here.op("llvm.inttoptr").operands(&[address]).value(memory.ty());
                let bytes = byte_size(element).filter(|_| element.as_llvm_struct().is_none());
                let bytes = bytes
                    .ok_or_else(|| unsupported(entry, "the size of its elements is not known"))?;
                let subscript = here.divide(offset, here.wide(bytes));
                (vec![here.resize(subscript, here.context().index_type(), false)], shared)
            }
            _ => {
                let fault = unsupported(
                    entry,
                    "only single loads and stores can be kept within its bounds",
                );
                return Err(fault
                    .note(user.location(), "this uses it otherwise")
                    .help("name a subview in the clause"));
            }
        };
        let tests =
            subscripts.into_iter().zip(&axes).map(|(subscript, (first, count))| match count {
                Some(count) => {
                    here.compare(here.subtract(subscript, *first), Compare::UnsignedLess, *count)
                }
                None => here.compare(*first, Compare::LessOrEqual, subscript),
            });
        let is_within = here.all(Vec::from_iter(tests)).expect("it has an axis");
        user.set_operand(index, here.select(is_within, memory, shared));
    }
    Ok(())
}

fn to_integer<'c>(place: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
    place.op("llvm.ptrtoint").operands(&[pointer]).value(place.context().int_type(64))
}

fn subscripts<'c>(place: Builder<'c>, access: &LoadOrStore<'c>) -> Vec<Value<'c>> {
    let inputs = access.address().split_off(1);
    let Some(map) = access.op.attribute("map") else { return inputs };
    let apply = |map| place.op("affine.apply").attribute("map", map).operands(&inputs);
    map.result_maps()
        .into_iter()
        .map(|map| apply(map).value(place.context().index_type()))
        .collect()
}

/// The same memref, as a value that the construct's copy does not replace.
fn other_name<'c>(place: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    let Descriptor { offset, sizes, strides, .. } = Descriptor::of(place, memref);
    memref::reshape(place, memref, memref.ty(), offset, &sizes, &strides)
}
