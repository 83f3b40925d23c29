//! Partitions a module into kernels and host code, by the description that lists its kernels.

use pragmata_dialects::prelude::*;
use pragmata_interface::Description;

use crate::analysis::calls::{callee, has_body};

/// The attribute of a module that holds the [`Description`] of its kernels, as JSON.
const DESCRIPTION: &str = "pragmata.kernels";

pub fn description(root: Op<'_>) -> Description {
    let text = root.attribute(DESCRIPTION).and_then(|text| text.as_str());
    text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

pub fn describe(root: Op<'_>, description: &Description) {
    let text = serde_json::to_string(description).expect("a description is plain data");
    root.set_attribute(DESCRIPTION, root.context().string(&text));
}

fn kernels(root: Op<'_>) -> Vec<Op<'_>> {
    description(root).kernels.iter().filter_map(|kernel| root.lookup(&kernel.name)).collect()
}

/// `--oacc-keep-kernels`. The declarations of what they call stay too.
pub fn keep_kernels(root: Op<'_>) -> Result<(), Reported> {
    let mut kept = kernels(root);
    let called = Vec::from_iter(kept.iter().flat_map(|kernel| kernel.walk()).filter_map(callee));
    root.remove_attribute("dlti.dl_spec");
    kept.extend(called.into_iter().filter(|function| !has_body(*function)));
    root.body().ops().into_iter().rev().filter(|op| !kept.contains(op)).for_each(Op::erase);
    Ok(())
}

/// `--oacc-keep-host`.
pub fn keep_host(root: Op<'_>) -> Result<(), Reported> {
    kernels(root).into_iter().for_each(Op::erase);
    root.remove_attribute(DESCRIPTION);
    Ok(())
}
