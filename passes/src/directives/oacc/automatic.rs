//! `--pragmata-auto`: puts each nest that has no directive under `oacc.kernels`.

use std::collections::HashSet;

use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use super::routine::function_of;
use crate::analysis::calls::{is_call, is_function, reachable};
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::support::report::{SOURCE_TEXT, is_directive};

/// What the report shows in place of a directive.
pub const AUTO_FLAG: &str = "--auto";

pub fn add_kernels(root: Op<'_>) -> Result<(), Reported> {
    let mut inner = HashSet::new();
    for op in root.visit().filter(|op| matches!(op.dialect(), "oacc" | "acc" | "omp")) {
        match Directive::of(op) {
            _ if op.is(oacc::RoutineOp) => {
                inner.extend(function_of(op).into_iter().flat_map(reachable))
            }
            Some(directive) if directive.is_data() => {}
            _ if op.regions().is_empty() => {}
            _ => inner.extend(reachable(op)),
        }
    }
    let functions = root.select(|op| is_function(op) && !inner.contains(&op));
    for nest in functions.into_iter().flat_map(|it| outermost_nests(it, &inner)) {
        wrap_in_kernels(Builder::before(nest), nest);
    }
    Ok(())
}

/// Those within `parent`, apart from the operations that are `taken` by a construct.
fn outermost_nests<'c>(parent: Op<'c>, taken: &HashSet<Op<'c>>) -> Vec<Op<'c>> {
    let within = |op: Op<'c>| match op {
        _ if taken.contains(&op) => Vec::new(),
        _ if is_plain_nest(op) => vec![op],
        // Its hints are its schedule.
        _ if Loop::of(op).is_some() && op.visit().any(|it| names_loop(it, op)) => Vec::new(),
        _ => outermost_nests(op, taken),
    };
    parent.blocks().into_iter().flat_map(Block::ops).flat_map(within).collect()
}

fn names_loop<'c>(hint: Op<'c>, the_loop: Op<'c>) -> bool {
    let is_named =
        |value: &Value<'c>| Loop::of_induction_var(*value).is_some_and(|it| it.op == the_loop);
    hint.dialect() == "hint"
        && (hint.block() == the_loop.body() || hint.operands().iter().any(is_named))
}

/// A loop that calls other loops or prints stays as it is, and the nests within it count instead.
fn is_plain_nest(op: Op<'_>) -> bool {
    let is_counted = Loop::of(op).is_some_and(|it| !it.is_while());
    let is_structured = op.dialect() == "linalg" && !op.regions().is_empty();
    let repeats = |it: Op| Loop::of(it).is_some() || it.dialect() == "linalg";
    let calls_loop = |it: Op| is_call(it) && reachable(it).into_iter().any(repeats);
    let is_foreign = |it: Op| matches!(it.dialect(), "acc" | "omp") || it.is(vector::PrintOp);
    (is_counted || is_structured)
        && !op.visit().any(|it| is_directive(it) || is_foreign(it) || calls_loop(it))
}

/// `b` stands ahead of `nest`.
pub fn wrap_in_kernels<'c>(b: Builder<'c>, nest: Op<'c>) -> Op<'c> {
    let draft = b.op(oacc::KernelsOp).clauses(&[]).results(&types_of(&nest.results()));
    let kernels = draft.attribute(SOURCE_TEXT, b.context().string(AUTO_FLAG)).regions(1).build();
    nest.replace_uses(&kernels.results());
    let (inside, _) = b.enter(kernels.region(0), &[]);
    inside.move_here(nest);
    inside.op(oacc::YieldOp::with(&nest.results())).build();
    kernels
}
