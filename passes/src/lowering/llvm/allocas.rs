//! `--pragmata-place-allocas`: moves stack slots to the entry block, or large ones to the heap.
//!
//! LLVM keeps a variable in a register only if it is allocated in the entry block. One that is
//! allocated in a loop grows the stack with every iteration, and a thread's stack is small.

use pragmata_dialects::prelude::*;

use crate::analysis::alias::{escapes, visibly_escapes};
use crate::analysis::calls::is_function;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::address;
use crate::rewrite::hoist::hoist;
use crate::rewrite::storage::{allocate, free};
use crate::support::layout::{MAX_STACK_BYTES, byte_size};
use crate::support::marks::SCOPED;

/// The largest variable that stays on the stack where the program has put it there.
const MAX_DECLARED_BYTES: i64 = 1024 * 1024;

pub fn place_allocas(root: Op<'_>) -> Result<(), Reported> {
    for alloca in root.select(|op| op.is_alloca()).into_iter().rev() {
        let is_transparent =
            |op: &Op| matches!(op.dialect(), "scf" | "memref") && !op.is(scf::ParallelOp);
        let function =
            alloca.ancestors().find(|op| !is_transparent(op)).filter(|op| is_function(*op));
        let is_scoped = alloca.has_attribute(SCOPED);
        // One of dynamic size stays where it is, and is reclaimed later.
        if bytes_allocated(alloca).is_some() {
            alloca.remove_attribute(SCOPED);
        }
        // A `memref.alloca` ends with the body of its loop or function, whatever a callee may keep.
        let is_scope = matches!(alloca.block().owner().opcode(), scf::ForOp | func::FuncOp);
        let may_escape =
            if alloca.is(memref::AllocaOp) && is_scope { visibly_escapes } else { escapes };
        let Some(function) = function.filter(|_| is_scoped || !may_escape(alloca.result(0))) else {
            continue;
        };
        let grows_stack =
            Loop::around(alloca).is_some() && !alloca.block().owner().is(memref::AllocaScopeOp);
        match bytes_allocated(alloca) {
            Some(..=MAX_STACK_BYTES) => move_to_entry(alloca, function),
            Some(bytes) if is_scoped => match bytes > MAX_DECLARED_BYTES {
                true => keep_on_heap(alloca, bytes, function),
                false => move_to_entry(alloca, function),
            },
            bytes if grows_stack || bytes > Some(MAX_DECLARED_BYTES) => move_to_heap(alloca),
            _ => {}
        }
    }
    Ok(())
}

fn move_to_entry<'c>(alloca: Op<'c>, function: Op<'c>) {
    Builder::at_start(function.body(), alloca.location()).move_here(alloca);
    for (index, count) in alloca.operands().into_iter().filter_map(Value::definition).enumerate() {
        alloca.set_operand(index, Builder::before(alloca).copy(count).result(0));
    }
}

/// Gives the variable `bytes` of the heap for as long as `function` runs.
fn keep_on_heap<'c>(alloca: Op<'c>, bytes: i64, function: Op<'c>) {
    let head = Builder::at_start(function.body(), alloca.location());
    let buffer = allocate(head, head.context().int_type(8), head.index(bytes));
    alloca.replace_with(&[address(head, buffer, &[])]);
    let ends = function.blocks().into_iter().map(Block::terminator);
    ends.filter(|end| end.is_return()).for_each(|end| free(Builder::before(end), buffer));
}

/// Frees the variable at the end of its block, provided that its uses end there. One buffer serves all
/// iterations of the loops in which its size does not change.
fn move_to_heap(alloca: Op<'_>) {
    let is_fixed_in = |op: &Op<'_>| alloca.operands().into_iter().all(|it| is_invariant(it, *op));
    let around = alloca.ancestors().take_while(|op| op.dialect() == "scf" && is_fixed_in(op));
    let is_usable =
        |op: &Op| Loop::of(*op).is_some() && op.block().terminator().successors().is_empty();
    if let Some(outermost) = around.filter(is_usable).last().filter(|_| alloca.is(memref::AllocaOp))
    {
        hoist(alloca.result(0), outermost);
    }
    let end = alloca.block().terminator();
    if let Some(alloca) = alloca.dyn_cast::<memref::AllocaOp>()
        && end.successors().is_empty()
    {
        let spec = memref::AllocOp::with(&alloca.dynamic_sizes(), &alloca.symbol_operands());
        let draft = Builder::before(*alloca).op(spec).attributes_from(*alloca, &["alignment"]);
        let buffer = draft.value(alloca.result(0).ty());
        Builder::before(end).op(memref::DeallocOp::with(buffer)).build();
        alloca.replace_with(&[buffer]);
    }
}

fn bytes_allocated(alloca: Op<'_>) -> Option<i64> {
    match alloca.operands()[..] {
        [] => byte_size(alloca.result(0).ty()),
        [count] => {
            byte_size(alloca.attribute("elem_type")?.as_type()?)?.checked_mul(count.constant()?)
        }
        _ => None,
    }
}
