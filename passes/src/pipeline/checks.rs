//! Checks that the input and the target are ones that we can compile.

use std::collections::HashSet;

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;
use pragmata_targets::Target;

use crate::analysis::calls::{has_body, is_function};
use crate::support::stock_passes::lowering_of;

const COMPILED_DIALECTS: [&str; 18] = [
    "affine", "arith", "builtin", "cache", "cf", "complex", "feature", "func", "hint", "index",
    "linalg", "llvm", "math", "memref", "oacc", "scf", "ub", "vector",
];

/// `--pragmata-check-target`.
pub fn check_target(root: Op<'_>, target: &Target, wants_spirv: bool) -> Result<(), Reported> {
    let (wrong, right) = match (target.family().is_spirv_dialect(), wants_spirv) {
        (true, false) => ("llvm", "spirv"),
        (false, true) => ("spirv", "llvm"),
        _ => return Ok(()),
    };
    let message = format!("--pragmata-to-{wrong} cannot compile for {}", target.triple());
    Err(root.error("target", message).help(format!("use --pragmata-to-{right}")).into())
}

/// `--pragmata-check-input`. Each kind of error is reported once, where it first occurs.
pub fn check_input(root: Op<'_>) -> Result<(), Reported> {
    let mut seen = HashSet::new();
    let errors = root.visit().skip(1).filter_map(unsupported);
    emit_all(errors.filter_map(|(kind, error)| seen.insert(kind).then_some(error)))
}

fn unsupported(op: Op<'_>) -> Option<(&str, Diagnostic<'_>)> {
    let (name, dialect) = (op.name(), op.dialect());
    let error = |what: String, help: &str| op.error("unsupported", what).help(help);
    if op.is(builtin::ModuleOp) {
        let what = "a module within a module cannot be compiled".to_owned();
        Some((name, error(what, "move its functions to the top module")))
    } else if !COMPILED_DIALECTS.contains(&dialect) && dialect != "omp" {
        let all = || format!("lower it to these dialects first: {}", COMPILED_DIALECTS.join(", "));
        let help = lowering_of(dialect).unwrap_or_else(all);
        Some((dialect, error(format!("{name} cannot be compiled"), &help)))
    } else if let Some(value) = op.dyn_cast::<vector::PrintOp>().and_then(|print| print.source())
        && !is_printable(value)
    {
        let what = format!("vector.print cannot print {}", value.ty());
        let help = "convert it to f16, bf16, f32, f64 or an integer of at most 64 bits";
        Some((name, error(what, help)))
    } else {
        None
    }
}

fn is_printable(value: Value<'_>) -> bool {
    let ty = value.ty().element_or_self();
    let is_common_float =
        ty.is_f16() || ty == Type::bfloat16(value.context()) || ty.is_f32() || ty.is_f64();
    is_common_float || !ty.is_float() && ty.integer_width().is_none_or(|width| width <= 64)
}

/// Checks that `root` has a `@main` with which a program can start.
pub fn check_entry(root: Op<'_>) -> Result<(), Reported> {
    const HELP: &str = "write func.func @main(), which may return an i32 as the exit status";
    let main = root.lookup("main").filter(|main| is_function(*main) && has_body(*main));
    let main = main
        .ok_or_else(|| root.error("no-main", "there is no function @main to start the program"))?;
    let int = root.context().int_type(32);
    let takes_nothing = main.body().arguments().is_empty();
    let takes_c_arguments = matches!(types_of(&main.body().arguments())[..],
        [count, words] if count == int && words.is_llvm_pointer_type());
    let mut exits = main.blocks().into_iter().map(Block::terminator).filter(|end| end.is_return());
    let returns_status =
        |end: Op| end.operands().is_empty() && takes_nothing || types_of(&end.operands()) == [int];
    if (takes_nothing || takes_c_arguments) && exits.all(returns_status) {
        return Ok(());
    }
    let error = main.error("no-main", "a program cannot start with a @main of this type");
    Err(error.help(HELP).into())
}
