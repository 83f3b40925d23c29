//! Which memory a memref or a pointer refers to.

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
        op => Some(op.dyn_cast::<hint::ElementOp>()?.owner()),
    })
}

/// `value`, or the last value behind it, looking through casts and views.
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

/// A list of constants and values, such as the offsets of a view, from its two halves.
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

/// Whether two different roots are known to have no memory in common.
pub fn are_disjoint(one: Value<'_>, other: Value<'_>) -> bool {
    let is_alone =
        |root| matches!(origin(root), Origin::Allocation | Origin::Argument { noalias: true });
    match (origin(one), origin(other)) {
        (Origin::Global(one), Origin::Global(other)) => one != other,
        (Origin::Unknown, _) => is_alone(other) && !escapes(other),
        (_, Origin::Unknown) => is_alone(one) && !escapes(one),
        _ => is_alone(one) || is_alone(other),
    }
}

pub fn is_noalias(function: Op<'_>, argument: usize) -> bool {
    let all = function.attribute("arg_attrs").and_then(|list| list.as_array()).unwrap_or_default();
    all.get(argument).is_some_and(|attributes| attributes.field("llvm.noalias").is_some())
}

/// Whether a reference to the memory of `value` may come to stand anywhere but in its views, and
/// in the arguments of functions that do not keep it.
pub fn escapes(value: Value<'_>) -> bool {
    is_captured(value, captures_pointer)
}

/// The same, where a function without a body is taken to keep nothing.
pub fn visibly_escapes(value: Value<'_>) -> bool {
    is_captured(value, |user, operand| match is_call(user) {
        true => user.results().iter().any(|result| result.ty().refers_to_memory()),
        false => captures_pointer(user, operand),
    })
}

fn is_captured(value: Value<'_>, captures_pointer: fn(Op<'_>, usize) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::from([value]));
    while let Some(value) = pending.pop() {
        for Use { user, index } in uses_through_views(value) {
            match callee(user).filter(|function| has_body(*function)) {
                Some(function) => pending.extend(
                    function
                        .body()
                        .arguments()
                        .get(index)
                        .filter(|argument| seen.insert(**argument)),
                ),
                None if captures_pointer(user, index) => return true,
                None => {}
            }
        }
    }
    false
}

fn captures_pointer(user: Op<'_>, operand: usize) -> bool {
    let is_stored = user.is_store() && operand == 0;
    let is_handed_on = user.next().is_none()
        || Loop::of(user).is_some_and(|found| found.init_args().contains(&user.operand(operand)));
    is_stored
        || is_handed_on
        || is_call(user)
        || user.results().iter().any(|result| result.ty().refers_to_memory())
        || matches!(user.opcode(), memref::ExtractAlignedPointerAsIndexOp | llvm::PtrToIntOp)
        || matches!(user.opcode(), builtin::UnrealizedConversionCastOp | llvm::InsertValueOp)
}
