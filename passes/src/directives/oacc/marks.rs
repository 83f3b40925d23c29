//! The attributes that front ends, import and the checks put on a construct, for lowering to read.

use pragmata_dialects::prelude::*;

/// Marks a loop of one trip that stands for an `acc.loop` with no induction variables.
pub const UNCOUNTED: &str = "oacc.uncounted";

/// Marks a construct with a clause that names only a part of its variable.
pub const PARTIAL: &str = "oacc.partial";

/// Holds the reason why a construct, or a global, cannot be compiled for a device.
pub const HOST_ONLY: &str = "oacc.host_only";

/// Marks an access that runs only for an element outside the section of a clause.
pub const STRAY: &str = "oacc.stray";

/// Holds the reason why a construct must run on one thread.
pub const IN_ORDER: &str = "oacc.in_order";

/// Holds the type that each `!llvm.ptr` among the variables of a construct points to, in order.
pub const POINTEES: &str = "pointees";

pub fn pointees(construct: Op<'_>) -> Vec<Attribute<'_>> {
    construct.attribute(POINTEES).and_then(|list| list.as_array()).unwrap_or_default()
}

pub fn keep_in_order(construct: Op<'_>, why: &str) {
    construct.set_attribute(IN_ORDER, construct.context().string(why));
}

pub fn is_in_order(construct: Op<'_>) -> bool {
    construct.has_attribute(IN_ORDER)
}

pub fn reason_for_order(construct: Op<'_>) -> Option<&str> {
    construct.attribute(IN_ORDER)?.as_str()
}
