//! What no device can do, as far as that shows before lowering.

use std::collections::HashSet;

use melior::ir::TypeLike;
use pragmata_dialects::diagnostic::{Diagnostic, Reported, emit_all};
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Value};
use pragmata_dialects::oacc::{Directive, OaccClause};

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
const UNSTRUCTURED: [&str; 6] = [
    "acc.enter_data",
    "acc.exit_data",
    "acc.update",
    "acc.host_data",
    "acc.declare",
    "acc.declare_enter",
];

const USE_CPU: &str = "or compile for a CPU";

/// `--pragmata-check-branches`. A kernel needs structured control flow, and upstream can recover
/// that only from `cf` in a `func.func`.
pub fn check_branches(root: Op<'_>) -> Result<(), Reported> {
    let is_stuck = |branch: &Op| match function_around(*branch)
        .is_some_and(|function| function.is("func.func"))
    {
        true => branch.dialect() != "cf",
        false => branch.ancestors().any(|op| op.is("oacc.launch")),
    };
    match root.walk().into_iter().filter(|op| !op.successors().is_empty()).find(is_stuck) {
        Some(branch) => {
            let fault = branch
                .error("device", format!("this {} cannot be compiled for a device", branch.name()));
            Err(fault.help(format!("use scf or cf in a func.func, {USE_CPU}")).into())
        }
        None => Ok(()),
    }
}

pub fn check(root: Op<'_>, offload: &Offload) -> Result<(), Reported> {
    let mut faults = Vec::new();
    let mut seen = HashSet::new();
    for op in root.walk() {
        if op.is("omp.parallel") && offload.device.is_some() {
            let fault = op.error("device", "a program that drives a device cannot start threads");
            faults.push(fault.help(format!("use OpenACC here, {USE_CPU}")));
        }
        if let Some(why) = op.attribute(HOST_ONLY).and_then(|why| why.as_str()) {
            faults.push(op.error("device", why).help(format!("leave that out, {USE_CPU}")));
        } else if matches!(op.name(), "oacc.launch" | "oacc.data") {
            faults.extend(construct(op));
        }
        if op.is("oacc.launch") && is_too_much_to_inline(op) {
            let what = format!(
                "inlining its calls would add over {MAX_INLINED} operations to this kernel"
            );
            faults.push(op.error("limit", what).help(format!("repeat calls by loops, {USE_CPU}")));
        } else if op.is("oacc.launch") {
            let inside = reachable(op).into_iter().skip(1).filter(|inner| seen.insert(*inner));
            let found = inside.filter_map(|inner| within_kernel(inner, offload));
            faults.extend(found.map(|fault| fault.note(op.location(), "the construct is here")));
        }
    }
    emit_all(faults)
}

fn construct(op: Op<'_>) -> Option<Diagnostic<'_>> {
    let fault = |what: String, repair: &str| {
        Some(op.error("device", what).help(format!("{repair}, {USE_CPU}")))
    };
    let written = op.attribute(WRITTEN_AS).and_then(|name| name.as_str());
    if let Some(name) = written.filter(|name| UNSTRUCTURED.contains(name)) {
        return fault(format!("{name} cannot move data to or from a device"), "use a data region");
    }
    if op.has_attribute(PARTIAL) {
        return fault(
            "a clause with bounds cannot move data to a device".to_owned(),
            "name a subview",
        );
    }
    let directive = Directive::of(op)?;
    let mut clauses =
        directive.clauses.iter().filter(|(_, meaning)| matches!(meaning, OaccClause::Data(_)));
    if let Some((clause, _)) =
        clauses.find(|(clause, _)| matches!(clause.name, "deviceptr" | "attach"))
    {
        let what =
            format!("'{}' needs an address on the device, which no program has", clause.name);
        return fault(what, "use 'copy' or 'present'");
    }
    let crossing = if op.is("oacc.data") { op.operands() } else { inputs(op) };
    let stuck = crossing.into_iter().find(|value| !can_cross(*value) && !value.ty().is_predicate());
    let stuck = stuck.or(op
        .results()
        .into_iter()
        .find(|value| op.is("oacc.launch") && byte_size_of(*value).is_none()))?;
    fault(
        format!("a {} cannot cross between the host and a device", stuck.ty()),
        "use numbers, and ranked memrefs of them with a strided layout",
    )
}

/// The size of a value that is a number, or several.
fn byte_size_of(value: Value<'_>) -> Option<i64> {
    let ty = value.ty();
    let number = ty.element_or_self();
    let is_number = number.is_float() || number.integer_width().is_some() || number.is_complex();
    byte_size(ty).filter(|_| is_number && !ty.refers_to_memory())
}

fn can_cross(value: Value<'_>) -> bool {
    let (ty, element) = (value.ty(), value.ty().element_or_self());
    match ty.is_mem_ref() {
        true => ty.is_strided() && !element.refers_to_memory() && byte_size(element).is_some(),
        false => byte_size_of(value).is_some(),
    }
}

fn within_kernel<'c>(op: Op<'c>, offload: &Offload) -> Option<Diagnostic<'c>> {
    let function = callee(op);
    let name = function.and_then(Op::symbol_name).unwrap_or("");
    let (what, repair) = match function {
        _ if op.is("oacc.launch") || op.is("oacc.data") && !op.operands().is_empty() => {
            ("a kernel can neither launch another nor move data".to_owned(), "use oacc.loop here")
        }
        _ if !is_call(op) || check::intrinsic(op).is_some() => return None,
        None => ("a kernel cannot call through a pointer".to_owned(), "call the function by name"),
        Some(function) if !function.is("func.func") || op.is("llvm.call") => {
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
    Some(op.error("device", what).help(format!("{repair}, {USE_CPU}")))
}
