//! Cache policies on each target: reports what becomes of them, and makes accesses non-temporal.

use pragmata_dialects::ops::llvm::AtomicOrdering;
use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use crate::directives::cache::marks::writes;
use crate::support::cache_policy::{Policy, bypasses, locality, policies};
use crate::support::report::Report;
use crate::support::report::Status::{self, Adjusted, Applied, Refused};

/// `--cache-report`.
pub fn report(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let mut report = Report::of(root);
    for op in root.walk() {
        let policies = policies(op.location());
        let Some(first) = policies.first() else { continue };
        let subject = match (op.opcode(), writes(op)) {
            (memref::PrefetchOp, _) => "prefetch",
            (func::CallOp, _) => "call",
            (_, Some(false)) => "reads",
            (_, Some(true)) => "writes",
            (_, None) => continue,
        };
        let (status, detail) = outcome(op, &policies, family);
        report.record_for(first.id, subject, status, &detail);
    }
    report.store(root);
    Ok(())
}

fn outcome(op: Op<'_>, policies: &[Policy], family: Family) -> (Status, String) {
    let is_default = |policy: &Policy| matches!(policy.name(), "cached" | "write_back");
    let is_atomic = matches!(op.opcode(), memref::AtomicRMWOp | memref::GenericAtomicRMWOp);
    let (status, detail) = match family {
        Family::OpenCl | Family::Spirv64 => (Applied, "its pointer is decorated"),
        Family::Vulkan => (Refused, "Vulkan has no cache controls"),
        Family::Nvptx => (Refused, "LLVM has no cache controls for NVPTX"),
        _ if op.is(memref::PrefetchOp) => {
            return (Applied, format!("locality {} of 3", locality(policies)));
        }
        _ if policies.iter().all(is_default) => (Applied, "that is what a plain access does"),
        _ if op.is(func::CallOp) => {
            (Refused, "the function has no body here, and only SPIR-V can hand a policy on")
        }
        _ if is_atomic => (Refused, "an atomic cannot be non-temporal"),
        _ if policies.iter().all(bypasses) => (Applied, "non-temporal"),
        _ if policies.iter().any(bypasses) => {
            (Adjusted, "non-temporal at every level, since the target cannot tell them apart")
        }
        _ if policies.iter().any(|policy| policy.writes) => {
            (Refused, "the target cannot write through for one access")
        }
        _ => (Adjusted, "a plain access, since the target has no use for the promise"),
    };
    (status, detail.to_owned())
}

/// `--cache-to-nontemporal`.
pub fn make_nontemporal(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let is_plain = |op: &Op| {
        matches!(op.opcode(), llvm::LoadOp | llvm::StoreOp)
            && AtomicOrdering::of(*op, "ordering").is_none_or(|it| it == AtomicOrdering::NotAtomic)
    };
    for op in root.visit().filter(is_plain) {
        let applies = |policy: &Policy| policy.writes == op.is(llvm::StoreOp) && bypasses(policy);
        if matches!(family, Family::Cpu | Family::Amdgpu)
            && policies(op.location()).iter().any(applies)
        {
            op.set_attribute("nontemporal", Attribute::unit(root.context()));
        }
    }
    Ok(())
}
