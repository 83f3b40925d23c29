//! `distribute`: a loop for each set of statements that depend on each other in a circle.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use pragmata_dialects::ir::Op;

use super::counted::For;
use super::fission::{cut, repeatable, statement_of};
use super::legality::{MemoryEffects, Reordering, ScheduleOrder, describe};
use super::nest::{Nest, Verdict};
use super::simplify::look_through_views;
use super::temporaries::is_allocation;
use crate::analysis::accesses::is_local;
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::inputs;
use crate::analysis::dependence::{Dependence, DependenceProblem};
use crate::analysis::presburger::equal_to;
use crate::support::report::line_of;

/// An edge leads from a statement, by its position, to one that cannot be in an earlier loop.
struct Graph {
    edges: DiGraphMap<usize, ()>,
    /// Why the first edge that leads backwards is there.
    knot: Option<String>,
}

/// Returns how many loops there are now.
pub fn distribute<'c>(nest: &mut Nest<'c>, the_loop: For<'c>) -> Verdict<usize> {
    let the_loop = the_loop.normalize();
    look_through_views(the_loop.op);
    let (repeated, mut statements) = (repeatable(nest, the_loop), the_loop.body().statements());
    statements.retain(|op| !repeated.contains(op) && !is_allocation(*op));
    let Graph { edges, knot } = Graph::of(nest, the_loop, &statements);

    // What only computes joins the first loop that needs it.
    let effects = MemoryEffects::with_variables(the_loop.op);
    let acting = BTreeSet::from_iter(
        effects
            .writes()
            .map(|access| access.op)
            .chain(effects.opaque.iter().copied())
            .chain(the_loop.yielded().iter().filter_map(|value| value.definition()))
            .filter_map(|op| position(the_loop, &statements, op)),
    );
    let (mut ranks, mut count) = (HashMap::new(), 0);
    for circle in in_written_order(&edges).into_iter().rev() {
        let follower = circle
            .iter()
            .flat_map(|node| edges.neighbors(*node))
            .filter_map(|next| ranks.get(&next).copied())
            .max();
        if circle.iter().any(|node| acting.contains(node)) || count == 0 {
            count += 1;
            ranks.extend(circle.into_iter().map(|node| (node, count)));
        } else {
            ranks.extend(circle.into_iter().map(|node| (node, follower.unwrap_or(count))));
        }
    }
    if count < 2 {
        return Err(knot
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
    left.sort_by_key(|circle| circle.iter().min().copied());
    let mut waiting = BTreeSet::from_iter(edges.nodes());
    while !left.is_empty() {
        let sources = |circle: &Vec<usize>| {
            Vec::from_iter(
                circle.iter().flat_map(|node| edges.neighbors_directed(*node, petgraph::Incoming)),
            )
        };
        let is_ready = |circle: &Vec<usize>| {
            sources(circle)
                .iter()
                .all(|source| circle.contains(source) || !waiting.contains(source))
        };
        let circle = left.remove(left.iter().position(is_ready).unwrap_or(0));
        circle.iter().for_each(|node| _ = waiting.remove(node));
        ordered.push(circle);
    }
    ordered
}

impl Graph {
    fn of<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, statements: &[Op<'c>]) -> Self {
        let mut graph = Self { edges: DiGraphMap::new(), knot: None };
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
                        "each iteration needs a value that the one before makes, for what stands{}; neither 'ivdep' nor 'reassociate' would allow it",
                        line_of(statements[user].location())
                    )
                };
                for maker in makers.iter().filter(|other| is_rotated || *other == maker) {
                    graph.link(*maker, Some(user), why);
                    graph.link(Some(user).filter(|_| is_rotated), *maker, why);
                }
            }
        }
        graph.add_effects(nest, the_loop, &at);
        graph
    }

    fn link(&mut self, from: Option<usize>, to: Option<usize>, why: impl FnOnce() -> String) {
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
            self.edges.add_edge(from, to, ());
            if to < from {
                self.knot.get_or_insert_with(why);
            }
        }
    }

    fn add_effects<'c>(
        &mut self,
        nest: &mut Nest<'c>,
        the_loop: For<'c>,
        at: &dyn Fn(Op<'c>) -> Option<usize>,
    ) {
        let effects = MemoryEffects::with_variables(the_loop.op);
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
                    && nest.test_dependence(the_loop.op, [one, other], within_iteration)
                        == Dependence::MayDepend
                {
                    self.link(at(one.op), at(other.op), String::new);
                } else if ![one, other].iter().any(|access| is_local(access.root(), the_loop.op)) {
                    if let Dependence::NeedsCheck(check) =
                        nest.test_dependence(the_loop.op, [one, other], within_iteration)
                    {
                        nest.assume([check]);
                    }
                    if let Err(why) = reordering.check_pair(nest, [one, other]) {
                        self.link(at(one.op), at(other.op), || why);
                    }
                }
            }
        }
        for op in &effects.opaque {
            let touching =
                effects.accesses.iter().map(|access| access.op).filter(|_| !op.is("vector.print"));
            for other in effects.opaque.iter().copied().chain(touching) {
                let why = || {
                    format!(
                        "{} has effects that are not known; neither 'ivdep' nor 'reassociate' would allow it",
                        describe(*op)
                    )
                };
                self.link(at(*op), at(other), why);
                self.link(at(other), at(*op), why);
            }
        }
    }
}
