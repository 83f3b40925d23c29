//! Makes an `scf.while` of each natural loop that only its header leaves.
//!
//! Upstream's `lift-cf-to-scf` does the rest. It would turn these loops too into ones that test a
//! flag at their end, in which no trip count could be found.

use std::collections::{HashMap, HashSet};

use petgraph::algo::dominators::simple_fast;
use petgraph::graphmap::DiGraphMap;
use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::dataflow::{Slice, captures};
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;

use super::marker::{Kind, Marker, Named};

struct NaturalLoop<'c> {
    header: Block<'c>,
    /// The other blocks, in written order.
    body: Vec<Block<'c>>,
}

pub fn structure(function: Op<'_>) {
    for old in function.select(|op| matches!(op.opcode(), llvm::BrOp | llvm::CondBrOp)) {
        let spec = match old.dyn_cast::<llvm::CondBrOp>() {
            Some(it) => cf::CondBranchOp::with(
                it.condition(),
                &it.true_dest_operands(),
                &it.false_dest_operands(),
            ),
            None => cf::BranchOp::with(&old.operands()),
        };
        Builder::before(old).op(spec).successors(&old.successors()).build();
        old.erase();
    }
    for marker in Marker::find_all(function, Kind::Name) {
        let Named { name } = marker.fields();
        let location = Location::name(function.context(), &name, marker.op.location());
        marker.op.operands().into_iter().for_each(|carried| carried.set_location(location));
        marker.op.erase();
    }
    structure_region(function.region(0));
}

fn structure_region(region: Region<'_>) {
    let mut moved = HashSet::new();
    for the_loop in natural_loops(region) {
        if !moved.contains(&the_loop.header) && the_loop.is_left_only_by_header() {
            moved.extend(the_loop.body.iter().copied());
            structure_region(the_loop.make_while());
        }
    }
}

/// Outer loops come before those within them.
fn natural_loops(region: Region<'_>) -> Vec<NaturalLoop<'_>> {
    let blocks = region.blocks();
    let numbers = HashMap::<_, _>::from_iter(blocks.iter().copied().zip(0..));
    let mut graph = DiGraphMap::<usize, ()>::new();
    graph.add_node(0);
    for (from, block) in blocks.iter().enumerate() {
        block
            .terminator()
            .successors()
            .iter()
            .for_each(|to| _ = graph.add_edge(from, numbers[to], ()));
    }
    let dominators = simple_fast(&graph, 0);
    let predecessors = |block| graph.neighbors_directed(block, petgraph::Incoming);
    let mut loops = Vec::new();
    for header in graph.nodes() {
        let is_dominated = |block: &usize| {
            dominators.dominators(*block).is_some_and(|mut all| all.any(|it| it == header))
        };
        let mut pending = Vec::from_iter(predecessors(header).filter(is_dominated));
        if pending.is_empty() {
            continue;
        }
        let mut body = std::collections::BTreeSet::new();
        while let Some(block) = pending.pop() {
            if block != header && body.insert(block) {
                pending.extend(predecessors(block));
            }
        }
        let body = body.into_iter().map(|number| blocks[number]).collect();
        loops.push(NaturalLoop { header: blocks[header], body });
    }
    loops.sort_by_key(|each| std::cmp::Reverse(each.body.len()));
    loops
}

fn branch<'c>(b: Builder<'c>, target: Block<'c>, values: &[Value<'c>]) -> Op<'c> {
    b.op(cf::BranchOp::with(values)).successors(&[target]).build()
}

impl<'c> NaturalLoop<'c> {
    fn contains(&self, block: &Block<'c>) -> bool {
        *block == self.header || self.body.contains(block)
    }

