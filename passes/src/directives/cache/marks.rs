//! `--cache-to-marks`: replaces each `cache` operation by the plain one, marked with its policies.

use std::collections::HashMap;

use pragmata_dialects::cache::controls;
use pragmata_dialects::prelude::*;

use super::promises;
use crate::analysis::alias::uses_through_views;
use crate::analysis::calls::{callee, has_body};
use crate::rewrite::builder::Builder;
use crate::rewrite::storage::copy_by_loops;
use crate::rewrite::symbols::{fresh_name, private_copy};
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
        let call = make_plain(op, &policies).filter(|plain| plain.is(func::CallOp));
        calls.extend(call.filter(|_| !policies.is_empty()).map(|call| (id, call)));
    }
    let mut versions = HashMap::new();
    for (id, call) in calls {
        if !propagate(call, root, &mut versions) {
            let why = "the function makes no such access without a policy of its own";
            report.record_for(id, "", Status::Refused, why);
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
    if op.is(cache::CopyOp) {
        let of_kind = |writes| policies.iter().copied().filter(move |each| each.writes == writes);
        copy_by_loops(op, [false, true].map(|writes| marked(op, of_kind(writes))));
        return None;
    }
    let b = Builder::before(op).located(marked(op, policies.iter().copied()));
    let with_same_operands = |opcode| b.op(opcode).operands(&op.operands());
    let draft = match op.opcode() {
        cache::LoadOp => with_same_operands(memref::LoadOp),
        cache::StoreOp => with_same_operands(memref::StoreOp),
        cache::VectorLoadOp => with_same_operands(vector::LoadOp),
        cache::VectorStoreOp => with_same_operands(vector::StoreOp),
        cache::CallOp => with_same_operands(func::CallOp).attributes_from(op, &["callee"]),
        cache::PrefetchOp => b.prefetch(&op.operands(), false, locality(policies)),
        _ => {
            let written = op.attribute("kind").and_then(|kind| kind.as_str());
            let kind = arith::AtomicRMWKind::ALL.iter().find(|it| Some(it.spelling()) == written);
            let kind = op.context().integer(*kind.expect("a verified kind") as i64);
            with_same_operands(memref::AtomicRMWOp).attribute("kind", kind)
        }
    };
    let plain = draft.results(&types_of(&op.results())).build();
    op.replace_with(&plain.results());
    Some(plain)
}

/// The name of the version of a function for some policies.
type Versions<'c> = HashMap<(Op<'c>, Vec<Policy>), String>;

/// Redirects `call` to a copy of its callee whose accesses have the call's policies, and returns
/// whether any access took one. A call of a function without a body keeps its policies.
fn propagate<'c>(call: Op<'c>, root: Op<'c>, versions: &mut Versions<'c>) -> bool {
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
    for copy in version.find_all(memref::CopyOp).into_iter().filter(is_ranked) {
        copy_by_loops(copy, [copy.location(); 2]);
    }
    let controlled = version.select(is_controlled);
    let (mut is_used, mut calls) = (false, Vec::new());
    for policy in wanted {
        for Use { user, index } in uses_through_views(version.body().argument(policy.operand)) {
            let applies = user.is(func::CallOp) || writes(user) == Some(policy.writes);
            if applies && !controlled.contains(&user) {
                user.set_location(marked(user, [Policy { operand: index, ..policy }]));
                is_used |= !user.is(func::CallOp);
                calls.extend((user.is(func::CallOp) && !calls.contains(&user)).then_some(user));
            }
        }
    }
    calls.extend(controlled.into_iter().filter(|op| op.is(func::CallOp)));
    calls.into_iter().fold(is_used, |is_used, call| propagate(call, root, versions) | is_used)
}

/// Whether an access takes the policies of stores or those of loads.
pub fn writes(op: Op<'_>) -> Option<bool> {
    match op.opcode() {
        memref::LoadOp | vector::LoadOp | memref::PrefetchOp => Some(false),
        memref::StoreOp | vector::StoreOp | memref::AtomicRMWOp | memref::GenericAtomicRMWOp => {
            Some(true)
        }
        _ => None,
    }
}
