//! Inlining.

use pragmata_dialects::ir::{AttributeExt, Op, types_of};

use super::builder::insertion::Builder;
use crate::analysis::calls::has_body;

/// Whether `call` names `function`, and hands it its arguments as they are.
pub fn can_inline<'c>(call: Op<'c>, function: Op<'c>) -> bool {
    let attributes = function.attribute("arg_attrs").and_then(|list| list.as_array());
    matches!(call.name(), "func.call" | "llvm.call")
        && call.has_attribute("callee")
        && has_body(function)
        && types_of(&call.operands()) == types_of(&function.body().arguments())
        && attributes.into_iter().flatten().all(|each| each.field("llvm.byval").is_none())
}

/// Replaces a call by an `scf.execute_region` with a copy of `function`'s body, and returns that.
pub fn inline<'c>(call: Op<'c>, function: Op<'c>) -> Op<'c> {
    let place = Builder::before(call);
    let body =
        place.op("scf.execute_region").results(&types_of(&call.results())).regions(1).build();
    let (inside, _) = place.enter(body.region(0), &[]);
    let copy = place.copy(function);
    let results =
        inside.splice(copy.region(0), &call.operands(), &format!("{}.return", function.dialect()));
    inside.finish(&results);
    copy.erase();
    call.replace_with(&body.results());
    body
}
