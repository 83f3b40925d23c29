//! `--oacc-version`: gives each compute construct a version for one more device.

use pragmata_dialects::clause;
use pragmata_dialects::prelude::*;
use pragmata_interface::calls;

use super::image;
use super::runtime::Runtime;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::set_clauses;
use crate::support::sides::{NEVER_OFFLOADED, ON_HOST};

/// The new versions run where the runtime selects that `variant` of the image. It does not if a
/// construct's `if` or `self` is against it.
pub fn add_versions(root: Op<'_>, variant: i64) -> Result<(), Reported> {
    let is_outermost =
        |op: Op| op.is(oacc::LaunchOp) && !op.ancestors().any(|it| it.is(oacc::LaunchOp));
    for launch in root.select(|op| is_outermost(op) && !op.has_attribute(NEVER_OFFLOADED)) {
        let (b, runtime) = (Builder::before(launch), Runtime(Builder::before(launch)));
        let selected = runtime.ask(calls::SELECT, &[image::address(runtime)]);
        let is_selected = b.compare(selected, CmpI::Eq, b.i64(variant));
        let (branch, [on_device, otherwise]) = b.branch(is_selected, &types_of(&launch.results()));
        launch.replace_uses(&branch.results());
        let copy = on_device.copy(launch);
        on_device.scf_yield(&copy.results());
        otherwise.move_here(launch);
        otherwise.scf_yield(&launch.results());

        copy.remove_attribute(ON_HOST);
        launch.set_attribute(ON_HOST, Attribute::unit(root.context()));
        let mut clauses = clause::read(copy).unwrap_or_default();
        clauses.retain(|clause| !matches!(clause.name, "if" | "self"));
        set_clauses(copy, &clauses);
    }
    Ok(())
}
