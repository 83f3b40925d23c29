//! `--cache-to-marks`: replaces each `cache` operation by the plain one, marked with its policies.

use std::collections::HashMap;

use melior::ir::Location;
use pragmata_dialects::cache::controls;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{AttributeExt, ContextExt, LocationExt, Op, TypeExt, Use, types_of};

use super::promises;
use crate::analysis::alias::uses_through_views;
use crate::analysis::calls::{callee, has_body};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::storage::copy_by_loops;
use crate::rewrite::symbols::{fresh_name, private_copy};
use crate::support::atomics::KINDS;
use crate::support::cache_policy::{Policy, is_controlled, locality, policies};
use crate::support::report::{Report, Status};

pub fn to_marks(root: Op<'_>) -> Result<(), Reported> {
    let mut report = Report::of(root);
    let mut calls = Vec::new();
    for op in root.walk().into_iter().filter(|op| op.dialect() == "cache") {
        let id = report.register(op);
        let policies =
            Vec::from_iter(controls(op)?.into_iter().map(|control| Policy::new(id, control)));
        if policies.is_empty() {
            report.record_for(id, "", Status::Applied, "it asks for nothing");
        }
        calls.extend(
            make_plain(op, &policies)
                .filter(|plain| plain.is("func.call") && !policies.is_empty())
                .map(|call| (id, call)),
        );
    }
    let mut versions = HashMap::new();
    for (id, call) in calls {
        if !pass_on(call, root, &mut versions) {
            report.record_for(
                id,
                "",
                Status::Refused,
                "the function makes no such access without a policy of its own",
            );
        }
    }
    promises::refuse_broken(root, &mut report);
    report.store(root);
    Ok(())
}

fn marked<'c>(op: Op<'c>, policies: impl IntoIterator<Item = Policy>) -> Location<'c> {
    policies.into_iter().fold(op.location(), |location, policy| policy.mark(op.context(), location))
}

/// Returns the plain operation, unless that is a nest of loops.
fn make_plain<'c>(op: Op<'c>, policies: &[Policy]) -> Option<Op<'c>> {
    if op.is("cache.copy") {
        copy_by_loops(
            op,
            [false, true].map(|writes| {
                marked(op, policies.iter().copied().filter(|policy| policy.writes == writes))
            }),
        );
        return None;
    }
    let (context, place) =
        (op.context(), Builder::before(op).located(marked(op, policies.iter().copied())));
    let draft = match op.name() {
        "cache.load" => place.op("memref.load"),
        "cache.store" => place.op("memref.store"),
        "cache.vector_load" => place.op("vector.load"),
        "cache.vector_store" => place.op("vector.store"),
        "cache.call" => place.op("func.call").attributes_from(op, &["callee"]),
        "cache.prefetch" => place.prefetch(false, locality(policies)),
        _ => {
            let written = op.attribute("kind").and_then(|kind| kind.as_str());
            let kind = KINDS
                .iter()
                .position(|kind| Some(kind.trim_start_matches("arith.")) == written)
                .expect("a verified kind");
            place.op("memref.atomic_rmw").attribute("kind", context.integer(kind as i64))
        }
    };
    let plain = draft.operands(&op.operands()).results(&types_of(&op.results())).build();
    op.replace_with(&plain.results());
    Some(plain)
}

/// The name of the version of a function for some policies.
type Versions<'c> = HashMap<(Op<'c>, Vec<Policy>), String>;

/// Has `call` go to a version of its function whose accesses have the call's policies, and says
/// whether any has. A call of a function without a body keeps them.
fn pass_on<'c>(call: Op<'c>, root: Op<'c>, versions: &mut Versions<'c>) -> bool {
    let Some(function) = callee(call).filter(|function| has_body(*function)) else { return true };
    let (context, wanted) = (call.context(), policies(call.location()));
    call.set_location(call.location().without_marks());
    if let Some(name) = versions.get(&(function, wanted.clone())) {
        call.set_attribute("callee", context.symbol(name));
        return true;
    }
    let name = fresh_name(root, &format!("{}.cache", function.symbol_name().unwrap_or("")));
    let version = private_copy(function, &name);
    call.set_attribute("callee", context.symbol(&name));
    versions.insert((function, wanted.clone()), name);

    let is_ranked = |op: &Op| op.operands().iter().all(|each| each.ty().as_memref().is_some());
    version
        .find_all("memref.copy")
        .into_iter()
        .filter(is_ranked)
        .for_each(|copy| copy_by_loops(copy, [copy.location(); 2]));
    let taken = version.select(is_controlled);
    let (mut is_used, mut calls) = (false, Vec::new());
    for policy in wanted {
        for Use { user, index } in uses_through_views(version.body().argument(policy.operand)) {
            let is_meant = user.is("func.call") || writes(user) == Some(policy.writes);
            if is_meant && !taken.contains(&user) {
                user.set_location(marked(user, [Policy { operand: index, ..policy }]));
                is_used |= !user.is("func.call");
                calls.extend((user.is("func.call") && !calls.contains(&user)).then_some(user));
            }
        }
    }
    calls.extend(taken.into_iter().filter(|op| op.is("func.call")));
    calls.into_iter().fold(is_used, |is_used, call| pass_on(call, root, versions) | is_used)
}

/// Whether an access takes the policies of stores or those of loads.
fn writes(op: Op<'_>) -> Option<bool> {
    match op.name() {
        "memref.load" | "vector.load" | "memref.prefetch" => Some(false),
        "memref.store" | "vector.store" | "memref.atomic_rmw" | "memref.generic_atomic_rmw" => {
            Some(true)
        }
        _ => None,
    }
}
