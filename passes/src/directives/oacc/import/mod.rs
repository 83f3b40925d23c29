//! Upstream's `acc` dialect, as `oacc`.
//!
//! There a clause's variable passes through an operation of its own, and the body may use either
//! that result or the original. Here every such result first becomes the original again, and each
//! construct then takes its variables over, innermost first, as sealing does.

pub mod atomics;
pub mod clauses;
pub mod constructs;
pub mod recipes;
pub mod sections;

use melior::ir::Attribute;
use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::{ContextExt, Op};

use self::clauses::{COPIED_OUT, unsupported};
use self::recipes::Recipes;
use super::marks::HOST_ONLY;
use crate::support::report::{Report, Status};

/// The operations that stand for a variable in a clause.
pub const ENTRIES: [&str; 16] = [
    "acc.private",
    "acc.firstprivate",
    "acc.firstprivate_map",
    "acc.reduction",
    "acc.deviceptr",
    "acc.present",
    "acc.copyin",
    "acc.create",
    "acc.nocreate",
    "acc.attach",
    "acc.getdeviceptr",
    "acc.update_device",
    "acc.use_device",
    "acc.declare_device_resident",
    "acc.declare_link",
    "acc.cache",
];

/// The operations that only finish what others began, or that only others refer to.
const LEFTOVERS: [&str; 11] = [
    "acc.copyout",
    "acc.delete",
    "acc.detach",
    "acc.update_host",
    "acc.declare_exit",
    "acc.bounds",
    "acc.global_ctor",
    "acc.global_dtor",
    "acc.private.recipe",
    "acc.firstprivate.recipe",
    "acc.reduction.recipe",
];

pub fn import(root: Op<'_>) -> Result<(), Reported> {
    let is_passive = |op: Op| ENTRIES.contains(&op.name()) || LEFTOVERS.contains(&op.name());
    let mut all = root.walk();
    all.retain(|op| op.dialect() == "acc" && !op.ancestors().any(is_passive));
    let (passive, active): (Vec<_>, Vec<_>) = all.into_iter().partition(|op| is_passive(*op));

    // Only the operand lists of constructs keep the results, to find the recipes by.
    for entry in passive.iter().filter(|op| ENTRIES.contains(&op.name())) {
        let (variable, result) = (entry.operand(0), entry.result(0));
        if variable.ty() != result.ty() {
            return Err(unsupported(*entry, "its result has another type than its variable").into());
        }
        if result.users().any(|user| user.is("acc.copyout")) {
            entry.set_attribute(COPIED_OUT, Attribute::unit(root.context()));
        }
        if clauses::modifiers(*entry).iter().any(|name| name == "capture") {
            return Err(
                unsupported(*entry, "the modifier 'capture' needs a copy of its own").into()
            );
        }
        let mut motions = result.users().filter(|user| user.is("acc.copyout")).chain([*entry]);
        let forbid = |why| entry.set_attribute(HOST_ONLY, root.context().string(why));
        if motions.any(|op| clauses::modifiers(op).iter().any(|name| name.starts_with("always"))) {
            forbid("the modifier 'always' cannot move data that is present");
        } else if !entry.segment(1).is_empty() {
            forbid("a pointer cannot be attached on a device");
        }
        let lists = |user: Op| {
            matches!(
                user.name(),
                "acc.parallel" | "acc.serial" | "acc.kernels" | "acc.loop" | "acc.data"
            )
        };
        result
            .uses()
            .iter()
            .filter(|u| !lists(u.user))
            .for_each(|u| u.user.set_operand(u.index, variable));
    }

    let mut recipes = Recipes::default();
    let is_part = |op: &Op| {
        matches!(op.name(), "acc.yield" | "acc.terminator")
            || op.parent().is_some_and(|parent| parent.is("acc.atomic.capture"))
    };
    let active = Vec::from_iter(active.into_iter().filter(|op| !is_part(op)));
    let faults = active.into_iter().rev().filter_map(|op| match op.name() {
        name if name.starts_with("acc.atomic.") => atomics::import(op).err(),
        _ => constructs::import(op, &mut recipes).err(),
    });
    let mut faults = Vec::from_iter(faults);
    faults.reverse();
    emit_all(faults)?;

    for op in passive.into_iter().rev() {
        if !op.is_unused() {
            return Err(unsupported(op, "something other than a clause uses its result").into());
        }
        match op.name() {
            // It is a directive of its own, and so has a row in the report.
            "acc.cache" => constructs::import(op, &mut recipes)?,
            "acc.global_ctor" => {
                let mut report = Report::of(root);
                report.record_removed(
                    op,
                    Status::Applied,
                    "the CPU shares the host's memory, so nothing moves",
                );
                report.store(root);
                op.erase();
            }
            _ => op.erase(),
        }
    }
    for op in root.walk() {
        if op.has_attribute("acc.declare") && op.symbol_name().is_some() {
            op.set_attribute(
                HOST_ONLY,
                root.context().string("acc.declare cannot keep a global on a device"),
            );
        }
        ["acc.routine_info", "acc.declare", "acc.declare_action"]
            .iter()
            .for_each(|name| op.remove_attribute(name));
    }
    Ok(())
}
