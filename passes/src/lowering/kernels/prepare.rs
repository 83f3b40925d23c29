//! Normalizes compute constructs into the form that a kernel needs.

use std::collections::HashSet;

use pragmata_dialects::clause::{self, Clause};
use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use super::host::Host;
use crate::analysis::alias::root;
use crate::analysis::calls::{addressed, callee, has_body, is_function, is_public, reachable};
use crate::analysis::dataflow::is_invariant;
use crate::rewrite::builder::Builder;
use crate::rewrite::dead_code::remove_dead_code;
use crate::rewrite::directives::set_clauses;
use crate::rewrite::hoist::hoist;
use crate::rewrite::inline::inline;
use crate::rewrite::storage::copy_by_loops;
use crate::support::report::Status;

/// Marks a launch that stands for a whole function, and takes its name.
pub const WHOLE_FUNCTION: &str = "oacc.whole_function";

/// In a module with no compute construct, runs each public function that no other calls as if it
/// were a `serial` one.
pub fn offload_whole_functions(root: Op<'_>) {
    if !root.find_all(oacc::LaunchOp).is_empty() {
        return;
    }
    let called: HashSet<_> = root.walk().into_iter().filter_map(callee).collect();
    for function in root.find_all(func::FuncOp) {
        // Other modules can call a `nested` function, but a host cannot launch it.
        let visibility = function.attribute("sym_visibility").and_then(|it| it.as_str());
        if !is_public(function) || visibility == Some("nested") || called.contains(&function) {
            continue;
        }
        let (statements, end) = (function.body().statements(), function.body().terminator());
        let b = Builder::before(end).located(function.location());
        let draft = b.op(oacc::LaunchOp).clauses(&[Clause::new("serial")]).regions(1);
        let draft = draft.attribute(WHOLE_FUNCTION, Attribute::unit(root.context()));
        let launch = draft.results(&types_of(&end.operands())).build();
        let (inside, _) = b.enter(launch.region(0), &[]);
        statements.into_iter().for_each(|op| inside.move_here(op));
        inside.op(oacc::YieldOp::with(&end.operands())).build();
        end.set_operands(&launch.results());
    }
}

/// Calls by name wherever the pointer of an indirect call is a constant.
pub fn devirtualize_calls(root: Op<'_>) {
    for call in root.all::<func::CallIndirectOp>() {
        let constant = call.callee().defined_by(func::ConstantOp);
        if let Some(name) = constant.and_then(|op| op.attribute("value")?.as_symbol()) {
            let types = types_of(&call.results());
            let direct = Builder::before(*call).call(name, &call.callee_operands(), &types);
            call.replace_with(&direct.results());
        }
    }
}

/// The functions that `launches` may call.
pub fn routines_of<'c>(launches: &[Op<'c>]) -> HashSet<Op<'c>> {
    let all = launches.iter().flat_map(|launch| reachable(*launch));
    all.filter(|op| is_function(*op) && has_body(*op)).collect()
}

/// Erases those of `routines` that only kernels called, and that have been inlined there.
pub fn erase_unused<'c>(root: Op<'c>, mut routines: HashSet<Op<'c>>) {
    let is_root = |op: &Op<'c>| !routines.contains(op) || op.symbol_name() == Some("main");
    let others = root.body().ops().into_iter().filter(is_root);
    let needed = Vec::from_iter(others.chain(addressed(root)).flat_map(reachable));
    needed.iter().for_each(|op| _ = routines.remove(op));
    routines.into_iter().for_each(Op::erase);
}

