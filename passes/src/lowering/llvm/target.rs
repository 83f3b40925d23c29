//! `--pragmata-set-target`: sets the module's triple and data layout, and each function's CPU.

use pragmata_dialects::prelude::*;
use pragmata_targets::{Architecture, Family, Target};

use crate::analysis::calls::has_body;
use crate::support::function_target;

pub fn set_target(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    check_floats(root, target)?;
    let context = root.context();
    root.set_attribute("llvm.target_triple", context.string(target.triple()));
    root.set_attribute("llvm.data_layout", context.string(&target.data_layout()));
    if target.family() == Family::Spirv64 {
        return Ok(());
    }

    for function in root.find_all(llvm::LLVMFuncOp) {
        let own = function_target::target_of(function, target)?;
        function_target::remove_attributes(function);
        if has_body(function) {
            function.set_attribute("target_cpu", context.string(own.cpu()));
            own.tune().inspect(|tune| function.set_attribute("tune_cpu", context.string(tune)));
            let features = own.tuned_features();
            if !features.is_empty() {
                function.set_attribute("target_features", context.target_features(&features));
            }
        }
    }
    Ok(())
}

/// LLVM's other back ends give up on x86's `f80`.
fn check_floats(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    if target.architecture() == Architecture::X86 {
        return Ok(());
    }
    let is_f80 = |value: Value<'_>| {
        let ty = value.ty().element_or_self();
        ty.is_float() && ty.float_width() == 80
    };
    let has_f80 = |op: &Op| op.operands().into_iter().chain(op.results()).any(is_f80);
    let Some(op) = root.visit().find(has_f80) else { return Ok(()) };
    let what = format!("{} has no f80, which only x86 computes with", target.triple());
    Err(op.error("unsupported", what).help("use f64 or f128").into())
}
