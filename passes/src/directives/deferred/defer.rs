//! Replaces the directives of a function by what stands for them.

use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::clause::{self, CLAUSES, Clause};
use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use super::form::{
    ATTRIBUTES, FRAMED, NAME, is_loop_construct, move_regions, stand_in_of, stands_for,
};
use crate::analysis::alias::mixed;
use crate::analysis::loops::Loop;
use crate::analysis::structured::has_tensors;
use crate::directives::hint::seal::{check, name_closest_loops};
use crate::directives::linalg::{hints_on, lift_hints, named_by};
use crate::rewrite::builder::Builder;
use crate::rewrite::inline::wrap_all_in_region;
use crate::support::layout::DYNAMIC;
use crate::support::report::{Report, id_of, is_directive};

pub fn defer<'c>(function: Op<'c>, report: &mut Report<'c>) -> Result<(), Reported> {
    let is_sealed = |op: &Op| {
        is_directive(*op) && id_of(*op).is_some()
            || matches!(op.opcode(), oacc::LaunchOp | oacc::NestOp)
    };
    if let Some(op) = function.visit().find(is_sealed) {
        let error = op.error(
            "unsupported",
            "a directive that is sealed or imported cannot share a function with tensors",
        );
        return Err(error
            .help("write it in the oacc dialect, or run --one-shot-bufferize first")
            .into());
    }
    lift_hints(function);
    pragmata_dialects::diagnostic::emit_all(check(function))?;
    name_closest_loops(function);
    for names in function.find_all(hint::LoopsOp) {
        frame_structured(names)?;
    }
    function
        .select(|op| is_directive(op) && !op.is(oacc::RoutineOp))
        .into_iter()
        .for_each(|op| report.reserve(op));
    for op in function.walk().into_iter().rev() {
        match op.dialect() {
            "oacc" if matches!(op.opcode(), oacc::YieldOp | oacc::RoutineOp) => {}
            "oacc" if !op.regions().is_empty() => defer_construct(op)?,
            "oacc" | "hint" if !op.is(hint::DeferredOp) => hide(op),
            _ if op.is(feature::IfOp) => defer_guard(op),
            _ => {}
        }
    }
    pin_loops(function);
    Ok(())
}

fn stand_in<'c>(b: Builder<'c>, op: Op<'c>, results: &[Value<'c>]) -> Op<'c> {
    let context = op.context();
    (b.located(op.location()).op(hint::DeferredOp::with(&op.operands())))
        .attribute(NAME, context.string(op.name()))
        .attribute(ATTRIBUTES, context.dictionary(op.attributes()))
        .results(&types_of(results))
        .build()
}

/// Keeps an operation that has no regions from upstream's passes.
pub fn hide(op: Op<'_>) {
    op.replace_with(&stand_in(Builder::before(op), op, &op.results()).results());
}

fn opaque<'c>(b: Builder<'c>, value: Value<'c>) -> Value<'c> {
    match value.defined_by(hint::DeferredOp) {
        Some(op) if !op.has_attribute(NAME) => value,
        _ => b.op(hint::DeferredOp::with(&[value])).value(value.ty()),
    }
}

/// Gives an operation and its hints a region, which no fusion crosses.
fn frame_structured(names: Op<'_>) -> Result<(), Reported> {
    let (op, hints) = (named_by(names)?.op, hints_on(names));
    if let Some(stray) = hints
        .iter()
        .find(|it| !std::iter::successors(Some(**it), |it| it.next()).any(|it| it == op))
    {
        let error =
            stray.error("hint-needs-loop", "this hint stands apart from the names of its loops");
        return Err(error.help("put it between hint.loops and the operation").into());
    }
    let all = [vec![names], hints, vec![op]].concat();
    all.iter().for_each(|it| it.move_before(op));
    wrap_all_in_region(&all).set_attribute("no_inline", Attribute::unit(op.context()));
    Ok(())
}

fn replace_by_frame<'c>(op: Op<'c>, frame: Op<'c>) {
    move_regions(op, frame, scf::YieldOp);
    let marker = stand_in(Builder::at_start(frame.body(), op.location()), op, &[]);
    marker.set_attribute(FRAMED, Attribute::unit(op.context()));
    op.replace_with(&frame.results());
}

