//! The directives that have nothing to do where host and device share memory.

use std::collections::HashSet;
use std::iter::successors;

use pragmata_dialects::ir::{AttributeExt, Op, Value};
use pragmata_passes::directives::oacc::import::ENTRIES;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::report::{Report, Status};

use super::constructs::{is_construct, is_launch};
use super::{fir, library};

const SHARES_MEMORY: &str = "the CPU shares the host's memory, so nothing moves";

/// Each compute construct, with each variable that a data clause in its sight names.
pub type Shared<'c> = HashSet<(Op<'c>, Value<'c>)>;

/// Removes data clauses and the directives that only have those, and reports on them.
pub fn remove_directives<'c>(root: Op<'c>, report: &mut Report<'c>) -> Shared<'c> {
    for helper in root.body().ops().into_iter().filter(|op| keeps_device_up_to_date(*op)) {
        if helper.is("acc.global_ctor") {
            report.record_removed(helper, Status::Applied, SHARES_MEMORY);
        }
        helper.erase();
    }
    let shared = root.body().ops().into_iter().flat_map(shared_in).collect();
    let is_in_recipe = |op: &Op| op.ancestors().any(|outer| outer.name().ends_with(".recipe"));
    for op in root.walk().into_iter().rev() {
        for name in ["acc.declare", "acc.declare_action", "acc.routine_info"] {
            op.remove_attribute(name);
        }
        if op.dialect() == "acc" && !is_in_recipe(&op) {
            remove(op, report);
        }
    }
    // What is left of these belongs to a `private` or a `reduction`.
    for bounds in root.find_all("acc.bounds").into_iter().filter(|op| op.is_unused()) {
        bounds.erase();
    }
    shared
}

fn keeps_device_up_to_date(op: Op<'_>) -> bool {
    matches!(op.name(), "acc.global_ctor" | "acc.global_dtor")
        || op.is("func.func")
            && op.symbol_name().is_some_and(|name| name.contains("_acc_declare_"))
            && op.attribute("sym_visibility").is_some()
            && op.region(0).entry().is_some()
}

fn shared_in<'c>(function: Op<'c>) -> Vec<(Op<'c>, Value<'c>)> {
    let listed = |op: Op<'c>| {
        let entries = op.operands().into_iter().filter_map(Value::definition);
        let entries = entries.filter(|entry| ENTRIES.contains(&entry.opcode()));
        entries.flat_map(|entry| successors(Some(entry.operand(0)), |view| fir::source_of(*view)))
    };
    let variables = function.find_all("fir.declare");
    let is_declared = |op: &&Op<'c>| {
        fir::global_behind(op.result(0)).is_some_and(|global| global.has_attribute("acc.declare"))
    };
    let globals = variables.iter().filter(is_declared).map(|op| op.result(0));
    let declared = Vec::from_iter(
        function.find_all("acc.declare_enter").into_iter().flat_map(listed).chain(globals),
    );
    // A COMMON block stands for all its variables.
    let with_members = |named: Value<'c>| {
        let block = named.defined_by("fir.address_of").and_then(|_| fir::global_behind(named));
        let is_member =
            move |each: &Value<'c>| block.is_some() && fir::global_behind(*each) == block;
        variables.iter().map(|op| op.result(0)).filter(is_member).chain([named])
    };
    let of_launch = |launch: Op<'c>| {
        let around = launch.ancestors().filter(|op| op.is("acc.data")).chain([launch]);
        let blocks = launch.find_all("acc.private").into_iter().map(|entry| entry.operand(0));
        around
            .flat_map(listed)
            .chain(blocks.filter(|named| named.defined_by("fir.address_of").is_some()))
            .flat_map(with_members)
            .chain(declared.clone())
            .map(move |variable| (launch, variable))
    };
    function.walk().into_iter().filter(|op| is_launch(*op)).flat_map(of_launch).collect()
}

fn remove<'c>(op: Op<'c>, report: &mut Report<'c>) {
    let mut settle = |detail| report.record_removed(op, Status::Applied, detail);
    match &op.name()["acc.".len()..] {
        "parallel" | "kernels" => fir::set_segment(op, 10, &[]),
        "serial" => fir::set_segment(op, 7, &[]),
        "loop" => {
            fir::set_segment(op, 7, &[]);
            drop_default_order(op);
        }
        "routine" => routine(op, report),
        "private" | "firstprivate" | "reduction" => {
            let uses = op.result(0).uses().into_iter().filter(|each| !is_construct(each.user));
            uses.for_each(|each| each.user.set_operand(each.index, op.operand(0)));
        }
        "data" | "host_data" | "declare" => {
            settle(SHARES_MEMORY);
            Builder::before(op).splice(op.region(0), &[], "acc.terminator");
            op.erase();
        }
        "enter_data" | "exit_data" | "update" | "declare_enter" => {
            settle(SHARES_MEMORY);
            op.erase();
        }
        "wait" => {
            settle("every construct runs synchronously, so all are done");
            op.erase();
        }
        "init" | "shutdown" | "set" => {
            settle("the CPU is the only device, and is always ready");
            library::set_default_queue(op);
            op.erase();
        }
        "cache" => {
            settle("the CPU's own caches keep what was last used");
            op.replace_with(&[op.operand(0)]);
        }
        "copyout" | "delete" | "detach" | "update_host" | "declare_exit" => op.erase(),
        _ if ENTRIES.contains(&op.opcode()) => op.replace_with(&[op.operand(0)]),
        _ => {}
    }
}

fn routine<'c>(op: Op<'c>, report: &mut Report<'c>) {
    let bindings = ["bindIdName", "bindStrName", "bindIdNameDeviceType", "bindStrNameDeviceType"];
    if bindings.iter().any(|name| op.has_attribute(name)) {
        let id = report.register(op);
        report.record_for(id, "bind", Status::Refused, "on a CPU, calls keep their own name");
        bindings.iter().for_each(|name| op.remove_attribute(name));
    }
    let function = op.attribute("func_name").and_then(|name| op.lookup(name.as_symbol()?));
    let levels = ["gang", "gangDim", "worker", "vector"];
    if function.is_none() || !levels.iter().any(|level| op.has_attribute(level)) {
        report.record_removed(op, Status::Applied, "on a CPU, any procedure can be called");
        op.erase();
    }
}

/// Under `serial`, flang makes a loop `seq` unless it names a level for every device.
fn drop_default_order(op: Op<'_>) {
    let names_level = op
        .attributes()
        .iter()
        .any(|(name, _)| ["gang", "worker", "vector"].iter().any(|level| name.starts_with(level)));
    if let Some(devices) = op.attribute("seq")
        && names_level
        && op.ancestors().any(|outer| outer.is("acc.serial"))
        && !op.has_attribute("auto_")
    {
        op.remove_attribute("seq");
        op.set_attribute("auto_", devices);
    }
}
