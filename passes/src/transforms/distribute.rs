//! Loop distribution: a loop for each strongly connected component of the dependence graph.
//!
//! ```text
//! for i in 1..n                    for i in 1..n { a[i] = a[i - 1] * 2 }
//!   a[i] = a[i - 1] * 2     =>     for i in 1..n { b[i] = c[i] }
//!   b[i] = c[i]
//! ```

use std::collections::{BTreeSet, HashMap};

use petgraph::Incoming;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use pragmata_dialects::prelude::*;

use super::utils::fission::{fission, repeatable, statement_of};
use super::utils::nest::Nest;
use super::utils::simplify::look_through_views;
use crate::analysis::accesses::{MemoryAccess, is_local};
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::inputs;
use crate::analysis::dependence::{Dependence, add_check};
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::analysis::legality::{
    Assumptions, Dependences, NO_REMEDY, Reordering, ScheduleOrder, Verdict, describe,
};
use crate::analysis::presburger::equal_to;
use crate::support::report::line_of;

/// An edge leads from a statement, by its position, to one that cannot be in an earlier loop.
#[derive(Default)]
struct Graph<'c> {
    edges: DiGraphMap<usize, ()>,
    /// Why the first edge that leads backwards is there.
    cycle_reason: Option<String>,
    /// What the absence of other edges assumes.
    assumed: Assumptions<'c>,
}

/// Returns the number of resulting loops.
pub fn distribute<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> Verdict<usize> {
    let the_loop = the_loop.normalize();
    look_through_views(the_loop.op);
    let (repeated, mut statements) = (repeatable(nest, the_loop), the_loop.body().statements());
    statements.retain(|op| !repeated.contains(op) && !op.is_allocation());
    let Graph { edges, cycle_reason, assumed } =
        Graph::of(&nest.dependences, the_loop, &statements);
    nest.assume(assumed);

    // A statement without effects joins the first loop that needs it.
    let effects = MemoryEffects::with_locals(the_loop.op);
    let stores = effects.writes().map(|access| access.op);
    let yielded = the_loop.yielded().into_iter().filter_map(Value::definition);
    let roots = stores.chain(effects.opaque.iter().copied()).chain(yielded);
    let roots = BTreeSet::from_iter(roots.filter_map(|op| position(the_loop, &statements, op)));
    let (mut ranks, mut count) = (HashMap::new(), 0);
    for component in in_written_order(&edges).into_iter().rev() {
        let successors = component.iter().flat_map(|node| edges.neighbors(*node));
        let follower = successors.filter_map(|next| ranks.get(&next).copied()).max();
        let starts_loop = component.iter().any(|node| roots.contains(node)) || count == 0;
        count += usize::from(starts_loop);
        let rank = follower.filter(|_| !starts_loop).unwrap_or(count);
        ranks.extend(component.into_iter().map(|node| (node, rank)));
    }
    if count < 2 {
        let why = cycle_reason.filter(|_| roots.len() > 1);
        return Err(why.unwrap_or("the loop has just one statement".to_owned()));
    }
    let groups = ranks.into_iter().map(|(node, rank)| (statements[node], count - rank)).collect();
    fission(nest, the_loop, groups, count).map(|loops| loops.len())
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
        let is_ready = |component: &Vec<usize>| {
            let mut sources =
                component.iter().flat_map(|it| edges.neighbors_directed(*it, Incoming));
            sources.all(|source| component.contains(&source) || !waiting.contains(&source))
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
        // Iteration arguments that are passed to one another stay in one loop with their uses.
        let is_rotated =
            the_loop.yielded().iter().any(|value| the_loop.iter_args().contains(value));
        let producers =
            Vec::from_iter(the_loop.yielded().iter().map(|value| value.definition().and_then(at)));
        for (incoming, producer) in the_loop.iter_args().into_iter().zip(&producers) {
            for user in incoming.users().filter_map(at) {
                let why = || {
                    format!(
                        "each iteration needs a value that the one before makes, for what stands{}; {NO_REMEDY}",
                        line_of(statements[user].location())
                    )
                };
                for producer in producers.iter().filter(|other| is_rotated || *other == producer) {
                    graph.link(*producer, Some(user), why);
                    graph.link(Some(user).filter(|_| is_rotated), *producer, why);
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
        let (carrier, new_order) = (the_loop, &|_, _| ScheduleOrder::by_statement(true));
        let reordering =
            Reordering { carrier, window: None, keeps_updates_whole: false, new_order };
        let within_iteration = |pair: [&MemoryAccess<'c>; 2]| {
            dependences.test(the_loop.op, pair, |problem| {
                let gap = problem.constraints.delta(&AffineExpr::symbol(the_loop.iv()));
                problem.allows(&equal_to(&gap, 0))
            })
        };
        for one in &effects.accesses {
            for other in effects.accesses.iter().filter(|other| one.writes || other.writes) {
                let (pair, from, to) = ([one, other], at(one.op), at(other.op));
                if from < to && within_iteration(pair) == Dependence::MayDepend {
                    self.link(from, to, String::new);
                } else if from != to && !pair.iter().any(|it| is_local(it.root(), the_loop.op)) {
                    if let Dependence::NeedsCheck(check) = within_iteration(pair) {
                        add_check(&mut self.assumed.alias_checks, check);
                    }
                    if let Err(why) = reordering.check_pair(dependences, pair, &mut self.assumed) {
                        self.link(from, to, || why);
                    }
                }
            }
        }
        for op in &effects.opaque {
            let accesses =
                effects.accesses.iter().map(|access| access.op).filter(|_| !op.is(vector::PrintOp));
            for other in effects.opaque.iter().copied().chain(accesses) {
                let why =
                    || format!("{} has effects that are not known; {NO_REMEDY}", describe(*op));
                self.link(at(*op), at(other), why);
                self.link(at(other), at(*op), why);
            }
        }
    }
}
