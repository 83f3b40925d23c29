//! Converts upstream's `acc` dialect to `oacc`.
//!
//! In `acc`, a clause's variable passes through a data entry operation, and the body may use either
//! that result or the original. Each such result is first replaced by the original, and each
//! construct then privatizes its variables, innermost first, as sealing does.

pub mod atomics;
pub mod clauses;
pub mod constructs;
pub mod recipes;
pub mod sections;

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;

use self::clauses::{COPIED_OUT, as_entry, has_modifier, unsupported};
use self::recipes::Recipes;
use super::marks::HOST_ONLY;
use crate::support::report::{Report, Status};

/// The data entry operations, each of which stands for a variable in a clause.
pub const ENTRIES: [Opcode; 16] = [
    acc::PrivateOp,
    acc::FirstprivateOp,
    acc::FirstprivateMapInitialOp,
    acc::ReductionOp,
    acc::DevicePtrOp,
    acc::PresentOp,
    acc::CopyinOp,
    acc::CreateOp,
    acc::NoCreateOp,
    acc::AttachOp,
    acc::GetDevicePtrOp,
    acc::UpdateDeviceOp,
    acc::UseDeviceOp,
    acc::DeclareDeviceResidentOp,
    acc::DeclareLinkOp,
    acc::CacheOp,
];

/// The data exit operations, and those that mean something only where others refer to them.
const AUXILIARY: [Opcode; 11] = [
    acc::CopyoutOp,
    acc::DeleteOp,
    acc::DetachOp,
    acc::UpdateHostOp,
    acc::DeclareExitOp,
    acc::DataBoundsOp,
    acc::GlobalConstructorOp,
    acc::GlobalDestructorOp,
    acc::PrivateRecipeOp,
    acc::FirstprivateRecipeOp,
    acc::ReductionRecipeOp,
];

/// The operations whose clauses are imported.
const WITH_CLAUSES: [Opcode; 8] = [
    acc::ParallelOp,
    acc::SerialOp,
    acc::KernelsOp,
    acc::LoopOp,
    acc::DataOp,
    acc::EnterDataOp,
    acc::ExitDataOp,
    acc::UpdateOp,
];

/// The attribute of a variable in a `declare` directive.
const DECLARE: &str = "acc.declare";

pub fn import(root: Op<'_>) -> Result<(), Reported> {
    let is_passive = |op: Op| ENTRIES.contains(&op.opcode()) || AUXILIARY.contains(&op.opcode());
    let mut all = root.walk();
    all.retain(|op| op.dialect() == "acc" && !op.ancestors().any(is_passive));
    let (passive, active): (Vec<_>, Vec<_>) = all.into_iter().partition(|op| is_passive(*op));

    // Only the operand lists of constructs keep the results, to find the recipes by.
    for entry in passive.iter().filter(|op| ENTRIES.contains(&op.opcode())) {
        let (variable, result) = (as_entry(*entry).var(), entry.result(0));
        if variable.ty() != result.ty() {
            return Err(unsupported(*entry, "its result has another type than its variable").into());
        }
        if result.users().any(|user| user.is(acc::CopyoutOp)) {
            entry.set_attribute(COPIED_OUT, Attribute::unit(root.context()));
        }
        if has_modifier(*entry, &["capture"]) {
            let why = "the modifier 'capture' needs a copy of its own";
            return Err(unsupported(*entry, why).into());
        }
        let mut motions = result.users().filter(|user| user.is(acc::CopyoutOp)).chain([*entry]);
        let forbid = |why| entry.set_attribute(HOST_ONLY, root.context().string(why));
        if motions.any(|op| has_modifier(op, &["always", "alwaysin", "alwaysout"])) {
            forbid("the modifier 'always' cannot move data that is present");
        } else if as_entry(*entry).var_ptr_ptr().is_some() {
            forbid("a pointer cannot be attached on a device");
        }
        for each in result.uses().iter().filter(|each| !WITH_CLAUSES.contains(&each.user.opcode()))
        {
            each.user.set_operand(each.index, variable);
        }
    }

    let mut recipes = Recipes::default();
    let is_part = |op: &Op| {
        matches!(op.opcode(), acc::YieldOp | acc::TerminatorOp)
            || op.parent().is_some_and(|parent| parent.is(acc::AtomicCaptureOp))
    };
    let active = Vec::from_iter(active.into_iter().filter(|op| !is_part(op)));
    let errors = active.into_iter().rev().filter_map(|op| match op.opcode() {
        acc::AtomicReadOp | acc::AtomicWriteOp | acc::AtomicUpdateOp | acc::AtomicCaptureOp => {
            atomics::import(op).err()
        }
        _ => constructs::import(op, &mut recipes).err(),
    });
    emit_all(Vec::from_iter(errors).into_iter().rev())?;

    for op in passive.into_iter().rev() {
        if !op.is_unused() {
            return Err(unsupported(op, "something other than a clause uses its result").into());
        }
        match op.opcode() {
            // It is a directive of its own, and so has a row in the report.
            acc::CacheOp => constructs::import(op, &mut recipes)?,
            acc::GlobalConstructorOp => {
                let mut report = Report::of(root);
                let detail = "the CPU shares the host's memory, so nothing moves";
                report.record_removed(op, Status::Applied, detail);
                report.store(root);
                op.erase();
            }
            _ => op.erase(),
        }
    }
    for op in root.walk() {
        if op.has_attribute(DECLARE) && op.symbol_name().is_some() {
            let why = "acc.declare cannot keep a global on a device";
            op.set_attribute(HOST_ONLY, root.context().string(why));
        }
        for name in ["acc.routine_info", DECLARE, "acc.declare_action"] {
            op.remove_attribute(name);
        }
    }
    Ok(())
}
