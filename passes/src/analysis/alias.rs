//! Alias and escape analysis for memrefs and pointers.

use std::collections::HashSet;
use std::iter::successors;

use pragmata_dialects::prelude::*;

use super::calls::{self, callee, has_body, is_call, is_function};
use super::loops::Loop;
use crate::support::layout::DYNAMIC;

/// The value of which `value` is a cast, a view or an offset.
pub fn source_of(value: Value<'_>) -> Option<Value<'_>> {
    value.view_source().or_else(|| match value.definition()? {
        op if let Some(gep) = op.dyn_cast::<llvm::GEPOp>() => Some(gep.base()),
        op if let Some(view) = op.dyn_cast::<hint::ViewOp>() => Some(view.address()),
        op => Some(op.dyn_cast::<hint::ElementOp>()?.owner()),
    })
}

/// The underlying object of `value`, looking through casts and views.
pub fn root(value: Value<'_>) -> Value<'_> {
    successors(Some(value), |value| source_of(*value)).last().unwrap_or(value)
}

/// `value` and the views of it, and the views of those.
pub fn views(value: Value<'_>) -> Vec<Value<'_>> {
    let mut found = vec![value];
    let mut next = 0;
    while let Some(&source) = found.get(next) {
        let results = source.users().flat_map(Op::results);
        found.extend(results.filter(|result| source_of(*result) == Some(source)));
        next += 1;
    }
    found
}

/// The uses of `value` and of its views, apart from making those views.
pub fn uses_through_views(value: Value<'_>) -> Vec<Use<'_>> {
    let views = views(value);
    let makes_view = |each: &Use| each.user.results().iter().any(|result| views.contains(result));
    views.iter().flat_map(|view| view.uses()).filter(|each| !makes_view(each)).collect()
}

/// Merges the static and dynamic entries of a list, such as the offsets of a view.
pub fn mixed<'c>(
    op: Op<'c>,
    attribute: &str,
    dynamic: Vec<Value<'c>>,
) -> Vec<Result<i64, Value<'c>>> {
    let mut dynamic = dynamic.into_iter();
    let entries = op.attribute(attribute).and_then(|list| list.as_integers()).unwrap_or_default();
    let entry =
        |entry| if entry == DYNAMIC { dynamic.next().map_or(Ok(0), Err) } else { Ok(entry) };
    entries.into_iter().map(entry).collect()
}

/// Where a root came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'c> {
    Allocation,
    Global(&'c str),
    Argument {
        noalias: bool,
    },
    /// It was loaded, returned, selected or carried.
    Unknown,
}

pub fn origin(root: Value<'_>) -> Origin<'_> {
    let Some(op) = root.definition() else {
        let (block, owner) = (root.block(), root.block().owner());
        return match is_function(owner) && owner.body() == block {
            true => Origin::Argument { noalias: is_noalias(owner, root.position()) },
            false => Origin::Unknown,
        };
    };
    match op.opcode() {
        memref::AllocOp | memref::AllocaOp | llvm::AllocaOp => Origin::Allocation,
        llvm::CallOp if calls::is_call_of(op, "malloc") => Origin::Allocation,
        memref::GetGlobalOp | llvm::AddressOfOp => (op.attribute("name"))
            .or(op.attribute("global_name"))
            .and_then(|name| name.as_symbol())
            .map_or(Origin::Unknown, Origin::Global),
        _ => Origin::Unknown,
    }
}

/// Lists the positions of a function's arguments that overlap neither each other nor a global. Unlike
/// `llvm.noalias`, it says nothing of the pointers that the function finds for itself.
pub const DISTINCT: &str = "pragmata.distinct";

fn is_distinct(root: Value<'_>) -> bool {
    let listed = || root.block().owner().attribute(DISTINCT)?.as_array();
    match origin(root) {
        Origin::Global(_) => true,
        Origin::Argument { .. } => listed().is_some_and(|all| {
            all.iter().any(|it| it.as_integer() == Some(root.position() as i64))
        }),
        _ => false,
    }
}

/// Whether two different roots are known to have no memory in common.
pub fn are_disjoint(one: Value<'_>, other: Value<'_>) -> bool {
    let is_identified =
        |root| matches!(origin(root), Origin::Allocation | Origin::Argument { noalias: true });
    match (origin(one), origin(other)) {
        (Origin::Global(one), Origin::Global(other)) => one != other,
        (Origin::Unknown, _) => is_identified(other) && !escapes(other),
        (_, Origin::Unknown) => is_identified(one) && !escapes(one),
        _ => is_identified(one) || is_identified(other) || is_distinct(one) && is_distinct(other),
    }
}

pub fn is_noalias(function: Op<'_>, argument: usize) -> bool {
    let all = function.attribute("arg_attrs").and_then(|list| list.as_array()).unwrap_or_default();
    all.get(argument).is_some_and(|attributes| attributes.field("llvm.noalias").is_some())
}

/// Whether a reference to the memory of `value` may be kept anywhere but in its views, or in the
/// arguments of functions that do not capture it.
pub fn escapes(value: Value<'_>) -> bool {
    is_captured(value, captures_pointer)
}

/// The same, assuming that a function without a body captures nothing.
pub fn visibly_escapes(value: Value<'_>) -> bool {
    is_captured(value, |each| match is_call(each.user) {
        true => returns_memory(each.user),
        false => captures_pointer(each),
    })
}

fn is_captured(value: Value<'_>, captures: fn(Use<'_>) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::from([value]));
    while let Some(value) = pending.pop() {
        for each in uses_through_views(value) {
            match callee(each.user).filter(|function| has_body(*function)) {
                Some(function) => {
                    let argument = function.body().arguments().get(each.index).copied();
                    pending.extend(argument.filter(|argument| seen.insert(*argument)));
                }
                None if captures(each) => return true,
                None => {}
            }
        }
    }
    false
}

fn returns_memory(op: Op<'_>) -> bool {
    op.results().iter().any(|result| result.ty().refers_to_memory())
}

/// Whether the operand is the value that a store writes.
pub fn is_stored(each: Use<'_>) -> bool {
    each.user.is_store() && each.index == 0
}

fn captures_pointer(each @ Use { user, index }: Use<'_>) -> bool {
    let is_forwarded = user.next().is_none()
        || Loop::of(user).is_some_and(|found| found.init_args().contains(&user.operand(index)));
    is_stored(each)
        || is_forwarded
        || is_call(user)
        || returns_memory(user)
        || matches!(user.opcode(), memref::ExtractAlignedPointerAsIndexOp | llvm::PtrToIntOp)
        || matches!(user.opcode(), builtin::UnrealizedConversionCastOp | llvm::InsertValueOp)
}
