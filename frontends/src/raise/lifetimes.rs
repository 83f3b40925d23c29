//! Moves each variable from the entry of its unit to where its lifetime starts, so that each gang or
//! each iteration has its own.

use pragmata_dialects::prelude::*;
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::marks::SCOPED;

use super::directive::Directive;
use super::marker::{Kind, Marker};

pub fn place_variables(unit: Op<'_>) {
    for begin in Marker::find_all(unit, Kind::Construct) {
        let region = begin.fields::<Directive>().has_scoped_allocas.then(|| begin.region());
        for alloca in region.into_iter().flatten().flat_map(Op::all::<llvm::AllocaOp>) {
            if alloca.array_size().constant().is_none() {
                alloca.set_attribute(SCOPED, Attribute::unit(unit.context()));
            }
        }
    }
    for start in unit.all::<llvm::LifetimeStartOp>() {
        let alloca = start.ptr().defining_op::<llvm::AllocaOp>();
        alloca.filter(|it| !it.has_attribute(SCOPED)).inspect(|it| place(*it, *start));
    }
    let is_lifetime = |op: Op| matches!(op.opcode(), llvm::LifetimeStartOp | llvm::LifetimeEndOp);
    unit.select(is_lifetime).into_iter().for_each(Op::erase);
}

fn place<'c>(alloca: llvm::AllocaOp<'c>, start: Op<'c>) {
    let pointer = alloca.result(0);
    let Some(count) = alloca.array_size().constant() else { return };
    sink_users(pointer, start);
    let users = Vec::from_iter(pointer.users());
    let holds_all =
        |block: &Block<'c>| users.iter().all(|user| blocks_around(*user).contains(block));
    let home = blocks_around(start).into_iter().find(holds_all).expect("the entry holds all");
    let is_first = |op: &Op| users.iter().any(|user| op.contains(*user));
    alloca.move_before(home.ops().into_iter().find(is_first).expect("it holds the start"));
    alloca.set_array_size(Builder::before(*alloca).i64(count));
    alloca.set_attribute(SCOPED, Attribute::unit(alloca.context()));
}

fn blocks_around(op: Op<'_>) -> Vec<Block<'_>> {
    let around = [op].into_iter().chain(op.ancestors());
    around.take_while(|op| !op.is(func::FuncOp)).map(Op::block).collect()
}

/// Recomputes at their uses the addresses that were hoisted ahead of `start`.
fn sink_users<'c>(value: Value<'c>, start: Op<'c>) {
    let is_hoisted = |op: &Op<'c>| {
        let mut earlier = start.block().ops().into_iter().take_while(|it| *it != start);
        let is_ahead = !blocks_around(*op).contains(&start.block()) || earlier.any(|it| it == *op);
        is_ahead && op.results().len() == 1 && op.regions().is_empty() && op.is_effect_free()
    };
    let mut done = Vec::new();
    while let Some(op) = value.users().filter(|op| !done.contains(op)).find(is_hoisted) {
        sink_users(op.result(0), start);
        for each in op.result(0).uses() {
            done.push(Builder::before(each.user).copy(op));
            each.user.set_operand(each.index, done[done.len() - 1].result(0));
        }
        op.erase();
    }
}
