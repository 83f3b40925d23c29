//! Faults in the use of predicates and of intrinsics.

use melior::ir::TypeLike;
use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{AttributeExt, Op, Value};
use pragmata_targets::{Architecture, Fact, Features, Formula, Target, intrinsics};

use super::predicate::{formula_of, question};
use crate::analysis::calls::is_call;

pub fn unknown_names(root: Op<'_>) -> Vec<Diagnostic<'_>> {
    let fault = |op| {
        Some(
            Op::error(op, "feature-name", question(op)?.check().err()?)
                .help("'pragmata targets TARGET' lists the names"),
        )
    };
    root.walk().into_iter().filter_map(fault).collect()
}

/// The conditions under which `op` is reached: each guard around it, and whether by its first branch.
fn path(op: Op<'_>) -> Vec<(Op<'_>, bool)> {
    let steps = std::iter::once(op).chain(op.ancestors()).zip(op.ancestors());
    steps
        .filter(|(_, outer)| outer.is("feature.if"))
        .map(|(inner, outer)| (outer, inner.block() == outer.body()))
        .collect()
}

fn can_be_reached(path: &[(Op<'_>, bool)]) -> bool {
    Architecture::ALL.into_iter().any(|architecture| {
        let condition = |(guard, holds): &(Op, bool)| {
            let formula = formula_of(guard.operand(0), architecture);
            if *holds { formula } else { Formula::Not(Box::new(formula)) }
        };
        Formula::All(path.iter().map(condition).collect()).is_possible(architecture)
    })
}

/// A warning if no processor of any target takes one branch of `guard`.
pub fn dead_branch(guard: Op<'_>) -> Option<Diagnostic<'_>> {
    let around = path(guard);
    let is_dead = |is_first: &bool| {
        let has_code = guard
            .region(usize::from(!is_first))
            .entry()
            .is_some_and(|block| !block.statements().is_empty() || !guard.results().is_empty());
        has_code && !can_be_reached(&[&around[..], &[(guard, *is_first)]].concat())
    };
    let is_first = [true, false].into_iter().find(is_dead).filter(|_| can_be_reached(&around))?;
    let fault = guard.warning(
        "feature-never",
        format!(
            "no processor can take {}",
            if is_first { "this branch" } else { "the 'else' of this branch" }
        ),
    );
    Some(match around.first() {
        Some((outer, _)) => fault.note(outer.location(), "it stands within this one"),
        None => fault,
    })
}

/// The name of the intrinsic that `op` calls.
pub fn intrinsic(op: Op<'_>) -> Option<&str> {
    match op.name() {
        "llvm.call_intrinsic" => op.attribute("intrin")?.as_str(),
        _ => is_call(op)
            .then(|| op.attribute("callee"))??
            .as_symbol()
            .filter(|name| name.starts_with("llvm.")),
    }
}

pub fn is_scalable(value: &Value<'_>) -> bool {
    value.ty().is_vector() && value.ty().is_scalable_vector()
}

/// An error if `op` needs more than `granted`. LLVM would abort, or quietly drop its function.
pub fn unguarded<'c>(op: Op<'c>, target: &Target, granted: &Features) -> Option<Diagnostic<'c>> {
    let architecture = target.architecture();
    let (what, needs, repair) = match intrinsic(op) {
        Some(name) if !intrinsics::exists(name) => {
            return Some(op.error("feature-name", format!("LLVM has no intrinsic {name}")));
        }
        Some(name) => {
            (name, intrinsics::needs(name, architecture), format!("feature.invocable \"{name}\""))
        }
        // A constant is made where it is used, wherever a pass has put it.
        None if !op.is_constant()
            && [op.operands(), op.results()].concat().iter().any(is_scalable) =>
        {
            let feature = if architecture == Architecture::Riscv { "v" } else { "sve" };
            let is_there = matches!(architecture, Architecture::Aarch64 | Architecture::Riscv);
            let needs = if is_there {
                Formula::has(if feature == "v" { "zve32x" } else { feature })
            } else {
                Formula::constant(false)
            };
            ("a scalable vector", needs, format!("feature.supports \"{feature}\""))
        }
        None => return None,
    };
    let missing = needs.given(&|fact| {
        matches!(fact, Fact::Has(feature) if granted.contains(feature.as_str())).then_some(true)
    });
    let fault = match missing.value() {
        Some(true) => return None,
        Some(false) => format!("{what} does not exist on {}", target.triple()),
        None => format!("{what} needs {missing}, which neither the target nor a guard provides"),
    };
    Some(
        op.error("feature-unguarded", fault)
            .help(format!("put it in the first branch of a feature.if on {repair}")),
    )
}
