//! Inlines functions on tensors, where a call would stop fusion or allocate in a loop.

use pragmata_dialects::prelude::*;

use crate::analysis::calls::{
    Signature, addressed, callee, calls_of, is_exported, is_too_much_to_inline, reachable,
};
use crate::analysis::loops::Loop;
use crate::rewrite::inline::{can_inline, inline, inline_region};

/// The operations of a function that is inlined however often it is called.
const SMALL: usize = 64;

pub fn inline_helpers(root: Op<'_>) {
    if is_too_much_to_inline(root) {
        return;
    }
    let mut pending = root.find_all(func::CallOp);
    let mut inlined = Vec::new();
    while let Some(call) = pending.pop() {
        if let Some(function) = callee(call).filter(|it| pays(call, *it)) {
            let frame = inline(call, function);
            pending.extend(frame.find_all(func::CallOp));
            inline_region(frame);
            inlined.extend((!inlined.contains(&function)).then_some(function));
        }
    }
    let addressed = addressed(root);
    let is_dead = |it: Op<'_>| !is_exported(it) && calls_of(it).is_empty();
    for function in inlined.into_iter().filter(|it| !addressed.contains(it)) {
        if is_dead(function) {
            function.erase();
        }
    }
}

fn pays<'c>(call: Op<'c>, function: Op<'c>) -> bool {
    // An orphaned loop takes its level from its function.
    let is_free = function.is(func::FuncOp)
        && Signature::of(function).has_tensors()
        && can_inline(call, function)
        && function.blocks().len() == 1
        && !function.has_attribute("no_inline")
        && !function.visit().any(|op| op.is(hint::DeferredOp) || op.is(oacc::RoutineOp))
        && !function.has_attribute(oacc::ROUTINE);
    let body = if is_free { reachable(function) } else { return false };
    body.iter().all(|op| callee(*op) != Some(function))
        && (body.len() <= SMALL || Loop::around(call).is_some() || calls_of(function).len() == 1)
}
