//! `--feature-clone`: multiversions each entry point of a module, as `target_clones` does.
//!
//! The function itself becomes a chain of guards around calls of its old body. Outlining those
//! guards then makes the versions, of that body and of all that it calls.

use pragmata_dialects::prelude::*;
use pragmata_targets::{Fact, Formula, Question, Target};

use crate::analysis::calls::{addressed, callee, has_body, is_exported, reachable};
use crate::analysis::loops::Loop;
use crate::directives::feature::predicate::{self, GUARD};
use crate::rewrite::builder::Builder;
use crate::rewrite::symbols::{fresh_name, private_copy};

pub fn clone_entries(root: Op<'_>, target: &Target, names: &str) -> Result<(), Reported> {
    let (architecture, baseline) = (target.architecture(), target.all_features());
    let mut requests = Vec::new();
    for name in names.split(',').filter(|name| !name.is_empty()) {
        let name = target.clone_name(name).map_err(|error| root.error("target", error))?;
        let formula = Question::Supports(&name).on(architecture);
        requests.push(formula.given(&|fact| {
            matches!(fact, Fact::Has(feature) if baseline.contains(feature.as_str()))
                .then_some(true)
        }));
    }
    requests.retain(|request| request.value().is_none());
    requests.sort_by_key(|request| std::cmp::Reverse(request.grants(architecture).len()));
    requests.dedup();
    if requests.is_empty() {
        return Ok(());
    }

    let pointed_to = addressed(root);
    let is_entry = |function: &Op| is_exported(*function) || pointed_to.contains(function);
    let may_benefit = |op: Op| {
        Loop::of(op).is_some()
            || !op.successors().is_empty()
            || op.dialect() == "math"
            || op.results().iter().any(|result| result.ty().is_vector())
    };
    let mut entries = root.find_all(func::FuncOp);
    entries.retain(|function| {
        has_body(*function)
            && is_entry(function)
            && reachable(*function).into_iter().any(may_benefit)
    });
    entries.into_iter().for_each(|function| dispatch(root, function, &requests));
    Ok(())
}

fn dispatch<'c>(root: Op<'c>, function: Op<'c>, requests: &[Formula]) {
    let name = fresh_name(root, &format!("{}.body", function.symbol_name().unwrap_or("")));
    let body = private_copy(function, &name);
    let mut ends = body.blocks().into_iter().map(Block::terminator);
    let end = ends.find(|end| end.is(func::ReturnOp));
    let results = end.map(|end| types_of(&end.operands())).unwrap_or_default();
    // Within the module, the choice has been made already.
    for call in root.walk().into_iter().filter(|call| callee(*call) == Some(function)) {
        call.set_attribute("callee", root.context().symbol(&name));
    }

    let (b, inputs) = (Builder::before(function), types_of(&function.body().arguments()));
    let dispatcher = b.op(func::FuncOp).attributes_of(function).regions(1).build();
    function.erase();
    let (b, arguments) = Builder::before(dispatcher).enter(dispatcher.region(0), &inputs);
    let call = |b: Builder<'c>| b.call(&name, &arguments, &results).results();
    b.op(func::ReturnOp::with(&choose(b, requests, &results, &call))).build();
}

fn choose<'c>(
    b: Builder<'c>,
    requests: &[Formula],
    types: &[Type<'c>],
    call: &dyn Fn(Builder<'c>) -> Vec<Value<'c>>,
) -> Vec<Value<'c>> {
    let Some((best, rest)) = requests.split_first() else { return call(b) };
    let (guard, [yes, no]) = b.branch(predicate::write(b, best), types);
    guard.set_attribute(GUARD, Attribute::unit(b.context()));
    yes.scf_yield(&call(yes));
    no.scf_yield(&choose(no, rest, types, call));
    guard.results()
}
