//! What each target makes of a policy.

use melior::ir::Attribute;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, Op};
use pragmata_targets::Family;

use crate::support::cache_policy::{Policy, bypasses, locality, policies};
use crate::support::report::Status::{Adjusted, Applied, Refused};
use crate::support::report::{Report, Status};

/// `--cache-report`.
pub fn report(root: Op<'_>, family: Family) -> Result<(), Reported> {
    let mut report = Report::of(root);
    for op in root.walk() {
        let policies = policies(op.location());
        let Some(first) = policies.first() else { continue };
        let subject = match op.name() {
            "memref.load" | "vector.load" => "reads",
            "memref.store" | "vector.store" | "memref.atomic_rmw" | "memref.generic_atomic_rmw" => {
                "writes"
            }
            "memref.prefetch" => "prefetch",
            "func.call" => "call",
            _ => continue,
        };
        let (status, detail) = outcome(op, &policies, family);
        report.record_for(first.id, subject, status, &detail);
    }
    report.store(root);
    Ok(())
}

fn outcome(op: Op<'_>, policies: &[Policy], family: Family) -> (Status, String) {
    let is_default = |policy: &Policy| matches!(policy.name(), "cached" | "write_back");
    let (status, detail) = match family {
        Family::OpenCl | Family::Spirv64 => (Applied, "its pointer is decorated"),
        Family::Vulkan => (Refused, "Vulkan has no cache controls"),
        Family::Nvptx => (Refused, "LLVM has no cache controls for NVPTX"),
        _ if op.is("memref.prefetch") => {
            return (Applied, format!("locality {} of 3", locality(policies)));
        }
        _ if policies.iter().all(is_default) => (Applied, "that is what a plain access does"),
        _ if op.is("func.call") => {
            (Refused, "the function has no body here, and only SPIR-V can hand a policy on")
        }
        _ if op.name().contains("atomic") => (Refused, "an atomic cannot be non-temporal"),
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
        matches!(op.name(), "llvm.load" | "llvm.store")
            && op.attribute("ordering").is_none_or(|order| order.as_integer() == Some(0))
    };
    for op in root.visit().filter(is_plain) {
        let is_meant = |policy: &Policy| policy.writes == op.is("llvm.store") && bypasses(policy);
        if matches!(family, Family::Cpu | Family::Amdgpu)
            && policies(op.location()).iter().any(is_meant)
        {
            op.set_attribute("nontemporal", Attribute::unit(root.context()));
        }
    }
    Ok(())
}
