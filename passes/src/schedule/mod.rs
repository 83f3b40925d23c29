//! `--hint-reshape`: decides which loop transformations to apply, and in which order.
//!
//! It runs once OpenACC is lowered, so a hint on a gang's loop is about that gang's share. Each step
//! is checked on the code as the steps before have left it, and is undone if it is refused.
//! `PRAGMATA_LOG=trace` prints the nest after each.

mod auto;
mod blocking;
mod clauses;
mod estimate;
mod inner_loops;
mod micro_kernel;
mod names;
mod plan_steps;
mod planner;
mod region;
mod requests;
mod scheduler;
mod steps;
pub mod tiling;
mod time_tiling;
pub mod tiny;
mod trial;
mod triangles;

use std::collections::HashSet;

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;
use pragmata_targets::{Architecture, Family, Target};

use self::requests::Requests;
use self::scheduler::{Scheduler, grant};
use crate::analysis::calls::function_around;
use crate::analysis::for_loop::For;
use crate::analysis::loops::Loop;
use crate::rewrite::inline::{inline_region, wrap_all_in_region};
use crate::support::function_target::target_of;
use crate::support::hint_stages::Stage;
use crate::support::loop_attrs::{self, LoopId};
use crate::support::report::Report;
use crate::transforms::fuse::predecessor;
use crate::transforms::utils::nest::Nest;
use crate::transforms::utils::promotion::promotion_scope;

/// Marks the region around loops that are to be fused.
const GROUP: &str = "hint.group";

pub fn apply_hints(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    if !root.visit().any(|op| op.is(hint::BindOp) || op.is(hint::AnchorOp)) {
        return Ok(());
    }
    // Attributes in the input promise nothing: only hints do.
    root.visit().for_each(loop_attrs::remove_all);
    let (report, is_cpu) = (&mut Report::of(root), target.family() == Family::Cpu);
    let mut requests = Requests::take(root, report);
    if target.architecture() == Architecture::X86 {
        tune_inner_loops(root, &requests, target)?;
    }
    if is_cpu {
        normalize_for_llvm(root, &requests);
    }
    for op in root.walk() {
        requests.clauses_of(op).iter().for_each(|it| grant(Loop { op }, it.hint, it.is_implied()));
    }
    let groups = group_fused_loops(root, &requests);
    for op in nests(root, &requests, &groups, is_cpu) {
        let (mut nest, requests) = (Nest::open(op, &own_target(op, target)?), &mut requests);
        Scheduler { nest: &mut nest, requests, report, refusals: 0, has_copies: false }.run();
        nest.close();
    }
    root.select(|op| op.has_attribute(GROUP)).into_iter().for_each(inline_region);
    requests.put_back(root, report);
    root.visit().for_each(loop_attrs::remove_all);
    report.store(root);
    Ok(())
}

/// On a CPU, a function may have a target of its own.
fn own_target(op: Op<'_>, target: &Target) -> Result<Target, Reported> {
    match function_around(op).filter(|_| target.family() == Family::Cpu) {
        Some(function) => Ok(target_of(function, target)?),
        None => Ok(target.clone()),
    }
}

/// OpenACC's `vector` leaves the method to us, unless there is a hint on the loop or around it.
fn tune_inner_loops<'c>(
    root: Op<'c>,
    requests: &Requests<'c>,
    target: &Target,
) -> Result<(), Reported> {
    let is_free = |id| {
        !requests.restructured.contains(&id)
            && requests[id].clauses.iter().all(|it| it.is_implied())
    };
    for the_loop in For::all_in(root) {
        if LoopId::of(the_loop.op).is_some_and(is_free)
            && the_loop.ancestors().all(|outer| LoopId::of(outer).is_none())
            && let own = own_target(the_loop.op, target)?
            && let Some(registers) = own.vector_registers()
        {
            inner_loops::tune(the_loop, registers, own.costs());
        }
    }
    Ok(())
}

/// LLVM cannot count the trips of a loop whose induction variable may step past the end of its type.
fn normalize_for_llvm<'c>(root: Op<'c>, requests: &Requests<'c>) {
    for the_loop in For::all_in(root).into_iter().rev() {
        let mut stages = requests.clauses_of(the_loop.op).iter().map(|clause| clause.stage());
        if the_loop.step().constant() != Some(1)
            && stages.any(|stage| stage == Some(Stage::Vectorize))
            && the_loop.as_loop().is_innermost()
        {
            the_loop.normalize();
        }
    }
}

/// Puts a region around each run of loops that are to be fused, so that they are one nest.
fn group_fused_loops<'c>(root: Op<'c>, requests: &Requests<'c>) -> Vec<Op<'c>> {
    let fuses = |op| requests.clauses_of(op).iter().any(|it| it.hint == Hint::Fuse);
    let mut runs = Vec::<Vec<Op>>::new();
    for second in root.select(fuses) {
        let Some((first, between)) = predecessor(second) else { continue };
        let rest = between.into_iter().chain([second]);
        match runs.iter_mut().find(|run| run.last() == Some(&first)) {
            Some(run) => run.extend(rest),
            None => runs.push([first].into_iter().chain(rest).collect()),
        }
    }
    let is_inner = |op: Op<'c>| {
        op.ancestors()
            .any(|outer| LoopId::of(outer).is_some_and(|id| requests.restructured.contains(&id)))
    };
    let groups = Vec::from_iter(
        runs.iter().filter(|run| !is_inner(run[0])).map(|run| wrap_all_in_region(run)),
    );
    groups.iter().for_each(|it| it.set_attribute(GROUP, Attribute::unit(it.context())));
    groups
}

/// The outermost loop of each nest in which we apply some step ourselves.
fn nests<'c>(
    root: Op<'c>,
    requests: &Requests<'c>,
    groups: &[Op<'c>],
    is_cpu: bool,
) -> Vec<Op<'c>> {
    let is_ours = |op: &Op<'c>| {
        LoopId::of(*op).is_some_and(|id| {
            requests.restructured.contains(&id)
                || clauses::any_is_ours(&requests[id].clauses, 0, *op, is_cpu)
        })
    };
    let scope = |op| For::of(op).and_then(promotion_scope).unwrap_or(op);
    let scopes: HashSet<_> =
        root.visit().filter(is_ours).map(scope).chain(groups.iter().copied()).collect();
    root.select(|op| scopes.contains(&op) && !op.ancestors().any(|outer| scopes.contains(&outer)))
}
