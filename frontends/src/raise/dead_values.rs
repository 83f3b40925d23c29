//! Removes dead code, and with it the values that loops and branches only pass around.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::dataflow::Slice;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;

use super::locations::VARIABLE;
use super::marker::Marker;

/// The operands that `value` may come from, if it is a result or an argument of a `for` or an `if`.
fn sources(value: Value<'_>) -> Option<Vec<Use<'_>>> {
    let op = value.definition().unwrap_or(value.block().owner());
    let index = value.position().checked_sub(usize::from(value.definition().is_none()))?;
    let mut all = Vec::from_iter(op.blocks().iter().map(|it| Use { user: it.terminator(), index }));
    match op.opcode() {
        scf::ForOp => {
            all.push(Use { user: op, index: index + op.operand_count() - op.results().len() })
        }
        scf::IfOp => {}
        _ => return None,
    }
    Some(all)
}

fn is_removable(op: Op<'_>) -> bool {
    op.regions().is_empty()
        && !op.results().is_empty()
        && !op.has_attribute(VARIABLE)
        && op.is_effect_free()
}

/// The operands of `op` that are needed even if none of its results is.
fn roots(op: Op<'_>) -> Vec<Value<'_>> {
    let passes_on =
        op.is(scf::YieldOp) && matches!(op.block().owner().opcode(), scf::ForOp | scf::IfOp);
    match op.opcode() {
        scf::ForOp => Loop { op }.bounds(),
        _ if passes_on || is_removable(op) => Vec::new(),
        _ => op.operands(),
    }
}

pub fn remove(unit: Op<'_>) {
    forget_carried_variables(unit);
    let (mut live, mut pending) = (HashSet::new(), Vec::from_iter(unit.visit().flat_map(roots)));
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            let passed = sources(value).into_iter().flatten();
            pending.extend(passed.map(|each| each.user.operand(each.index)));
            let op = value.definition().filter(|op| is_removable(*op));
            pending.extend(op.into_iter().flat_map(Op::operands));
        }
    }
    let mut shrinking = Vec::new();
    for op in unit.select(|op| matches!(op.opcode(), scf::ForOp | scf::IfOp)) {
        let is_dead = |result: &Value| {
            let is_read = || live.contains(&op.body().argument(result.position() + 1));
            !(live.contains(result) || op.is(scf::ForOp) && is_read())
        };
        let dead = Vec::from_iter(op.results().into_iter().filter(is_dead));
        for result in &dead {
            let filler = Builder::before(op).poison(result.ty());
            let passed = sources(*result).into_iter().flatten();
            passed.for_each(|each| each.user.set_operand(each.index, filler));
        }
        shrinking.extend((!dead.is_empty()).then_some((op, dead)));
    }
    sweep(unit);
    shrinking.into_iter().for_each(|(op, dead)| drop_results(op, &dead));
    sweep(unit);
}

fn sweep(unit: Op<'_>) {
    for op in unit.walk().into_iter().rev() {
        if is_removable(op) && op.is_unused() {
            op.erase();
        }
    }
}

/// A debugger's look at a partial result would keep a loop from being shared.
fn forget_carried_variables(unit: Op<'_>) {
    let shown = unit.select(|op| op.has_attribute(VARIABLE));
    if shown.is_empty() {
        return;
    }
    let has_directive = |op: &Op| Marker::of_loop(*op).is_some();
    let loops = unit.find_all(scf::ForOp).into_iter().filter(has_directive);
    let carried = Vec::from_iter(loops.flat_map(|op| op.body().arguments().split_off(1)));
    let slice = Slice::forward(&carried, unit);
    let is_partial = |op: &Op| op.results().into_iter().any(|result| slice.contains(result));
    Vec::from_iter(shown.into_iter().filter(is_partial)).into_iter().for_each(Op::erase);
}

/// Replaces a `for` or an `if` by one without the unused results `dead`.
fn drop_results<'c>(old: Op<'c>, dead: &[Value<'c>]) {
    let results = old.results();
    let keep = |values: &[Value<'c>]| {
        let pairs = values.iter().zip(&results).filter(|(_, result)| !dead.contains(result));
        Vec::from_iter(pairs.map(|(value, _)| *value))
    };
    let mut operands = old.operands();
    if old.is(scf::ForOp) {
        let inits = operands.split_off(operands.len() - results.len());
        operands.extend(keep(&inits));
        let body = old.body();
        dead.iter().rev().for_each(|it| body.erase_argument(body.argument(it.position() + 1)));
    }
    let draft = Builder::before(old).op(old.opcode()).operands(&operands).attributes_of(old);
    let new = draft.results(&types_of(&keep(&results))).regions(old.regions().len()).build();
    for (region, source) in new.regions().into_iter().zip(old.regions()) {
        region.take_blocks(source);
    }
    for end in new.blocks().into_iter().map(Block::terminator) {
        end.set_operands(&keep(&end.operands()));
    }
    keep(&results).into_iter().zip(new.results()).for_each(|(old, new)| old.replace_with(new));
    old.erase();
}
