//! Sets fast-math flags.

use pragmata_dialects::prelude::*;

use crate::analysis::recurrence::is_inexact;

/// Lets the floating-point operations among `ops` be reassociated.
pub fn allow_reordering<'c>(ops: impl IntoIterator<Item = Op<'c>>) {
    ops.into_iter().filter(|op| is_inexact(*op)).for_each(|op| op.allow(FastMath::REASSOCIATE));
}

/// `--pragmata-fast-math`.
pub fn allow_all(root: Op<'_>) -> Result<(), Reported> {
    let flags = FastMath::REASSOCIATE | FastMath::CONTRACT | FastMath::APPROXIMATE;
    let is_float = |value: &Value| value.ty().element_or_self().is_float();
    root.visit().filter(|op| op.results().iter().any(is_float)).for_each(|op| op.allow(flags));
    Ok(())
}
