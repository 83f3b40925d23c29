//! `--pragmata-set-target`.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{ContextExt, Op, UpstreamExt};
use pragmata_targets::{Family, Target};

use crate::analysis::calls::has_body;
use crate::feature;

/// Names the target on the module, and on each function the processor that it is for.
pub fn set_target(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    let context = root.context();
    root.set_attribute("llvm.target_triple", context.string(target.triple()));
    root.set_attribute("llvm.data_layout", context.string(&target.data_layout()));
    if target.family() == Family::Spirv64 {
        return Ok(());
    }

    for function in root.find_all("llvm.func") {
        let own = feature::target_of(function, target)?;
        feature::remove_attributes(function);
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
