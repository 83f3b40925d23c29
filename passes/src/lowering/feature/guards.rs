//! `--feature-outline-guards`: compiles the code under each guard with the features that it proves.
//!
//! LLVM has features only for whole functions. So that code becomes a function, and so does a copy
//! of each that it calls. LLVM neither inlines nor moves anything from there into a function
//! with fewer features.

use std::collections::HashMap;

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::ir::r#type::MemRefType;
use pragmata_dialects::prelude::*;
use pragmata_targets::{Features, Target};

use crate::analysis::alias::escapes;
use crate::analysis::calls::{callee, function_around, has_body, is_call, is_function};
use crate::analysis::dataflow::captures;
use crate::directives::feature::predicate::{GUARD, formula_of};
use crate::rewrite::builder::Builder;
use crate::rewrite::inline::wrap_in_region;
use crate::rewrite::outline::{self, Outliner};
use crate::rewrite::symbols::{fresh_name, private_copy};
use crate::support::function_target::{grant, granted, inherit, remove_attributes, target_of};

pub fn outline_guards(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    let has_guard = |function: &Op| {
        is_function(*function) && function.visit().any(|op| op.has_attribute(GUARD))
    };
    let mut pending = Vec::from_iter(root.body().ops().into_iter().filter(has_guard).rev());
    let (mut outliner, mut versions) = (Outliner::new(root), HashMap::new());
    let architecture = target.architecture();
    while let Some(function) = pending.pop() {
        let (own, added) = (target_of(function, target)?.all_features(), granted(function, target));
        while let Some(guard) = function.visit().find(|op| op.has_attribute(GUARD)) {
            guard.remove_attribute(GUARD);
            let condition = guard.cast::<scf::IfOp>().condition();
            if condition.defined_by(feature::ToI1Op).is_none() {
                // It was resolved for a device.
                continue;
            }
            let new = &formula_of(condition, architecture).grants(architecture) - &own;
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
                let name = version.symbol_name().unwrap_or("");
                call.set_attribute("callee", root.context().symbol(name));
            }
        }
    }
    for call in root.walk().into_iter().filter(|op| is_call(*op)) {
        add_thunk(call, target, &mut outliner)?;
    }
    Ok(())
}

/// If `call` would pass vectors in other registers than its callee expects, moves it into a thunk
/// with the callee's features. The target of an indirect call has no features from guards.
fn add_thunk<'c>(
    call: Op<'c>,
    target: &Target,
    outliner: &mut Outliner<'c>,
) -> Result<(), Reported> {
    let is_fixed_vector = |it: &Value| it.ty().is_vector() && !it.ty().is_scalable_vector();
    let has_vectors = [call.operands(), call.results()].concat().iter().any(is_fixed_vector);
    let Some(caller) = function_around(call).filter(|_| has_vectors) else { return Ok(()) };
    let known_callee = callee(call).filter(|function| has_body(*function));
    let differs = match known_callee {
        Some(function) => {
            target_of(function, target)?.all_features() != target_of(caller, target)?.all_features()
        }
        None => !call.has_attribute("callee") && !granted(caller, target).is_empty(),
    };
    if differs {
        let thunk = outline(wrap_in_region(call), outliner)?;
        remove_attributes(thunk);
        known_callee.into_iter().for_each(|known_callee| inherit(thunk, known_callee));
        thunk.set_attribute("no_inline", Attribute::unit(call.context()));
    }
    Ok(())
}

fn specialize<'c>(root: Op<'c>, function: Op<'c>, features: &Features) -> Op<'c> {
    let name = fresh_name(root, &format!("{}.version", function.symbol_name().unwrap_or("")));
    let version = private_copy(function, &name);
    if version.is(llvm::LLVMFuncOp) {
        version.set_attribute("linkage", linkage(root.context(), Linkage::Internal));
    }
    grant(version, features);
    version
}

/// Moves the first branch of `guard` into a new function, and returns that.
fn outline<'c>(guard: Op<'c>, outliner: &mut Outliner<'c>) -> Result<Op<'c>, Diagnostic<'c>> {
    let (block, entry) = (guard.body(), Builder::before(guard).function_entry());
    // A variable that may outlive the branch must not end with the new function.
    let yields_memory = guard.results().iter().any(|result| result.ty().refers_to_memory());
    let variables = block.ops().into_iter().flat_map(Op::walk).filter(|op| op.is_alloca());
    for variable in variables.filter(|op| yields_memory && escapes(op.result(0))) {
        if variable.operands().iter().any(|size| size.constant().is_none()) {
            let what = "a variable of dynamic size cannot leave a guard";
            return Err(variable.error("unsupported", what).help("use memref.alloc"));
        }
        let sizes = variable.operands().into_iter().filter_map(Value::definition);
        variable.set_operands(&Vec::from_iter(sizes.map(|size| entry.copy(size).result(0))));
        entry.move_here(variable);
    }
    let function = outliner.open(guard, "guarded");
    let (inside, _) = Builder::before(guard).enter(function.region(0), &[]);
    let (end, b) = (block.terminator(), Builder::before(block.terminator()));
    block.statements().into_iter().for_each(|op| inside.move_here(op));

    // Vectors go through stack slots, since features decide which registers they are passed in.
    let new_slot = |value: Value<'c>| match value.ty().is_scalable_vector() {
        true => Err(guard
            .error("feature-unguarded", "a scalable vector cannot cross into or out of a guard")
            .help("store it, or reduce it")),
        false => Ok(entry
            .op(memref::AllocaOp::with(&[], &[]))
            .value(MemRefType::new(value.ty(), &[], None, None).into())),
    };
    let (mut returned, mut slots) = (Vec::new(), Vec::new());
    for value in end.operands() {
        slots.push(value.ty().is_vector().then(|| new_slot(value)).transpose()?);
        match slots.last().copied().flatten() {
            Some(slot) => inside.store(value, slot, &[]),
            None => returned.push(value),
        }
    }
    inside.op(func::ReturnOp::with(&returned)).build();
    let is_passed =
        |value: &Value| value.ty().is_vector() && !value.definition().is_some_and(Op::is_constant);
    for vector in captures(function).into_iter().filter(is_passed) {
        let slot = new_slot(vector)?;
        b.store(vector, slot, &[]);
        let head = Builder::at_start(function.body(), guard.location());
        vector.replace_within(function, head.load(slot, &[]));
    }

    let types = types_of(&returned);
    let arguments = outline::close(function, &types);
    let mut results =
        b.call(function.symbol_name().unwrap_or(""), &arguments, &types).results().into_iter();
    let result = |slot: Option<_>| slot.map(|slot| b.load(slot, &[])).or_else(|| results.next());
    end.set_operands(&Vec::from_iter(slots.into_iter().filter_map(result)));
    Ok(function)
}
