//! Searches for the schedule of a region that has the least estimate.
//!
//! The region is a tree of loops, of any shape and with any bounds. Each loop may stay as it is, be jammed
//! or be vectorized, and the last loops of a path may change places. The search does not ask what is legal:
//! its caller tries the plan, and says which step was refused.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Registers};

use super::estimate::{Body, Level};
use crate::analysis::access_pattern::Stride::Invariant;
use crate::analysis::for_loop::For;
use crate::support::loop_attrs::{LoopFlag, LoopId};
use crate::support::marks::CHUNK;

/// The trips of a loop whose bounds are not constant.
const TYPICAL_TRIPS: f64 = 400.0;

/// A step must gain this much, since it costs code and the estimates are rough.
const STEP_PENALTY: f64 = 1.12;

/// The most loops that change places, and that run several iterations at once, around one body.
const MAX_PERMUTED: usize = 3;
const MAX_BLOCKED: usize = 2;

/// The most copies of one body.
const MAX_COPIES: i64 = 12;
const COPIES: [i64; 4] = [1, 2, 4, 8];

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    /// The loops that it makes are planned anew, so no step within them follows.
    Distribute(LoopId),
    Order(Vec<LoopId>),
    Jam(LoopId, i64),
    /// With so many vectors at once, unless it is an innermost loop, which is left to choose.
    Vectorize(LoopId, Option<i64>),
}

impl Step {
    pub fn loops(&self) -> &[LoopId] {
        match self {
            Self::Order(ids) => ids,
            Self::Distribute(id) | Self::Jam(id, _) | Self::Vectorize(id, _) => {
                std::slice::from_ref(id)
            }
        }
    }

    /// What is refused with it.
    pub fn kind(&self) -> Self {
        match self {
            Self::Distribute(_) | Self::Order(_) => self.clone(),
            Self::Jam(id, _) => Self::Jam(*id, 0),
            Self::Vectorize(id, _) => Self::Vectorize(*id, None),
        }
    }
}

#[derive(Clone, Default)]
pub struct Plan {
    pub cycles: f64,
    /// Those of outer loops come first.
    pub steps: Vec<Step>,
}

/// The outermost loops within `op`, apart from remainders and fallbacks.
pub fn children(op: Op<'_>) -> Vec<For<'_>> {
    let within = |op| For::of(op).map_or_else(|| children(op), |it| vec![it]);
    let ops = op.blocks().into_iter().flat_map(Block::ops);
    let is_own = |it: &For| !LoopFlag::REMAINDER.is_on(it.op) || LoopFlag::REMAINDER.is_on(op);
    ops.flat_map(within).filter(is_own).collect()
}

struct Tree<'c> {
    the_loop: For<'c>,
    children: Vec<Tree<'c>>,
    body: Option<Body<'c>>,
}

impl<'c> Tree<'c> {
    fn of(the_loop: For<'c>, costs: &'static Costs) -> Self {
        let children =
            Vec::from_iter(children(the_loop.op).into_iter().map(|it| Self::of(it, costs)));
        Self { the_loop, body: children.is_empty().then(|| Body::of(the_loop, costs)), children }
    }

    fn depth(&self) -> usize {
        1 + self.children.iter().map(Self::depth).max().unwrap_or(0)
    }

    fn bodies(&self) -> Vec<&Body<'c>> {
        self.body.iter().chain(self.children.iter().flat_map(Self::bodies)).collect()
    }

    fn loops(&self) -> Vec<For<'c>> {
        [self.the_loop].into_iter().chain(self.children.iter().flat_map(Self::loops)).collect()
    }

    /// The loops down to its one deepest body, unless several are as deep.
    fn spine(&self) -> Option<Vec<&Self>> {
        let mut deepest = self.children.iter().filter(|it| it.depth() + 1 == self.depth());
        match (deepest.next(), deepest.next()) {
            (None, _) => Some(vec![self]),
            (Some(only), None) => Some([vec![self], only.spine()?].concat()),
            _ => None,
        }
    }
}

/// The loops from `root` to its one deepest body, unless several are as deep.
pub fn spine<'c>(root: For<'c>, costs: &'static Costs) -> Option<Vec<For<'c>>> {
    Some(Tree::of(root, costs).spine()?.iter().map(|it| it.the_loop).collect())
}

