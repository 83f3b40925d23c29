//! Which compute constructs are for a device, and which for the host.

use pragmata_dialects::prelude::*;

/// Marks the CPU's version of a construct that has others for devices.
pub const ON_HOST: &str = "oacc.on_host";

/// Marks a construct that stands for plain code, and so must work on the host's memory.
pub const NEVER_OFFLOADED: &str = "oacc.never_offloaded";

/// The sealed compute constructs under `root`, apart from the CPU's versions of them.
pub fn device_launches(root: Op<'_>) -> Vec<Op<'_>> {
    let is_on_host = |op: Op| {
        [op].into_iter()
            .chain(op.ancestors())
            .any(|it| it.has_attribute(ON_HOST) || it.has_attribute(NEVER_OFFLOADED))
    };
    root.select(|op| op.is(oacc::LaunchOp) && !is_on_host(op))
}
