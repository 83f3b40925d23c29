//! Small passes that bring any input into the shape that lowering expects.

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;
use pragmata_targets::Target;

use crate::analysis::calls::{has_body, is_function};
use crate::support::marks::LOWERED;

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
    let fault = root
        .error("target", format!("--pragmata-to-{wrong} cannot compile for {}", target.triple()));
    Err(fault.help(format!("use --pragmata-to-{right}")).into())
}

/// `--pragmata-check-input`. Each kind of fault is reported once, where it first occurs.
pub fn check_input(root: Op<'_>) -> Result<(), Reported> {
    let mut faults: Vec<(String, Diagnostic)> = Vec::new();
    for op in root.walk().into_iter().skip(1) {
        if let Some((kind, fault)) = unsupported(op)
            && faults.iter().all(|(seen, _)| seen != kind)
        {
            faults.push((kind.to_owned(), fault));
        }
    }
    emit_all(faults.into_iter().map(|(_, fault)| fault))
}

fn unsupported(op: Op<'_>) -> Option<(&str, Diagnostic<'_>)> {
    let (name, dialect) = (op.name(), op.dialect());
    let fault = |what: String, repair: &str| op.error("unsupported", what).help(repair);
    let arguments = op.blocks().into_iter().flat_map(Block::arguments);
    let mut types = op.results().into_iter().chain(arguments).map(Value::ty);
    if types.any(|ty| ty.is_tensor()) {
        let what = format!("{name} works on tensors, and Pragmata compiles buffers");
        Some(("tensor", fault(what, "bufferize first, as with --one-shot-bufferize")))
    } else if op.is(builtin::ModuleOp) {
        let what = "a module within a module cannot be compiled".to_owned();
        Some((name, fault(what, "move its functions to the top module")))
    } else if !COMPILED_DIALECTS.contains(&dialect) && dialect != "omp" {
        let repair = format!("lower it to these dialects first: {}", COMPILED_DIALECTS.join(", "));
        Some((dialect, fault(format!("{name} cannot be compiled"), &repair)))
    } else if let Some(value) = op.dyn_cast::<vector::PrintOp>().and_then(|print| print.source())
        && !is_printable(value)
    {
        let what = format!("vector.print cannot print {}", value.ty());
        Some((
            name,
            fault(what, "convert it to f16, bf16, f32, f64 or an integer of at most 64 bits"),
        ))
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
    const REPAIR: &str = "write func.func @main(), which may return an i32 as the exit status";
    let Some(main) = root.lookup("main").filter(|main| is_function(*main) && has_body(*main))
    else {
        return Err(root
            .error("no-main", "there is no function @main to start the program")
            .into());
    };
    let int = root.context().int_type(32);
    let takes_nothing = main.body().arguments().is_empty();
    let takes_c_arguments = matches!(types_of(&main.body().arguments())[..],
        [count, words] if count == int && words.is_llvm_pointer_type());
    let mut exits = main.blocks().into_iter().map(Block::terminator).filter(|end| end.is_return());
    let returns_status =
        |end: Op| end.operands().is_empty() && takes_nothing || types_of(&end.operands()) == [int];
    match (takes_nothing || takes_c_arguments) && exits.all(returns_status) {
        true => Ok(()),
        false => Err(main
            .error("no-main", "a program cannot start with a @main of this type")
            .help(REPAIR)
            .into()),
    }
}

/// `--pragmata-fast-math`.
pub fn allow_fast_math(root: Op<'_>) -> Result<(), Reported> {
    let leave = FastMath::REASSOCIATE | FastMath::CONTRACT | FastMath::APPROXIMATE;
    let is_float = |value: &Value| value.ty().element_or_self().is_float();
    let computes_floats = |op: &Op| op.results().iter().any(is_float);
    root.walk().into_iter().filter(computes_floats).for_each(|op| op.allow(leave));
    Ok(())
}

/// `--pragmata-mark-lowered`.
pub fn mark_lowered(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    root.set_attribute(LOWERED, root.context().string(target.triple()));
    Ok(())
}
