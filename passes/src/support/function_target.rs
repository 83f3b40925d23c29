//! The processor that one function is compiled for.

use pragmata_dialects::prelude::*;
use pragmata_targets::{Features, Target, TargetError};

/// The features that guards have added to a function, as in `+avx2,+fma`.
const GRANTED: &str = "pragmata.granted";

/// A tune string, as `--tune` takes it.
pub const TUNE: &str = "pragmata.tune";

/// The attributes by which a function differs from the target, in the order in which they apply.
const ATTRIBUTES: [&str; 5] = ["target_cpu", "target_features", GRANTED, "tune_cpu", TUNE];

pub fn inherit<'c>(function: Op<'c>, source: Op<'c>) {
    for name in ATTRIBUTES {
        source.attribute(name).inspect(|value| function.set_attribute(name, *value));
    }
}

/// Whether two functions are compiled for the same processor.
pub fn are_alike<'c>(one: Op<'c>, other: Op<'c>) -> bool {
    ATTRIBUTES.into_iter().all(|name| one.attribute(name) == other.attribute(name))
}

pub fn remove_attributes(function: Op<'_>) {
    ATTRIBUTES.into_iter().for_each(|name| function.remove_attribute(name));
}

/// `target`, with all that the attributes of `function` say.
pub fn target_of<'c>(function: Op<'c>, target: &Target) -> Result<Target, Diagnostic<'c>> {
    let apply = |target: Target, name| -> Result<_, TargetError> {
        let Some(attribute) = function.attribute(name) else { return Ok(target) };
        // An `#llvm.target_features` can be read only as text.
        let listed =
            || Vec::from_iter(attribute.to_string().split('"').skip(1).step_by(2)).join(",");
        let text = attribute.as_str().map_or_else(listed, str::to_owned);
        match name {
            "target_cpu" => target.with_cpu(&text),
            "target_features" | GRANTED => target.with_features(&text),
            _ => target.tuned(&text),
        }
    };
    ATTRIBUTES
        .into_iter()
        .try_fold(target.clone(), apply)
        .map_err(|error| function.error("target", error))
}

/// The features that guards have added to `function`.
pub fn granted(function: Op<'_>, target: &Target) -> Features {
    let list = function.attribute(GRANTED).and_then(|list| list.as_str()).unwrap_or("");
    target.architecture().table().close(list.split(',').map(|entry| entry.trim_start_matches('+')))
}

pub fn grant(function: Op<'_>, features: &Features) {
    let list = Vec::from_iter(features.iter().map(|feature| format!("+{feature}"))).join(",");
    function.set_attribute(GRANTED, function.context().string(&list));
}
