//! Diagnoses unknown feature names, unreachable branches, and intrinsics that lack a guard.

use pragmata_dialects::prelude::*;
use pragmata_targets::{Architecture, Fact, Features, Formula, Target, intrinsics};

use super::predicate::{formula_of, question};
use crate::analysis::calls::is_call;

pub fn unknown_names(root: Op<'_>) -> Vec<Diagnostic<'_>> {
    let error = |op: Op<'_>| question(op)?.check().err();
    let errors = root.visit().filter_map(|op| Some(op.error("feature-name", error(op)?)));
    errors.map(|error| error.help("'pragmata targets TARGET' lists the names")).collect()
}

/// Each guard around `op`, and whether `op` is in its first branch.
fn path(op: Op<'_>) -> Vec<(feature::IfOp<'_>, bool)> {
    let steps = std::iter::once(op).chain(op.ancestors()).zip(op.ancestors());
    steps.filter_map(|(op, outer)| Some((outer.dyn_cast()?, op.block() == outer.body()))).collect()
}

fn can_be_reached(path: &[(feature::IfOp<'_>, bool)]) -> bool {
    Architecture::ALL.into_iter().any(|architecture| {
        let condition = |(guard, holds): &(feature::IfOp, bool)| {
            let formula = formula_of(guard.predicate(), architecture);
            if *holds { formula } else { Formula::Not(Box::new(formula)) }
        };
        Formula::All(path.iter().map(condition).collect()).is_possible(architecture)
    })
}

/// A warning if no processor of any target takes one branch of `guard`.
pub fn dead_branch(guard: feature::IfOp<'_>) -> Option<Diagnostic<'_>> {
    let around = path(*guard);
    let is_dead = |is_first: &bool| {
        let block = if *is_first { guard.granted() } else { guard.otherwise() }.entry();
        let has_code =
            block.is_some_and(|it| !it.statements().is_empty() || !guard.results().is_empty());
        has_code && !can_be_reached(&[&around[..], &[(guard, *is_first)]].concat())
    };
    let is_first = [true, false].into_iter().find(is_dead).filter(|_| can_be_reached(&around))?;
    let branch = if is_first { "this branch" } else { "the 'else' of this branch" };
    let warning = guard.warning("feature-never", format!("no processor can take {branch}"));
    Some(match around.first() {
        Some((outer, _)) => warning.note(outer.location(), "it stands within this one"),
        None => warning,
    })
}

/// The name of the intrinsic that `op` calls.
pub fn intrinsic(op: Op<'_>) -> Option<&str> {
    match op.opcode() {
        llvm::CallIntrinsicOp => op.attribute("intrin")?.as_str(),
        _ if is_call(op) => {
            op.attribute("callee")?.as_symbol().filter(|it| it.starts_with("llvm."))
        }
        _ => None,
    }
}

pub fn is_scalable(value: &Value<'_>) -> bool {
    value.ty().is_vector() && value.ty().is_scalable_vector()
}

/// An error if `op` needs more than `granted`. LLVM would abort, or quietly drop its function.
pub fn unguarded<'c>(op: Op<'c>, target: &Target, granted: &Features) -> Option<Diagnostic<'c>> {
    let architecture = target.architecture();
    let (what, needs, guard) = match intrinsic(op) {
        Some(name) if !intrinsics::exists(name) => {
            return Some(op.error("feature-name", format!("LLVM has no intrinsic {name}")));
        }
        // The lowering of kernels replaces it, or says that it cannot.
        Some(name) if architecture == Architecture::Spirv && intrinsics::is_common(name) => {
            return None;
        }
        Some(name) => {
            (name, intrinsics::needs(name, architecture), format!("feature.invocable \"{name}\""))
        }
        // LLVM materializes a constant where it is used, so its position does not matter.
        None if !op.is_constant()
            && [op.operands(), op.results()].concat().iter().any(is_scalable) =>
        {
            let (feature, needs) = match architecture {
                Architecture::Riscv => ("v", Formula::has("zve32x")),
                Architecture::Aarch64 => ("sve", Formula::has("sve")),
                _ => ("sve", Formula::constant(false)),
            };
            ("a scalable vector", needs, format!("feature.supports \"{feature}\""))
        }
        None => return None,
    };
    let missing = needs.given(&|fact| {
        matches!(fact, Fact::Has(feature) if granted.contains(feature.as_str())).then_some(true)
    });
    let message = match missing.value() {
        Some(true) => return None,
        Some(false) => format!("{what} does not exist on {}", target.triple()),
        None => format!("{what} needs {missing}, which neither the target nor a guard provides"),
    };
    let help = format!("put it in the first branch of a feature.if on {guard}");
    Some(op.error("feature-unguarded", message).help(help))
}