/// Lowers `if` and `self` to a branch between `launch` and a `serial` copy of it for the CPU.
pub fn branch_on_condition<'c>(launch: Op<'c>, host: &mut Host<'_, 'c>) {
    let settings =
        Directive::of(launch).expect("a sealed construct").settings(host.offload.device_types());
    let (b, mut conditions) = (Builder::before(launch), Vec::new());
    if let Some(flag) = settings.condition {
        host.report.record(launch, "if", Status::Applied, "when false, the host runs it in order");
        conditions.push(b.nonzero(flag));
    }
    if let Some(flag) = settings.on_host {
        let detail = "when true, the host runs it in order";
        host.report.record(launch, "self", Status::Adjusted, detail);
        let never = || b.integer(launch.context().int_type(1), 0);
        conditions.push(flag.map_or_else(never, |flag| b.not(b.nonzero(flag))));
    }
    let Some(is_offloaded) = b.all(conditions) else { return };
    let mut clauses = clause::read(launch).unwrap_or_default();
    clauses.retain(|clause| !matches!(clause.name, "if" | "self"));
    set_clauses(launch, &clauses);

    let (branch, [on_device, on_host]) = b.branch(is_offloaded, &types_of(&launch.results()));
    launch.results().into_iter().zip(branch.results()).for_each(|(old, new)| old.replace_with(new));
    let copy = on_host.copy(launch);
    on_host.scf_yield(&copy.results());
    on_device.move_here(launch);
    on_device.scf_yield(&launch.results());

    clauses.retain(|clause| matches!(clause.name, "private" | "firstprivate" | "reduction"));
    set_clauses(copy, &[vec![Clause::new("serial")], clauses].concat());
    for op in copy.walk().into_iter().rev() {
        match op.dialect() {
            _ if let Some(op) = op.dyn_cast::<hint::ElementOp>() => {
                op.replace_with(&[op.address()])
            }
            "hint" if !op.is(hint::ScratchOp) => op.erase(),
            _ => op.remove_attribute("id"),
        }
    }
}

/// Leaves `scf.for`, `scf.while`, `scf.if` and sealed loops as the only control flow in `scope`,
/// and no global or call with a body.
pub fn simplify(scope: Op<'_>) {
    let inlinable =
        |op| callee(op).filter(|function| has_body(*function)).map(|function| (op, function));
    while let Some((call, function)) = scope.walk().into_iter().find_map(inlinable) {
        inline(call, function);
    }
    for op in scope.walk().into_iter().skip(1).rev() {
        let unwrap = |exit| op.replace_with(&Builder::before(op).splice(op.region(0), &[], exit));
        match op.opcode() {
            scf::ExecuteRegionOp if op.blocks().len() == 1 => unwrap(scf::YieldOp),
            memref::AllocaScopeOp => unwrap(memref::AllocaScopeReturnOp),
            scf::IndexSwitchOp => switch_to_branches(op.cast()),
            memref::CopyOp if op.operands().iter().all(|each| each.ty().as_memref().is_some()) => {
                copy_by_loops(op, [op.location(); 2]);
            }
            memref::GetGlobalOp => op.move_before(scope),
            memref::ReinterpretCastOp => capture_base(op.cast(), scope),
            _ => {}
        }
    }
    remove_dead_code(scope);
}

/// Makes the kernel capture the right memref for `cast`. Its offset counts from the base of its
/// source, but capturing that source would copy only the source's own elements to the device.
fn capture_base<'c>(cast: memref::ReinterpretCastOp<'c>, scope: Op<'c>) {
    let (source, view) = (cast.source(), cast.result(0));
    match source.defined_by(memref::ExtractStridedMetadataOp) {
        _ if source.is_within(scope) => {}
        Some(metadata) => cast.set_source(Builder::before(*cast).copy(metadata).result(0)),
        None if root(source) != source && is_invariant(view, scope) => hoist(view, scope),
        None => {}
    }
}

fn switch_to_branches(switch: scf::IndexSwitchOp<'_>) {
    let cases = switch.attribute("cases").and_then(|cases| cases.as_integers()).unwrap_or_default();
    let cases = Vec::from_iter(cases.into_iter().zip(switch.regions().into_iter().skip(1)));
    switch.replace_with(&if_chain(Builder::before(*switch), switch, &cases));
}

fn if_chain<'c>(
    b: Builder<'c>,
    switch: scf::IndexSwitchOp<'c>,
    cases: &[(i64, Region<'c>)],
) -> Vec<Value<'c>> {
    let [(case, region), rest @ ..] = cases else {
        return b.splice(switch.default_region(), &[], scf::YieldOp);
    };
    let matches = b.compare(switch.arg(), CmpI::Eq, b.index(*case));
    let (branch, [yes, no]) = b.branch(matches, &types_of(&switch.results()));
    yes.scf_yield(&yes.splice(*region, &[], scf::YieldOp));
    no.scf_yield(&if_chain(no, switch, rest));
    branch.results()
}
