//! The verifier of the `feature` dialect.
//!
//! A predicate must be traceable to its queries, so it passes from one `feature` operation straight
//! to another. Feature names are not checked here: that needs the tables of every target.

use crate::diagnostic::Diagnostic;
use crate::ir::{AttributeExt, Op, TypeExt, types_of};
use crate::ops::feature;
pub use crate::ops::feature::*;
use crate::ops::hint;

const HELP: &str = "combine predicates with feature.all, feature.any and feature.not, \
                    or make a plain value with feature.to_i1";

pub(crate) fn verify(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    if op.attribute("subject").is_some_and(|name| name.as_str().is_none_or(str::is_empty)) {
        return Err(op.error("feature-name", "the question needs a name"));
    }
    match op.opcode() {
        feature::AllOp | feature::AnyOp if op.operands().is_empty() => {
            Err(op.error("feature-arity", "there is no predicate to combine"))
        }
        feature::IfOp => verify_branches(op.cast()).and_then(|()| verify_provenance(op)),
        _ => verify_provenance(op),
    }
}

fn verify_provenance(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    let handles_predicates = |op: Op| op.dialect() == "feature" && !op.is(feature::YieldOp);
    for operand in op.operands().into_iter().filter(|value| value.ty().is_predicate()) {
        if !operand.definition().is_some_and(handles_predicates) {
            let message = "this predicate is not made by a feature operation";
            return Err(op.error("feature-opaque", message).help(HELP));
        }
    }
    let may_take = |op: Op| handles_predicates(op) || op.is(hint::DeferredOp);
    let predicates = op.results().into_iter().filter(|value| value.ty().is_predicate());
    match predicates.flat_map(|value| value.users()).find(|user| !may_take(*user)) {
        Some(user) => {
            let message = format!("{} may not take a feature predicate", user.name());
            Err(user.error("feature-opaque", message).help(HELP))
        }
        None => Ok(()),
    }
}

fn verify_branches(op: IfOp<'_>) -> Result<(), Diagnostic<'_>> {
    let results = types_of(&op.results());
    if !results.is_empty() && op.otherwise().entry().is_none() {
        return Err(op.error("feature-yield", "a feature.if with results needs an 'else'"));
    }
    let ends = op.blocks().into_iter().filter_map(|block| block.ops().pop());
    match ends.into_iter().find(|end| types_of(&end.operands()) != results) {
        Some(end) => Err(end
            .error("feature-yield", "the yielded types differ from the results")
            .note(op.location(), "the results are declared here")),
        None => Ok(()),
    }
}
