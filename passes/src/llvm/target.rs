//! `--pragmata-set-target`.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{ContextExt, Op, UpstreamExt};
use pragmata_targets::Target;

use crate::analysis::calls::has_body;

/// Names the target on the module, and the processor on each function that names none itself.
pub fn set_target(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    let context = root.context();
    root.set_attribute("llvm.target_triple", context.string(target.triple()));
    root.set_attribute("llvm.data_layout", context.string(&target.data_layout()));

    let features = Some(target.features()).filter(|features| !features.is_empty());
    let attributes = [
        (
            "target_cpu",
            Some(target.cpu()).filter(|cpu| !cpu.is_empty()).map(|cpu| context.string(cpu)),
        ),
        ("target_features", features.map(|features| context.target_features(features))),
        ("tune_cpu", target.tune().map(|tune| context.string(tune))),
    ];
    for function in root.find_all("llvm.func").into_iter().filter(|function| has_body(*function)) {
        for (name, value) in attributes {
            if let (Some(value), false) = (value, function.has_attribute(name)) {
                function.set_attribute(name, value);
            }
        }
    }
    Ok(())
}
