//! Rejects, before lowering, the programs that no device can run.

use std::collections::HashSet;

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::oacc::{Directive, OaccClause};
use pragmata_dialects::prelude::*;

use super::offload::Offload;
use crate::analysis::calls::{
    MAX_INLINED, callee, function_around, has_body, is_call, is_too_much_to_inline, reachable,
};
use crate::analysis::dataflow::inputs;
use crate::directives::feature::check;
use crate::directives::oacc::marks::{HOST_ONLY, PARTIAL};
use crate::support::layout::byte_size;
use crate::support::report::WRITTEN_AS;

/// Imported directives that move data outside any region.
const UNSTRUCTURED: [Opcode; 6] = [
    acc::EnterDataOp,
    acc::ExitDataOp,
    acc::UpdateOp,
    acc::HostDataOp,
    acc::DeclareOp,
    acc::DeclareEnterOp,
];

fn device_error<'c>(op: Op<'c>, what: &str, fix: &str) -> Diagnostic<'c> {
    op.error("device", what).help(format!("{fix}, or compile for a CPU"))
}

/// `--pragmata-check-branches`. A kernel needs structured control flow, and upstream can recover
/// that only from `cf` in a `func.func`.
pub fn check_branches(root: Op<'_>) -> Result<(), Reported> {
    let is_unsupported = |branch: &Op| match function_around(*branch) {
        Some(function) if function.is(func::FuncOp) => branch.dialect() != "cf",
        _ => branch.ancestors().any(|op| op.is(oacc::LaunchOp)),
    };
    let mut branches = root.visit().filter(|op| !op.successors().is_empty());
    let Some(branch) = branches.find(is_unsupported) else { return Ok(()) };
    let what = format!("this {} cannot be compiled for a device", branch.name());
    Err(device_error(branch, &what, "use scf or cf in a func.func").into())
}

pub fn check(root: Op<'_>, offload: &Offload) -> Result<(), Reported> {
    let mut errors = Vec::new();
    let mut seen = HashSet::new();
    for op in root.walk() {
        if op.is(omp::ParallelOp) && offload.device.is_some() {
            let what = "a program that drives a device cannot start threads";
            errors.push(device_error(op, what, "use OpenACC here"));
        }
        if let Some(why) = op.attribute(HOST_ONLY).and_then(|why| why.as_str()) {
            errors.push(device_error(op, why, "leave that out"));
        } else if matches!(op.opcode(), oacc::LaunchOp | oacc::DataOp) {
            errors.extend(check_construct(op));
        }
        if op.is(oacc::LaunchOp) && is_too_much_to_inline(op) {
            let what = format!(
                "inlining its calls would add over {MAX_INLINED} operations to this kernel"
            );
            errors
                .push(op.error("limit", what).help("repeat calls by loops, or compile for a CPU"));
        } else if op.is(oacc::LaunchOp) {
            let inside = reachable(op).into_iter().skip(1).filter(|inner| seen.insert(*inner));
            let found = inside.filter_map(|inner| check_kernel_op(inner, offload));
            errors.extend(found.map(|error| error.note(op.location(), "the construct is here")));
        }
    }
    emit_all(errors)
}

fn check_construct(op: Op<'_>) -> Option<Diagnostic<'_>> {
    let error = |what: &str, fix| Some(device_error(op, what, fix));
    let written = op.attribute(WRITTEN_AS).and_then(|name| name.as_str());
    if let Some(name) = written.filter(|name| UNSTRUCTURED.contains(&Opcode::from(*name))) {
        return error(&format!("{name} cannot move data to or from a device"), "use a data region");
    }
    if op.has_attribute(PARTIAL) {
        return error("a clause with bounds cannot move data to a device", "name a subview");
    }
    let directive = Directive::of(op)?;
    let mut clauses = directive.clauses.iter().filter(|(_, it)| matches!(it, OaccClause::Data(_)));
    if let Some((clause, _)) = clauses.find(|(it, _)| matches!(it.name, "deviceptr" | "attach")) {
        let what =
            format!("'{}' needs an address on the device, which no program has", clause.name);
        return error(&what, "use 'copy' or 'present'");
    }
    let crossing = if op.is(oacc::DataOp) { op.operands() } else { inputs(op) };
    let input = crossing.into_iter().find(|value| !can_cross(*value) && !value.ty().is_predicate());
    let mut results = op.results().into_iter().filter(|_| op.is(oacc::LaunchOp));
    let value = input.or(results.find(|value| !is_numeric(value.ty())))?;
    let what = format!("a {} cannot cross between the host and a device", value.ty());
    error(&what, "use numbers, and ranked memrefs of them with a strided layout")
}

/// Whether `ty` is a number or a vector of numbers, of a known size.
fn is_numeric(ty: Type<'_>) -> bool {
    let number = ty.element_or_self();
    let is_number = number.is_float() || number.integer_width().is_some() || number.is_complex();
    is_number && !ty.refers_to_memory() && byte_size(ty).is_some()
}

fn can_cross(value: Value<'_>) -> bool {
    let (ty, element) = (value.ty(), value.ty().element_or_self());
    match ty.is_mem_ref() {
        true => ty.is_strided() && !element.refers_to_memory() && byte_size(element).is_some(),
        false => is_numeric(ty),
    }
}

fn check_kernel_op<'c>(op: Op<'c>, offload: &Offload) -> Option<Diagnostic<'c>> {
    let function = callee(op);
    let name = function.and_then(Op::symbol_name).unwrap_or("");
    let (what, fix) = match function {
        _ if op.is(oacc::LaunchOp) || op.is(oacc::DataOp) && !op.operands().is_empty() => {
            ("a kernel can neither launch another nor move data".to_owned(), "use oacc.loop here")
        }
        _ if !is_call(op) || check::intrinsic(op).is_some() => return None,
        None => ("a kernel cannot call through a pointer".to_owned(), "call the function by name"),
        Some(function) if !function.is(func::FuncOp) || op.is(llvm::CallOp) => {
            (format!("a kernel cannot call the llvm.func @{name}"), "make it a func.func")
        }
        Some(function) if !has_body(function) && offload.device.is_some() => {
            (format!("a kernel cannot call @{name}, which has no body"), "define it in this module")
        }
        Some(function) if reachable(function).contains(&op) => {
            (format!("a kernel has no stack for this recursive call of @{name}"), "write a loop")
        }
        Some(_) => return None,
    };
    Some(device_error(op, &what, fix))
}
