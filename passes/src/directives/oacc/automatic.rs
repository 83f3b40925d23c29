//! `--pragmata-auto`: puts each nest that has no directive under `oacc.kernels`.

use std::collections::HashSet;

use pragmata_dialects::hint::Hint;
use pragmata_dialects::oacc::{Compute, Directive};
use pragmata_dialects::prelude::*;

use super::routine::function_of;
use crate::analysis::calls::{is_call, is_function, reachable};
use crate::analysis::loops::Loop;
use crate::analysis::structured::Structured;
use crate::rewrite::builder::Builder;
use crate::rewrite::linalg::to_loops;
use crate::support::report::{SOURCE_TEXT, is_directive};
use crate::support::sides::NEVER_OFFLOADED;

/// What the report shows in place of a directive.
pub const AUTO_FLAG: &str = "--auto";

/// Upstream's lowering of deallocations adds this function, whose loops compare a few addresses.
const DEALLOCATION_HELPER: &str = "dealloc_helper";

/// If the nests `may_offload`, those that no kernel could hold are left to the host.
pub fn add_kernels(root: Op<'_>, may_offload: bool) -> Result<(), Reported> {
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
    let is_own = |op: Op| is_function(op) && op.symbol_name() != Some(DEALLOCATION_HELPER);
    let functions = root.select(|op| is_own(op) && !inner.contains(&op));
    for nest in functions.into_iter().flat_map(|it| outermost_nests(it, &inner, may_offload)) {
        let kernels = wrap_in_kernels(Builder::before(nest), nest);
        if may_offload && nest.visit().any(has_rare_type) {
            kernels.set_attribute(NEVER_OFFLOADED, Attribute::unit(root.context()));
        }
    }
    let structured = Vec::from_iter(root.visit().filter_map(Structured::of));
    for each in
        structured.into_iter().filter(|it| !may_offload && it.rank > 1 && is_left_to_a_gang(it.op))
    {
        let (outermost, context) = (to_loops(each)?[0], root.context());
        let head = Builder::at_start(outermost.body(), outermost.location());
        let hint =
            head.op(hint::LoopOp::with(Some(outermost.iv()))).clauses(&[Hint::Auto.to_clause()]);
        hint.attribute(SOURCE_TEXT, context.string(AUTO_FLAG)).build();
    }
    Ok(())
}

/// Whether it runs within constructs that give it neither lanes nor a schedule.
fn is_left_to_a_gang(op: Op<'_>) -> bool {
    let around =
        Vec::from_iter(op.ancestors().filter_map(Directive::of).filter(|it| !it.is_data()));
    let is_silent = |it: &Directive| {
        !it.has("vector")
            && it.compute() != Some(Compute::Kernels)
            && !it.op.visit().any(|op| op.dialect() == "hint" && !op.has_attribute(SOURCE_TEXT))
    };
    !around.is_empty() && around.iter().all(is_silent)
}

/// Whether it has numbers that some device lacks.
fn has_rare_type(op: Op<'_>) -> bool {
    op.operands().into_iter().chain(op.results()).any(|value| {
        let ty = value.ty().element_or_self();
        match ty.as_complex().unwrap_or(ty) {
            ty if ty.is_float() => !(ty.is_f16() || ty.is_f32() || ty.is_f64()),
            ty => ty.is_integer() && !matches!(ty.integer_width(), Some(1 | 8 | 16 | 32 | 64)),
        }
    })
}

fn needs_heap(op: Op<'_>) -> bool {
    matches!(op.opcode(), memref::AllocOp | memref::DeallocOp)
        || op.is(memref::AllocaOp) && op.operand_count() > 0
}

/// Those within `parent`, apart from the operations that are `taken` by a construct.
fn outermost_nests<'c>(parent: Op<'c>, taken: &HashSet<Op<'c>>, may_offload: bool) -> Vec<Op<'c>> {
    let within = |op: Op<'c>| match op {
        _ if taken.contains(&op) => Vec::new(),
        _ if is_plain_nest(op) && !(may_offload && op.visit().any(needs_heap)) => vec![op],
        // Its hints are its schedule.
        _ if Loop::of(op).is_some() && op.visit().any(|it| names_loop(it, op)) => Vec::new(),
        _ => outermost_nests(op, taken, may_offload),
    };
    parent.blocks().into_iter().flat_map(Block::ops).flat_map(within).collect()
}

fn names_loop<'c>(hint: Op<'c>, the_loop: Op<'c>) -> bool {
    let is_named =
        |value: &Value<'c>| Loop::of_induction_var(*value).is_some_and(|it| it.op == the_loop);
    hint.dialect() == "hint"
        && (hint.block() == the_loop.body() || hint.operands().iter().any(is_named))
}

/// A loop that calls other loops, carries a buffer or prints stays as it is, and the nests within it count instead.
fn is_plain_nest(op: Op<'_>) -> bool {
    let is_counted = Loop::of(op).is_some_and(|it| !it.is_while());
    let is_structured = op.dialect() == "linalg" && !op.regions().is_empty();
    let repeats = |it: Op| Loop::of(it).is_some() || it.dialect() == "linalg";
    let calls_loop = |it: Op| is_call(it) && reachable(it).into_iter().any(repeats);
    let is_foreign = |it: Op| matches!(it.dialect(), "acc" | "omp") || it.is(vector::PrintOp);
    (is_counted || is_structured)
        && !op.results().iter().any(|it| it.ty().refers_to_memory())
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
