//! Loop distribution: a loop for each strongly connected component of the dependence graph.
//!
//! ```text
//! for i in 1..n                    for i in 1..n { a[i] = a[i - 1] * 2 }
//!   a[i] = a[i - 1] * 2     =>     for i in 1..n { b[i] = c[i] }
//!   b[i] = c[i]
//! ```

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use pragmata_dialects::prelude::*;

use crate::analysis::accesses::is_local;
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::inputs;
use crate::analysis::dependence::{Dependence, DependenceProblem, add_check};
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::{
    Assumptions, Dependences, NO_REMEDY, Reordering, ScheduleOrder, Verdict, describe,
};
use crate::analysis::presburger::equal_to;
use crate::support::report::line_of;
use crate::transforms::utils::fission::{cut, repeatable, statement_of};
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::simplify::look_through_views;

/// An edge leads from a statement, by its position, to one that cannot be in an earlier loop.
#[derive(Default)]
struct Graph<'c> {
    edges: DiGraphMap<usize, ()>,
    /// Why the first edge that leads backwards is there.
    cycle_reason: Option<String>,
    /// What the missing edges rest on.
    assumed: Assumptions<'c>,
}

/// Returns how many loops there are now.
pub fn distribute<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> Verdict<usize> {
    let the_loop = the_loop.normalize();
    look_through_views(the_loop.op);
    let (repeated, mut statements) = (repeatable(nest, the_loop), the_loop.body().statements());
    statements.retain(|op| !repeated.contains(op) && !op.is_allocation());
    let Graph { edges, cycle_reason, assumed } =
        Graph::of(&nest.dependences, the_loop, &statements);
    nest.assume(assumed);

    // What only computes joins the first loop that needs it.
    let effects = MemoryEffects::with_locals(the_loop.op);
    let acting = BTreeSet::from_iter(
        effects
            .writes()
            .map(|access| access.op)
            .chain(effects.opaque.iter().copied())
            .chain(the_loop.yielded().iter().filter_map(|value| value.definition()))
            .filter_map(|op| position(the_loop, &statements, op)),
    );
    let (mut ranks, mut count) = (HashMap::new(), 0);
    for component in in_written_order(&edges).into_iter().rev() {
        let follower = component
            .iter()
            .flat_map(|node| edges.neighbors(*node))
            .filter_map(|next| ranks.get(&next).copied())
            .max();
        if component.iter().any(|node| acting.contains(node)) || count == 0 {
            count += 1;
            ranks.extend(component.into_iter().map(|node| (node, count)));
        } else {
            ranks.extend(component.into_iter().map(|node| (node, follower.unwrap_or(count))));
        }
    }
    if count < 2 {
        return Err(cycle_reason
            .filter(|_| acting.len() > 1)
            .unwrap_or("the loop has just one statement".to_owned()));
    }
    let groups = ranks.into_iter().map(|(node, rank)| (statements[node], count - rank)).collect();
    cut(nest, the_loop, groups, count).map(|loops| loops.len())
}

fn position<'c>(the_loop: For<'c>, statements: &[Op<'c>], op: Op<'c>) -> Option<usize> {
    let statement = statement_of(the_loop, op);
    statements.iter().position(|other| *other == statement)
}

/// The strongly connected components, each after all that lead to it and otherwise as written.
fn in_written_order(edges: &DiGraphMap<usize, ()>) -> Vec<Vec<usize>> {
    let (mut left, mut ordered) = (tarjan_scc(edges), Vec::new());
    left.sort_by_key(|component| component.iter().min().copied());
    let mut waiting = BTreeSet::from_iter(edges.nodes());
    while !left.is_empty() {
        let sources = |component: &Vec<usize>| {
            Vec::from_iter(
                component
                    .iter()
                    .flat_map(|node| edges.neighbors_directed(*node, petgraph::Incoming)),
            )
        };
        let is_ready = |component: &Vec<usize>| {
            sources(component)
                .iter()
                .all(|source| component.contains(source) || !waiting.contains(source))
        };
        let component = left.remove(left.iter().position(is_ready).unwrap_or(0));
        component.iter().for_each(|node| _ = waiting.remove(node));
        ordered.push(component);
    }
    ordered
}

