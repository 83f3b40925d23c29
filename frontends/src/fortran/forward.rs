//! A load whose value is known gives way to that value, so that subscripts show what they are.

use std::collections::HashMap;
use std::rc::Rc;

use pragmata_dialects::ir::{Block, Op, Value};
use pragmata_passes::rewrite::builder::Builder;

use super::cell::{Cell, Event};
use super::constructs::is_construct;
use super::fir;
use super::independence::scalars_of;
use crate::fortran::fir::build::FirBuilder;

pub fn forward_stores(scope: Op<'_>) {
    forward_within(scope, &mut Known::new());
}

/// Each cell whose value is known, with that value.
type Known<'c> = HashMap<Value<'c>, (Rc<Cell<'c>>, Value<'c>)>;

fn forget_changes<'c>(known: &mut Known<'c>, ops: &[Op<'c>]) {
    known.retain(|_, (cell, _)| !ops.iter().any(|op| cell.may_change_in(*op)));
}

/// Forwards values within the regions of `op`, given those that are known ahead of it.
fn forward_within<'c>(op: Op<'c>, known: &mut Known<'c>) {
    let before = op.is("fir.if").then(|| known.clone());
    forget_changes(known, &[op]);
    for variable in if is_construct(op) { scalars_of(op) } else { Vec::new() } {
        let is_steady = |cell: &Cell<'c>| {
            !cell.may_change_in(op)
                && fir::users(variable, op).iter().any(|user| user.is("fir.load"))
        };
        if !known.contains_key(&variable)
            && !fir::is_declared(variable, &["optional"])
            && let Some(cell) = Cell::of(variable).filter(is_steady)
        {
            known.insert(variable, (cell.into(), Builder::before(op).read(variable)));
        }
    }
    for region in op.regions() {
        let blocks = region.blocks();
        let Some((entry, others)) = blocks.split_first() else { continue };
        let mut inside = before.clone().unwrap_or_else(|| known.clone());
        forward(*entry, &mut inside);
        forget_changes(&mut inside, &Vec::from_iter(others.iter().flat_map(|block| block.ops())));
        others.iter().for_each(|block| forward(*block, &mut inside.clone()));
    }
}

fn forward<'c>(block: Block<'c>, known: &mut Known<'c>) {
    for op in block.ops() {
        if !op.regions().is_empty() {
            forward_within(op, known);
            continue;
        }
        known.retain(|_, (cell, _)| cell.event(op).is_none_or(|event| event == Event::Read));
        let (variable, value) = match op.name() {
            "fir.load" => (op.operand(0), op.result(0)),
            "fir.store" => (op.operand(1), op.operand(0)),
            _ => continue,
        };
        match known.get(&variable) {
            Some((_, value)) => op.replace_with(&[*value]),
            None => known.extend(Cell::of(variable).map(|cell| (variable, (cell.into(), value)))),
        }
    }
}