fn defer_construct(op: Op<'_>) -> Result<(), Reported> {
    let directive = Directive::of(op).expect("a verified construct");
    if let Some(tensor) = op.operands().into_iter().find(|it| it.ty().is_tensor()) {
        let error = op.error(
            "unsupported",
            format!("a clause names a {}, which is a value and no variable", tensor.ty()),
        );
        return Err(error
            .help("leave it out, since tensors reach a construct by themselves")
            .into());
    }
    let head = Builder::at_start(op.body(), op.location());
    for variable in directive.variables() {
        // Else CSE could take a view of the original for one of the copy.
        let own = opaque(head, variable.value);
        variable.value.replace_within(op, own);
        own.definition().inspect(|it| it.set_operands(&[variable.value]));
    }
    let draft = Builder::before(op).op(scf::ExecuteRegionOp).results(&types_of(&op.results()));
    let (is_redundant, has_variables) =
        (op.is(oacc::ParallelOp) && has_tensors(op), !directive.variables().is_empty());
    if is_redundant && has_variables {
        let error = op
            .error("unsupported", "oacc.parallel cannot have both tensors and copies of variables");
        return Err(error.help("move the clause to the loop, or write oacc.parallel_loop").into());
    }
    let frame = draft.attribute("no_inline", Attribute::unit(op.context())).regions(1).build();
    replace_by_frame(op, frame);
    if is_redundant {
        run_once(frame);
    }
    Ok(())
}

/// Makes `kernels` of a `parallel` construct. A tensor is whole before it is read, so gangs could neither
/// compute it redundantly nor go on without waiting.
fn run_once(frame: Op<'_>) {
    let context = frame.context();
    stand_in_of(frame)
        .inspect(|it| it.set_attribute(NAME, context.string(&oacc::KernelsOp.to_string())));
    for inner in frame.select(|it| stands_for(it) == Some(oacc::LoopOp)) {
        let mut attributes =
            inner.attribute(ATTRIBUTES).and_then(|it| it.fields()).unwrap_or_default();
        for (_, list) in attributes.iter_mut().filter(|(name, _)| *name == CLAUSES) {
            let mut clauses = clause::decode(*list, inner.operands()).unwrap_or_default();
            if clauses.iter().all(|it| !matches!(it.name, "seq" | "auto" | "independent")) {
                clauses.insert(0, Clause::new("independent"));
            }
            *list = clause::encode(context, &clauses).0;
        }
        inner.set_attribute(ATTRIBUTES, context.dictionary(attributes));
    }
}

fn defer_guard(op: Op<'_>) {
    let (b, truth) = (Builder::before(op), op.context().int_type(1));
    let condition = b.op(hint::DeferredOp::with(&[b.integer(truth, 1)])).value(truth);
    let draft = b.op(scf::IfOp::with(condition)).results(&types_of(&op.results()));
    replace_by_frame(op, draft.regions(2).build());
}

/// Hides the upper bounds of the loops that a directive may be for.
pub fn pin_loops(function: Op<'_>) {
    let is_construct = |op| stand_in_of(op).and_then(stands_for).is_some_and(is_loop_construct);
    for Loop { op } in Vec::from_iter(function.visit().filter_map(Loop::of)) {
        if !op.ancestors().any(is_construct) && !op.visit().any(|it| it.is(hint::DeferredOp)) {
            continue;
        }
        let b = Builder::before(op);
        let pin = |bounds: Vec<_>| Vec::from_iter(bounds.into_iter().map(|it| opaque(b, it)));
        if let Some(op) = op.dyn_cast::<scf::ForOp>() {
            op.set_upper_bound(opaque(b, op.upper_bound()));
        } else if let Some(op) = op.dyn_cast::<scf::ParallelOp>() {
            op.set_upper_bound(&pin(op.upper_bound()));
        } else if let Some(op) = op.dyn_cast::<scf::ForallOp>() {
            let bounds = mixed(*op, "staticUpperBound", op.dynamic_upper_bound()).into_iter();
            let bounds = pin(bounds.map(|it| it.map_or_else(|it| it, |n| b.index(n))).collect());
            let marks = DenseI64ArrayAttribute::new(op.context(), &vec![DYNAMIC; bounds.len()]);
            op.set_dynamic_upper_bound(&bounds);
            op.set_attribute("staticUpperBound", marks.into());
        }
    }
}