impl<'c> Graph<'c> {
    fn of(dependences: &Dependences<'c>, the_loop: For<'c>, statements: &[Op<'c>]) -> Self {
        let mut graph = Self::default();
        let at = |op| position(the_loop, statements, op);
        for (node, op) in statements.iter().enumerate() {
            graph.edges.add_node(node);
            for input in inputs(*op) {
                graph.link(input.definition().and_then(at), Some(node), String::new);
            }
        }
        // Values that are handed from one carried place to another stay in one loop with their uses.
        let is_rotated =
            the_loop.yielded().iter().any(|value| the_loop.iter_args().contains(value));
        let makers =
            Vec::from_iter(the_loop.yielded().iter().map(|value| value.definition().and_then(at)));
        for (incoming, maker) in the_loop.iter_args().into_iter().zip(&makers) {
            for user in incoming.users().filter_map(at) {
                let why = || {
                    format!(
                        "each iteration needs a value that the one before makes, for what stands{}; {NO_REMEDY}",
                        line_of(statements[user].location())
                    )
                };
                for maker in makers.iter().filter(|other| is_rotated || *other == maker) {
                    graph.link(*maker, Some(user), why);
                    graph.link(Some(user).filter(|_| is_rotated), *maker, why);
                }
            }
        }
        graph.add_effects(dependences, the_loop, &at);
        graph
    }

    fn link(&mut self, from: Option<usize>, to: Option<usize>, why: impl FnOnce() -> String) {
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
            self.edges.add_edge(from, to, ());
            if to < from {
                self.cycle_reason.get_or_insert_with(why);
            }
        }
    }

    fn add_effects(
        &mut self,
        dependences: &Dependences<'c>,
        the_loop: For<'c>,
        at: &dyn Fn(Op<'c>) -> Option<usize>,
    ) {
        let effects = MemoryEffects::with_locals(the_loop.op);
        let always = |_, _| ScheduleOrder { keys: Vec::new(), reverses_ties: true };
        let reordering = Reordering {
            carrier: the_loop,
            window: None,
            keeps_updates_whole: false,
            new_order: &always,
        };
        for one in &effects.accesses {
            for other in effects
                .accesses
                .iter()
                .filter(|other| (one.writes || other.writes) && at(one.op) != at(other.op))
            {
                let within_iteration = |problem: &mut DependenceProblem<'c>| {
                    let gap = problem.constraints.gap(&AffineExpr::symbol(the_loop.iv()));
                    problem.allows(&equal_to(&gap, 0))
                };
                if at(one.op) < at(other.op)
                    && dependences.test(the_loop.op, [one, other], within_iteration)
                        == Dependence::MayDepend
                {
                    self.link(at(one.op), at(other.op), String::new);
                } else if ![one, other].iter().any(|access| is_local(access.root(), the_loop.op)) {
                    if let Dependence::NeedsCheck(check) =
                        dependences.test(the_loop.op, [one, other], within_iteration)
                    {
                        add_check(&mut self.assumed.alias_checks, check);
                    }
                    if let Err(why) =
                        reordering.check_pair(dependences, [one, other], &mut self.assumed)
                    {
                        self.link(at(one.op), at(other.op), || why);
                    }
                }
            }
        }
        for op in &effects.opaque {
            let touching =
                effects.accesses.iter().map(|access| access.op).filter(|_| !op.is(vector::PrintOp));
            for other in effects.opaque.iter().copied().chain(touching) {
                let why =
                    || format!("{} has effects that are not known; {NO_REMEDY}", describe(*op));
                self.link(at(*op), at(other), why);
                self.link(at(other), at(*op), why);
            }
        }
    }
}