    fn is_left_only_by_header(&self) -> bool {
        let exits = |block: &Block<'c>| {
            block.terminator().successors().iter().filter(|to| !self.contains(to)).count()
        };
        exits(&self.header) == 1 && self.body.iter().all(|block| exits(block) == 0)
    }

    /// Leaves the loop in the header block, and returns the region of its body.
    fn make_while(&self) -> Region<'c> {
        let (header, test) = (self.header, self.header.terminator().cast::<cf::CondBranchOp>());
        let inits = header.arguments();
        let (statements, b) = (header.statements(), Builder::before(*test));
        let mut edges = [test.true_dest_operands(), test.false_dest_operands()];
        let (mut targets, mut condition) = (test.successors(), test.condition());
        let is_inverted = !self.contains(&targets[0]);
        if is_inverted {
            targets.reverse();
            edges.reverse();
        }
        let is_needed = |value: &Value<'c>| {
            value.users().any(|user| user.block() != header) || edges.concat().contains(value)
        };
        let defined = inits.iter().copied().chain(statements.iter().flat_map(|op| op.results()));
        let forwarded = Vec::from_iter(defined.filter(is_needed));
        let types = types_of(&forwarded);
        let op = b.op(scf::WhileOp).results(&types).regions(2).build();
        let [before, after] = [0, 1].map(|index| op.region(index).add_block(&[], b.location));

        let inside = Builder::at_end(after, b.location);
        let wrapper = inside.op(scf::ExecuteRegionOp).results(&types_of(&inits)).regions(1).build();
        inside.scf_yield(&wrapper.results());
        let (entry, _) = b.enter(wrapper.region(0), &[]);
        let first = branch(entry, targets[0], &edges[0]);
        self.body.iter().for_each(|block| block.move_to(wrapper.region(0)));
        let (latch, next) = b.enter(wrapper.region(0), &types_of(&inits));
        latch.scf_yield(&next);
        for end in self.body.iter().map(|block| block.terminator()).chain([first]) {
            let back = end.successors().into_iter().enumerate().filter(|(_, to)| *to == header);
            back.for_each(|(index, _)| end.set_successor(index, latch.block()));
        }
        branch(b, targets[1], &edges[1]);
        test.erase();

        statements.iter().for_each(|statement| statement.move_to_end(before));
        let end = Builder::at_end(before, b.location);
        if is_inverted {
            condition = end.not(condition);
        }
        let stays = end.op(scf::ConditionOp::with(condition, &forwarded)).build();
        for (value, result) in forwarded.iter().zip(op.results()) {
            let argument = after.add_argument(value.ty(), b.location);
            for each in value.uses().into_iter().filter(|each| each.user.block() != stays.block()) {
                each.user.set_operand(
                    each.index,
                    if op.contains(each.user) { argument } else { result },
                );
            }
        }
        for init in &inits {
            init.replace_with(before.add_argument(init.ty(), init.location()));
        }
        op.set_operands(&inits);
        wrapper.region(0)
    }
}

/// Inlines the wrappers of the bodies, once each is one block.
pub fn flatten(function: Op<'_>) {
    for op in function.find_all(scf::ExecuteRegionOp) {
        op.replace_with(&Builder::before(op).splice(op.region(0), &[], scf::YieldOp));
    }
    for op in function.all::<scf::IndexSwitchOp>() {
        switch_to_branches(op);
    }
}

/// Replaces the poison that lifting has made up for the paths on which a value is not used. A mask of
/// lanes could come to depend on it, and a reduction would seem to lose its partial result.
pub fn fill_poison<'c>(function: Op<'c>) {
    let poisons = function.find_all(ub::PoisonOp);
    if poisons.is_empty() {
        return;
    }
    let loops = function.visit().filter_map(Loop::of);
    let carried = Vec::from_iter(loops.flat_map(Loop::iter_args).map(|it| it.incoming));
    let partial = Slice::forward(&carried, function);
    for Use { user, index } in Vec::from_iter(poisons.iter().flat_map(|op| op.result(0).uses())) {
        let (branch, ty) = (user.block().owner(), user.operand(index).ty());
        let ends = branch.blocks().into_iter().map(Block::terminator);
        let ends = ends.filter(|_| user.is(scf::YieldOp) && branch.is(scf::IfOp));
        let others = Vec::from_iter(ends.map(|end| end.operand(index)));
        let sources = others
            .iter()
            .copied()
            .chain(partial.path_to(others.clone()).into_iter().flat_map(Op::operands));
        let is_at_hand = |value: &Value<'c>| {
            value.ty() == ty && partial.contains(*value) && captures(branch).contains(value)
        };
        let filler = Vec::from_iter(sources).into_iter().find(is_at_hand);
        user.set_operand(index, filler.unwrap_or_else(|| Builder::before(user).any_value(ty)));
    }
}

/// The vectorizer masks branches, and no switches.
fn switch_to_branches<'c>(op: scf::IndexSwitchOp<'c>) {
    let cases = op.attribute("cases").and_then(|cases| cases.as_integers()).unwrap_or_default();
    let (mut b, types, mut results) = (Builder::before(*op), types_of(&op.results()), None);
    let mut finish = |b: Builder<'c>, values: Vec<Value<'c>>| match results {
        Some(_) => b.scf_yield(&values),
        None => results = Some(values),
    };
    for (case, region) in cases.into_iter().zip(op.regions().into_iter().skip(1)) {
        let (branch, [yes, no]) = b.branch(b.compare(op.arg(), CmpI::Eq, b.index(case)), &types);
        yes.scf_yield(&yes.splice(region, &[], scf::YieldOp));
        finish(b, branch.results());
        b = no;
    }
    finish(b, b.splice(op.default_region(), &[], scf::YieldOp));
    op.replace_with(&results.unwrap_or_default());
}
