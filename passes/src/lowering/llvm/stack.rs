//! `--pragmata-reclaim-stack`: frees in each iteration of a loop the stack that the last one took.
//!
//! ```text
//!                                    %top = stacksave
//! loop {                             loop {
//!   %t = alloca %n {scoped}    =>      stackrestore %top
//!                                      %t = alloca %n
//! ```
//!
//! It runs on branches, where loops of every kind look alike, and after all inlining but LLVM's.

use std::collections::HashSet;

use petgraph::Incoming;
use petgraph::algo::dominators::simple_fast;
use petgraph::graphmap::DiGraphMap;
use pragmata_dialects::prelude::*;

use crate::rewrite::builder::Builder;
use crate::support::marks::SCOPED;

pub fn reclaim_stack(root: Op<'_>) -> Result<(), Reported> {
    for function in root.find_all(llvm::LLVMFuncOp) {
        let allocas = function.select(|op| op.is(llvm::AllocaOp) && op.has_attribute(SCOPED));
        allocas.iter().for_each(|alloca| alloca.remove_attribute(SCOPED));
        if !allocas.is_empty() {
            reclaim_in(function, &allocas.iter().map(|alloca| alloca.block()).collect());
        }
    }
    Ok(())
}

fn reclaim_in<'c>(function: Op<'c>, growing: &HashSet<Block<'c>>) {
    let blocks = function.blocks();
    let number = |block| blocks.iter().position(|each| *each == block).expect("a sibling");
    let edges = (0..blocks.len()).flat_map(|from| {
        blocks[from].terminator().successors().into_iter().map(move |to| (from, number(to)))
    });
    let mut graph = DiGraphMap::<usize, ()>::from_edges(edges);
    graph.add_node(0);
    let tree = simple_fast(&graph, 0);
    let dominates =
        |one, other| tree.dominators(other).is_some_and(|mut all| all.any(|it| it == one));

    for header in graph.nodes() {
        let (mut pending, entries): (Vec<_>, Vec<_>) =
            graph.neighbors_directed(header, Incoming).partition(|from| dominates(header, *from));
        let mut body = HashSet::<usize>::from_iter((!pending.is_empty()).then_some(header));
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                pending.extend(graph.neighbors_directed(block, Incoming));
            }
        }
        if body.iter().any(|block| growing.contains(&blocks[*block])) {
            restore_at(blocks[header], entries.into_iter().map(|entry| blocks[entry]));
        }
    }
}

/// Makes `header` restore the stack pointer that was saved at the end of one of `entries`.
fn restore_at<'c>(header: Block<'c>, entries: impl Iterator<Item = Block<'c>>) {
    let b = Builder::at_start(header, header.terminator().location());
    let (ty, slot) = (b.pointer_type(), b.function_entry().stack_slot(b.pointer_type()));
    for end in entries.map(|entry| Builder::before(entry.terminator())) {
        end.op(llvm::StoreOp::with(end.op(llvm::StackSaveOp).value(ty), slot)).build();
    }
    let top = b.op(llvm::LoadOp::with(slot)).value(ty);
    b.op(llvm::StackRestoreOp::with(top)).build();
}
