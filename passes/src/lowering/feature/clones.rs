//! `--feature-clone`: gives each way into a module a version for each of several processors.
//!
//! The function itself becomes a chain of guards around calls of its old body. Outlining those
//! guards then makes the versions, of that body and of all that it calls.

use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value, types_of};
use pragmata_targets::{Fact, Formula, Question, Target};

use crate::analysis::calls::{addressed, callee, has_body, reachable};
use crate::analysis::loops::Loop;
use crate::directives::feature::predicate::{self, GUARD};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::symbols::{fresh_name, private_copy};

pub fn clone_entries(root: Op<'_>, target: &Target, names: &str) -> Result<(), Reported> {
    let (architecture, baseline) = (target.architecture(), target.all_features());
    let mut wishes = Vec::new();
    for name in names.split(',').filter(|name| !name.is_empty()) {
        let name = target.clone_name(name).map_err(|error| root.error("target", error))?;
        let formula = Question::Supports(&name).on(architecture);
        wishes.push(formula.given(&|fact| {
            matches!(fact, Fact::Has(feature) if baseline.contains(feature.as_str()))
                .then_some(true)
        }));
    }
    wishes.retain(|wish| wish.value().is_none());
    wishes.sort_by_key(|wish| std::cmp::Reverse(wish.grants(architecture).len()));
    wishes.dedup();
    if wishes.is_empty() {
        return Ok(());
    }

    let pointed_to = addressed(root);
    let is_entry = |function: &Op| {
        let is_private =
            function.attribute("sym_visibility").and_then(|how| how.as_str()) == Some("private");
        !is_private
            || function.symbol_name() == Some("main")
            || function.has_attribute("llvm.emit_c_interface")
            || pointed_to.contains(function)
    };
    let gains = |op: Op| {
        Loop::of(op).is_some()
            || !op.successors().is_empty()
            || op.dialect() == "math"
            || op.results().iter().any(|result| result.ty().is_vector())
    };
    let mut entries = root.find_all("func.func");
    entries.retain(|function| {
        has_body(*function) && is_entry(function) && reachable(*function).into_iter().any(gains)
    });
    entries.into_iter().for_each(|function| dispatch(root, function, &wishes));
    Ok(())
}

fn dispatch<'c>(root: Op<'c>, function: Op<'c>, wishes: &[Formula]) {
    let name = fresh_name(root, &format!("{}.body", function.symbol_name().unwrap_or("")));
    let body = private_copy(function, &name);
    let ends = body.blocks().into_iter().map(|block| block.terminator());
    let results = ends
        .into_iter()
        .find(|end| end.is("func.return"))
        .map(|end| types_of(&end.operands()))
        .unwrap_or_default();
    // Within the module, the choice has been made already.
    for call in root.walk().into_iter().filter(|call| callee(*call) == Some(function)) {
        call.set_attribute("callee", root.context().symbol(&name));
    }

    let (place, inputs) = (Builder::before(function), types_of(&function.body().arguments()));
    let dispatcher = place.op("func.func").like(function).regions(1).build();
    function.erase();
    let (place, arguments) = Builder::before(dispatcher).enter(dispatcher.region(0), &inputs);
    let call = |place: Builder<'c>| place.call(&name, &arguments, &results).results();
    place.op("func.return").operands(&choose(place, wishes, &results, &call)).build();
}

fn choose<'c>(
    place: Builder<'c>,
    wishes: &[Formula],
    types: &[Type<'c>],
    call: &dyn Fn(Builder<'c>) -> Vec<Value<'c>>,
) -> Vec<Value<'c>> {
    let Some((best, rest)) = wishes.split_first() else { return call(place) };
    let (guard, [yes, no]) = place.branch(predicate::write(place, best), types);
    guard.set_attribute(GUARD, Attribute::unit(place.context()));
    yes.finish(&call(yes));
    no.finish(&choose(no, rest, types, call));
    guard.results()
}
