//! Rejects, before lowering, the programs that no device can run.

use std::collections::HashSet;

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;

use super::library::name_of;
use super::offload::Offload;
use super::raw_memory::{allocated_by, is_free};
use crate::analysis::calls::{
    MAX_INLINED, callee, function_around, has_body, is_call, is_too_much_to_inline, reachable,
};
use crate::analysis::dataflow::inputs;
use crate::directives::feature::check;
use crate::lowering::offload::data::is_array;
use crate::support::layout::byte_size;
use crate::support::members::members_of;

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

pub fn check_inlining(launches: &[Op<'_>]) -> Result<(), Reported> {
    emit_all(launches.iter().filter(|op| is_too_much_to_inline(**op)).map(|op| {
        let what =
            format!("inlining its calls would add over {MAX_INLINED} operations to this kernel");
        op.error("limit", what).help("repeat calls by loops, or compile for a CPU")
    }))
}

pub fn check<'c>(root: Op<'c>, launches: &[Op<'c>], offload: &Offload) -> Result<(), Reported> {
    let (mut errors, mut seen) = (Vec::new(), HashSet::new());
    if offload.device.is_some() && !offload.is_portable {
        let what = "a program that runs on one device cannot start threads";
        errors.extend(
            root.find_all(omp::ParallelOp)
                .into_iter()
                .map(|op| device_error(op, what, "use OpenACC here")),
        );
    }
    for op in launches {
        errors.extend(check_construct(*op));
        let inside = reachable(*op).into_iter().skip(1).filter(|inner| seen.insert(*inner));
        let found = inside.filter_map(|inner| check_kernel_op(inner, offload));
        errors.extend(found.map(|error| error.note(op.location(), "the construct is here")));
    }
    emit_all(errors)
}

pub fn check_construct(op: Op<'_>) -> Option<Diagnostic<'_>> {
    let input =
        inputs(op).into_iter().find(|value| !can_cross(value.ty()) && !value.ty().is_predicate());
    let value = input.or(op.results().into_iter().find(|value| !is_numeric(value.ty())))?;
    let what = format!("a {} cannot cross between the host and a device", value.ty());
    Some(device_error(op, &what, "use numbers, and ranked memrefs of them with a strided layout"))
}

/// Whether `ty` is a number or a vector of numbers, of a known size.
fn is_numeric(ty: Type<'_>) -> bool {
    let number = ty.element_or_self();
    let is_number = number.is_float() || number.integer_width().is_some() || number.is_complex();
    is_number && !ty.refers_to_memory() && byte_size(ty).is_some()
}

fn can_cross(ty: Type<'_>) -> bool {
    match members_of(ty) {
        Some(all) => all.into_iter().all(is_numeric),
        None if ty.is_mem_ref() => is_array(ty),
        None => is_numeric(ty) || ty.is_llvm_pointer_type(),
    }
}

fn check_kernel_op<'c>(op: Op<'c>, offload: &Offload) -> Option<Diagnostic<'c>> {
    let function = callee(op);
    let name = function.and_then(Op::symbol_name).unwrap_or("");
    let (what, fix) = match function {
        _ if op.is(oacc::LaunchOp) || is_call(op) && name.starts_with("pragmata_") => {
            ("a kernel can neither launch another nor move data".to_owned(), "use oacc.loop here")
        }
        _ if !is_call(op) || check::intrinsic(op).is_some() => return None,
        None => ("a kernel cannot call through a pointer".to_owned(), "call the function by name"),
        // A routine's calls are replaced when it has been inlined.
        Some(function) if op.is(llvm::CallOp) && !has_body(function) => return None,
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

/// Refuses the calls of external functions that are left in `launch`, for which no operation stands.
pub fn check_externals(launch: Op<'_>) -> Result<(), Reported> {
    const PRINTING: [&str; 7] =
        ["printf", "puts", "putchar", "fprintf", "fwrite", "_FortranAio", "_ZSt16__ostream"];
    let mut seen = HashSet::new();
    let calls = launch
        .visit()
        .filter(|op| op.is(llvm::CallOp) && allocated_by(*op).is_none() && !is_free(*op));
    let errors = calls.filter_map(|op| {
        let (what, fix) = match name_of(op)? {
            name if PRINTING.iter().any(|it| name.starts_with(it)) => {
                ("a kernel cannot read or write a file".to_owned(), "store the values, and print them after the construct")
            }
            // The plugin names so what the file defines, and what it could not inline.
            name if let Some((_, own)) = name.strip_prefix("host.").and_then(|it| it.split_once('.')) => {
                (format!("a kernel cannot call '{own}', which is recursive, variadic or handles exceptions"), "write a loop")
            }
            name => {
                let fix = "define it with a 'routine' directive that its callers see too";
                (format!("a kernel cannot call '{name}', whose code is not at hand"), fix)
            }
        };
        seen.insert(what.clone()).then(|| device_error(op, &what, fix).note(launch.location(), "the construct is here"))
    });
    emit_all(errors)
}
