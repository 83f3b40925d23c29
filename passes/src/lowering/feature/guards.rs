//! `--feature-outline-guards`: compiles the code under each guard with the features that it proves.
//!
//! LLVM has features only for whole functions. So that code becomes a function, and so does a copy
//! of each that it calls. LLVM neither inlines nor moves anything from there into a lesser one.

use std::collections::HashMap;

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::ir::r#type::MemRefType;
use melior::ir::{Attribute, TypeLike};
use pragmata_dialects::diagnostic::{Diagnostic, Reported};
use pragmata_dialects::ir::{ContextExt, Op, TypeExt, Value, types_of};
use pragmata_targets::{Features, Target};

use crate::analysis::alias::escapes;
use crate::analysis::calls::{callee, function_around, has_body, is_call, is_function};
use crate::analysis::dataflow::captures;
use crate::directives::feature::predicate::{GUARD, formula_of};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::enclose;
use crate::rewrite::outline::{self, Outliner};
use crate::rewrite::symbols::{fresh_name, private_copy};
use crate::support::function_target::{grant, granted, inherit, remove_attributes, target_of};

pub fn outline_guards(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    let has_guard = |function: &Op| {
        is_function(*function) && function.visit().any(|op| op.has_attribute(GUARD))
    };
    let mut pending = Vec::from_iter(root.body().ops().into_iter().filter(has_guard).rev());
    let (mut outliner, mut versions) = (Outliner::new(root), HashMap::new());
    while let Some(function) = pending.pop() {
        let (own, added) = (target_of(function, target)?.all_features(), granted(function, target));
        while let Some(guard) = function.visit().find(|op| op.has_attribute(GUARD)) {
            guard.remove_attribute(GUARD);
            if guard.operand(0).defined_by("feature.to_i1").is_none() {
                // A device has given the answer.
                continue;
            }
            let new = &formula_of(guard.operand(0), target.architecture())
                .grants(target.architecture())
                - &own;
            if !new.is_empty() {
                let outlined = outline(guard, &mut outliner)?;
                grant(outlined, &(&added | &new));
                pending.push(outlined);
            }
        }
        for call in function.walk().into_iter().filter(|_| !added.is_empty()) {
            let Some(original) = callee(call).filter(|callee| has_body(*callee)) else { continue };
            let wanted = &added | &granted(original, target);
            if wanted != granted(original, target) {
                let version = *versions.entry((original, wanted.clone())).or_insert_with(|| {
                    pending.push(specialize(root, original, &wanted));
                    pending[pending.len() - 1]
                });
                call.set_attribute(
                    "callee",
                    root.context().symbol(version.symbol_name().unwrap_or("")),
                );
            }
        }
    }
    for call in root.walk().into_iter().filter(|op| is_call(*op)) {
        bridge(call, target, &mut outliner)?;
    }
    Ok(())
}

/// If `call` would pass vectors in other registers than its callee takes them in, has it made by a
/// function with the callee's features. What a pointer leads to has none from guards.
fn bridge<'c>(call: Op<'c>, target: &Target, outliner: &mut Outliner<'c>) -> Result<(), Reported> {
    let has_vectors = [call.operands(), call.results()]
        .concat()
        .iter()
        .any(|value| value.ty().is_vector() && !value.ty().is_scalable_vector());
    let Some(caller) = function_around(call).filter(|_| has_vectors) else { return Ok(()) };
    let model = callee(call).filter(|function| has_body(*function));
    let differs = match model {
        Some(function) => {
            target_of(function, target)?.all_features() != target_of(caller, target)?.all_features()
        }
        None => !call.has_attribute("callee") && !granted(caller, target).is_empty(),
    };
    if differs {
        let frame = enclose(call);
        let relay = outline(frame, outliner)?;
        remove_attributes(relay);
        model.into_iter().for_each(|model| inherit(relay, model));
        relay.set_attribute("no_inline", Attribute::unit(call.context()));
    }
    Ok(())
}

fn specialize<'c>(root: Op<'c>, function: Op<'c>, features: &Features) -> Op<'c> {
    let version = private_copy(
        function,
        &fresh_name(root, &format!("{}.version", function.symbol_name().unwrap_or(""))),
    );
    if version.is("llvm.func") {
        version.set_attribute("linkage", linkage(root.context(), Linkage::Internal));
    }
    grant(version, features);
    version
}

/// Moves the first branch of `guard` into a new function, and returns that.
fn outline<'c>(guard: Op<'c>, outliner: &mut Outliner<'c>) -> Result<Op<'c>, Diagnostic<'c>> {
    let (block, entry) = (guard.body(), Builder::before(guard).function_entry());
    // A variable that may outlive the branch must not end with the new function.
    let variables =
        block.ops().into_iter().flat_map(Op::walk).filter(|op| op.name().ends_with(".alloca"));
    for variable in variables.filter(|op| {
        guard.results().iter().any(|result| result.ty().refers_to_memory()) && escapes(op.result(0))
    }) {
        if variable.operands().iter().any(|size| size.constant().is_none()) {
            return Err(variable
                .error("unsupported", "a variable of dynamic size cannot leave a guard")
                .help("use memref.alloc"));
        }
        variable.set_operands(&Vec::from_iter(
            variable
                .operands()
                .into_iter()
                .filter_map(Value::definition)
                .map(|size| entry.copy(size).result(0)),
        ));
        entry.take(variable);
    }
    let function = outliner.open(guard, "guarded");
    let (inside, _) = Builder::before(guard).enter(function.region(0), &[]);
    let (end, place) = (block.terminator(), Builder::before(block.terminator()));
    block.statements().into_iter().for_each(|op| inside.take(op));

    // Functions with different features pass vectors in different registers.
    let cell = |value: Value<'c>| match value.ty().is_scalable_vector() {
        true => Err(guard
            .error("feature-unguarded", "a scalable vector cannot cross into or out of a guard")
            .help("store it, or reduce it")),
        false => Ok(entry
            .op("memref.alloca")
            .segments(&[&[], &[]])
            .value(MemRefType::new(value.ty(), &[], None, None).into())),
    };
    let (mut returned, mut cells) = (Vec::new(), Vec::new());
    for value in end.operands() {
        cells.push(value.ty().is_vector().then(|| cell(value)).transpose()?);
        match cells.last().copied().flatten() {
            Some(cell) => inside.store(value, cell, &[]),
            None => returned.push(value),
        }
    }
    inside.op("func.return").operands(&returned).build();
    let is_passed =
        |value: &Value| value.ty().is_vector() && !value.definition().is_some_and(Op::is_constant);
    for vector in captures(function).into_iter().filter(is_passed) {
        let cell = cell(vector)?;
        place.store(vector, cell, &[]);
        vector.replace_within(
            function,
            Builder::at_start(function.body(), guard.location()).load(cell, &[]),
        );
    }

    let types = types_of(&returned);
    let arguments = outline::close(function, &types);
    let mut results =
        place.call(function.symbol_name().unwrap_or(""), &arguments, &types).results().into_iter();
    end.set_operands(&Vec::from_iter(
        cells
            .into_iter()
            .filter_map(|cell| cell.map(|cell| place.load(cell, &[])).or_else(|| results.next())),
    ));
    Ok(function)
}
