//! Brings compute constructs into the shape that a kernel needs.

use std::collections::HashSet;

use melior::ir::Attribute;
use pragmata_dialects::clause::{self, Clause};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value, types_of};
use pragmata_dialects::oacc::Directive;

use super::host::Host;
use crate::analysis::alias::root;
use crate::analysis::calls::{addressed, callee, has_body, is_function, reachable};
use crate::analysis::dataflow::is_invariant;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::directives::set_clauses;
use crate::rewrite::inline::inline;
use crate::rewrite::motion::{hoist, remove_dead_code};
use crate::rewrite::storage::copy_by_loops;
use crate::support::report::Status;

/// Marks a launch that stands for a whole function, and takes its name.
pub const WHOLE_FUNCTION: &str = "oacc.whole_function";

/// In a module with no compute construct, runs each public function that no other calls as if it
/// were a `serial` one.
pub fn offload_whole_functions(root: Op<'_>) {
    if !root.find_all("oacc.launch").is_empty() {
        return;
    }
    let called: HashSet<_> = root.walk().into_iter().filter_map(callee).collect();
    for function in root.find_all("func.func") {
        let is_public =
            function.attribute("sym_visibility").is_none_or(|how| how.as_str() == Some("public"));
        if !is_public || !has_body(function) || called.contains(&function) {
            continue;
        }
        let (statements, end) = (function.body().statements(), function.body().terminator());
        let place = Builder::before(end).located(function.location());
        let draft = place.op("oacc.launch").clauses(&[Clause::new("serial")]).regions(1);
        let draft = draft.attribute(WHOLE_FUNCTION, Attribute::unit(root.context()));
        let launch = draft.results(&types_of(&end.operands())).build();
        let (inside, _) = place.enter(launch.region(0), &[]);
        statements.into_iter().for_each(|op| inside.take(op));
        inside.op("oacc.yield").operands(&end.operands()).build();
        end.set_operands(&launch.results());
    }
}

/// Calls by name wherever the pointer of an indirect call is a constant.
pub fn call_directly(root: Op<'_>) {
    for call in root.find_all("func.call_indirect") {
        let constant = call.operand(0).defined_by("func.constant");
        if let Some(name) = constant.and_then(|op| op.attribute("value")?.as_symbol()) {
            let direct =
                Builder::before(call).call(name, &call.operands()[1..], &types_of(&call.results()));
            call.replace_with(&direct.results());
        }
    }
}

/// The functions that `launches` may call.
pub fn routines_of<'c>(launches: &[Op<'c>]) -> HashSet<Op<'c>> {
    let all = launches.iter().flat_map(|launch| reachable(*launch));
    all.filter(|op| is_function(*op) && has_body(*op)).collect()
}

/// Erases those of `routines` that live on in kernels alone.
pub fn erase_unused<'c>(root: Op<'c>, mut routines: HashSet<Op<'c>>) {
    let others = root
        .body()
        .ops()
        .into_iter()
        .filter(|op| !routines.contains(op) || op.symbol_name() == Some("main"));
    let needed = Vec::from_iter(others.chain(addressed(root)).flat_map(reachable));
    needed.iter().for_each(|op| _ = routines.remove(op));
    routines.into_iter().for_each(Op::erase);
}

/// Makes `if` and `self` a branch between the device and a `serial` copy of `launch`, which is left for the CPU.
pub fn branch_on_condition<'c>(launch: Op<'c>, host: &mut Host<'_, 'c>) {
    let settings =
        Directive::of(launch).expect("a sealed construct").settings(host.offload.device_types());
    let (place, mut conditions) = (Builder::before(launch), Vec::new());
    if let Some(flag) = settings.condition {
        host.report.record(launch, "if", Status::Applied, "when false, the host runs it in order");
        conditions.push(place.truth(flag));
    }
    if let Some(flag) = settings.on_host {
        host.report.record(
            launch,
            "self",
            Status::Adjusted,
            "when true, the host runs it in order",
        );
        let never = || place.integer(launch.context().int_type(1), 0);
        conditions.push(flag.map_or_else(never, |flag| place.not(place.truth(flag))));
    }
    let Some(is_offloaded) = place.all(conditions) else { return };
    let mut clauses = clause::read(launch).unwrap_or_default();
    clauses.retain(|clause| !matches!(clause.name, "if" | "self"));
    set_clauses(launch, &clauses);

    let (branch, [on_device, on_host]) = place.branch(is_offloaded, &types_of(&launch.results()));
    launch.results().into_iter().zip(branch.results()).for_each(|(old, new)| old.replace_with(new));
    let copy = on_host.copy(launch);
    on_host.finish(&copy.results());
    on_device.take(launch);
    on_device.finish(&launch.results());

    clauses.retain(|clause| matches!(clause.name, "private" | "firstprivate" | "reduction"));
    set_clauses(copy, &[vec![Clause::new("serial")], clauses].concat());
    for op in copy.walk().into_iter().rev() {
        match op.dialect() {
            "hint" if op.is("hint.element") => op.replace_with(&[op.operand(0)]),
            "hint" if !op.is("hint.scratch") => op.erase(),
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
        match op.name() {
            "scf.execute_region" if op.blocks().len() == 1 => unwrap("scf.yield"),
            "memref.alloca_scope" => unwrap("memref.alloca_scope.return"),
            "scf.index_switch" => switch_to_branches(op),
            "memref.copy" if op.operands().iter().all(|each| each.ty().as_memref().is_some()) => {
                copy_by_loops(op, [op.location(); 2]);
            }
            "memref.get_global" => op.move_before(scope),
            "memref.reinterpret_cast" if !op.operand(0).is_within(scope) => reach_base(op, scope),
            _ => {}
        }
    }
    remove_dead_code(scope);
}

/// `cast` counts from the base of its source, and only that source's own elements would cross.
fn reach_base<'c>(cast: Op<'c>, scope: Op<'c>) {
    let source = cast.operand(0);
    match source.defined_by("memref.extract_strided_metadata") {
        Some(parts) => cast.set_operand(0, Builder::before(cast).copy(parts).result(0)),
        None if root(source) != source && is_invariant(cast.result(0), scope) => {
            hoist(cast.result(0), scope)
        }
        None => {}
    }
}

fn switch_to_branches(switch: Op<'_>) {
    fn from_case<'c>(
        place: Builder<'c>,
        switch: Op<'c>,
        cases: &[i64],
        first: usize,
    ) -> Vec<Value<'c>> {
        let Some(case) = cases.get(first) else {
            return place.splice(switch.region(0), &[], "scf.yield");
        };
        let matches = place.compare(switch.operand(0), Compare::Equal, place.index(*case));
        let (branch, [yes, no]) = place.branch(matches, &types_of(&switch.results()));
        yes.finish(&yes.splice(switch.region(first + 1), &[], "scf.yield"));
        no.finish(&from_case(no, switch, cases, first + 1));
        branch.results()
    }
    let cases = switch.attribute("cases").and_then(|cases| cases.as_integers()).unwrap_or_default();
    switch.replace_with(&from_case(Builder::before(switch), switch, &cases, 0));
}