pub struct Planner<'a> {
    pub registers: Option<Registers>,
    pub costs: &'static Costs,
    /// The [kinds](Step::kind) of step that have been refused.
    pub refused: &'a HashSet<Step>,
}

impl Planner<'_> {
    /// Each loop within `root` must be normal and have an id.
    pub fn plan(&self, root: For<'_>) -> Plan {
        self.of_tree(&Tree::of(root, self.costs), &[]).unwrap_or_default()
    }

    /// The best for `tree`, within the loops `around`.
    fn of_tree<'c>(&self, tree: &Tree<'c>, around: &[Level<'c>]) -> Option<Plan> {
        let (bodies, inner) = (tree.bodies(), tree.loops().split_off(1));
        let as_written = self.of_level(tree.the_loop, &inner, &bodies, around, &|levels| {
            let own = tree.body.iter().map(|body| self.of_body(body, levels));
            let parts = own.chain(tree.children.iter().map(|it| self.of_tree(it, levels)));
            parts.collect::<Option<Vec<_>>>().map(sum)
        });
        if around.iter().any(|it| it.iterations() > 1) {
            return as_written;
        }
        let restructured = match tree.spine() {
            Some(spine) => cheapest(self.of_orders(&spine, around).skip(1).flatten()),
            None => self.distributed(tree, around),
        };
        cheapest(as_written.into_iter().chain(restructured))
    }

    /// The best for each order of a `spine`, beginning with the one that it has.
    fn of_orders<'c>(
        &self,
        spine: &[&Tree<'c>],
        around: &[Level<'c>],
    ) -> impl Iterator<Item = Option<Plan>> {
        let written = Vec::from_iter(spine.iter().map(|it| it.the_loop));
        let orders =
            if written.len() <= MAX_PERMUTED { permutations(&written) } else { Vec::new() };
        orders.into_iter().map(move |order| {
            let body = spine.last()?.body.as_ref()?;
            if order == written {
                return self.of_chain(&order, body, around);
            }
            let step = Step::Order(order.iter().map(|it| id_of(*it)).collect());
            // An innermost loop takes many trips to repay its start.
            let is_short = order.last()?.has_attribute(CHUNK);
            (!self.refused.contains(&step) && !is_short && !needs_much_scratch(&written, &order))
                .then_some(())?;
            Some(self.of_chain(&order, body, around)?.after(step))
        })
    }

    /// The plan in which each inner loop gets a copy of the outer one, and may change places with it.
    fn distributed<'c>(&self, tree: &Tree<'c>, around: &[Level<'c>]) -> Option<Plan> {
        let step = Step::Distribute(id_of(tree.the_loop));
        let best = |child: &Tree<'c>| {
            cheapest(self.of_orders(&[vec![tree], child.spine()?].concat(), around).flatten())
        };
        (!self.refused.contains(&step)).then_some(())?;
        let plans = tree.children.iter().map(best).collect::<Option<_>>()?;
        Some(Plan { steps: Vec::new(), ..sum(plans) }.after(step))
    }

    fn of_chain<'c>(
        &self,
        chain: &[For<'c>],
        body: &Body<'c>,
        around: &[Level<'c>],
    ) -> Option<Plan> {
        let Some((first, rest)) = chain.split_first() else { return self.of_body(body, around) };
        self.of_level(*first, rest, &[body], around, &|levels| self.of_chain(rest, body, levels))
    }

    fn of_body<'c>(&self, body: &Body<'c>, levels: &[Level<'c>]) -> Option<Plan> {
        Some(Plan { cycles: body.cycles(levels, self.registers)?, steps: Vec::new() })
    }

    /// The best way to run `the_loop`, which holds the loops `inner`. `rest` plans what is within it.
    fn of_level<'c>(
        &self,
        the_loop: For<'c>,
        inner: &[For<'c>],
        bodies: &[&Body<'c>],
        around: &[Level<'c>],
        rest: &dyn Fn(&[Level<'c>]) -> Option<Plan>,
    ) -> Option<Plan> {
        let known = the_loop.constant_trips().or_else(|| the_loop.attribute(CHUNK)?.as_integer());
        let trips = known.map_or(TYPICAL_TRIPS, |it| it.max(1) as f64);
        cheapest(self.options(the_loop, inner, bodies, around).into_iter().filter_map(
            |(level, step)| {
                let mut plan = rest(&[around, &[level]].concat())?;
                // The last step of a loop is only partly full.
                let at_once = level.iterations() as f64;
                plan.cycles *= match known {
                    Some(_) => (trips / at_once).ceil() * at_once,
                    None => trips + at_once - 1.0,
                };
                Some(match step {
                    Some(step) => plan.after(step),
                    None => plan,
                })
            },
        ))
    }

    fn options<'c>(
        &self,
        the_loop: For<'c>,
        inner: &[For<'c>],
        bodies: &[&Body<'c>],
        around: &[Level<'c>],
    ) -> Vec<(Level<'c>, Option<Step>)> {
        let (plain, id) = (Level::plain(the_loop), id_of(the_loop));
        let patterns = || bodies.iter().flat_map(|body| &body.patterns);
        let bytes = bodies.iter().map(|body| body.element_bytes()).max().unwrap_or(8);
        let width = self.registers.map_or(1, |it| i64::from(it.bits) / 8 / bytes);
        let may_have_lanes = width > 1 && around.iter().all(|it| it.lanes == 1);
        let mut all = Vec::new();
        if inner.is_empty() {
            let level = Level { lanes: width, ..plain };
            all.extend(may_have_lanes.then_some((level, Step::Vectorize(id, None))));
        } else if around.iter().filter(|it| it.iterations() > 1).count() < MAX_BLOCKED
            && patterns().any(|it| it.stride(the_loop.iv()) != Invariant)
        {
            let room = MAX_COPIES / around.iter().map(|it| it.copies).product::<i64>();
            let diverges = inner.iter().any(|it| plain.bounds(Level::plain(*it)));
            let collides =
                patterns().any(|it| it.access.writes && it.stride(the_loop.iv()) == Invariant);
            for copies in COPIES.into_iter().filter(|it| *it <= room) {
                all.extend(
                    (copies > 1).then_some((Level { copies, ..plain }, Step::Jam(id, copies))),
                );
                if may_have_lanes && !diverges && !collides {
                    let level = Level { copies, lanes: width, ..plain };
                    all.push((level, Step::Vectorize(id, Some(copies))));
                }
            }
        }
        all.retain(|(_, step)| !self.refused.contains(&step.kind()));
        [(plain, None)]
            .into_iter()
            .chain(all.into_iter().map(|(it, step)| (it, Some(step))))
            .collect()
    }
}

impl Plan {
    /// LLVM would vectorize an innermost loop anyway, so that costs nothing.
    fn after(mut self, step: Step) -> Self {
        self.cycles *= if matches!(step, Step::Vectorize(_, None)) { 1.0 } else { STEP_PENALTY };
        self.steps.insert(0, step);
        self
    }
}

/// Whether a value that one loop carries would be expanded along two others.
fn needs_much_scratch<'c>(written: &[For<'c>], order: &[For<'c>]) -> bool {
    order.iter().enumerate().any(|(at, own)| {
        let outside = || written.iter().take_while(|it| *it != own);
        let passed = order[at + 1..].iter().filter(|it| outside().any(|other| other == *it));
        !own.iter_args().is_empty() && passed.count() > 1
    })
}

fn id_of(the_loop: For<'_>) -> LoopId {
    LoopId::of(the_loop.op).expect("each loop of the region has an id")
}

fn sum(plans: Vec<Plan>) -> Plan {
    let cycles = plans.iter().map(|it| it.cycles).sum();
    Plan { cycles, steps: plans.into_iter().flat_map(|it| it.steps).collect() }
}

/// Of equals, the first.
fn cheapest(plans: impl Iterator<Item = Plan>) -> Option<Plan> {
    plans.min_by(|one, other| one.cycles.total_cmp(&other.cycles))
}

/// The order as it is comes first.
fn permutations<T: Copy>(items: &[T]) -> Vec<Vec<T>> {
    let starting_with = |at: usize| {
        let rest = permutations(&[&items[..at], &items[at + 1..]].concat());
        rest.into_iter().map(move |rest| [vec![items[at]], rest].concat())
    };
    if items.is_empty() {
        vec![Vec::new()]
    } else {
        (0..items.len()).flat_map(starting_with).collect()
    }
}
