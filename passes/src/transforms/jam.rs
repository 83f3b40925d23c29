//! Unroll-and-jam: the copies of an outer loop's body share their inner loops.
//!
//! ```text
//! for i in 0..m                for o in 0..m / 2
//!   A(i)                         A(2 * o); A(2 * o + 1)
//!   for j in 0..n        =>      for j in 0..n
//!     B(i, j)                      B(2 * o, j); B(2 * o + 1, j)
//!                              the remainder, as it was
//! ```

use std::collections::{HashMap, HashSet};

use pragmata_dialects::prelude::*;

use super::utils::fission::statement_of;
use super::utils::nest::Nest;
use super::utils::replicate::Replication;
use crate::analysis::dataflow::{inputs, is_invariant};
use crate::analysis::for_loop::For;
use crate::analysis::legality::{
    Assumptions, Dependences, Lockstep, Reordering, ScheduleOrder, Verdict,
};
use crate::analysis::reduction::{Accumulation, Combiner};
use crate::support::loop_attrs::LoopFlag;

pub fn jam<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, count: i64) -> Verdict<()> {
    if the_loop.as_loop().is_innermost() {
        return Err("the loop has no inner loop".to_owned());
    }
    let carrier = the_loop.normalize();
    let (mut plan, assumed) = plan(&nest.dependences, carrier, count)?;
    nest.grow(carrier.op, count * (1 + 2 * plan.ragged.len() as i64))?;
    nest.assume(assumed);
    let positions = 0..carrier.iter_args().len();
    plan.partial =
        positions.map(|at| combiner(nest, &plan, carrier, at)).collect::<Verdict<_>>()?;

    // A fused loop takes over the dependences that the outer loop carried.
    if !LoopFlag::IVDEP.is_on(carrier.op) {
        plan.fused.iter().for_each(|op| LoopFlag::IVDEP.remove(*op));
    }
    plan.strip_mine(carrier, count);
    Ok(())
}

/// How `count` iterations of a normal loop can share their inner loops, if memory allows that.
pub fn plan<'c>(
    dependences: &Dependences<'c>,
    carrier: For<'c>,
    count: i64,
) -> Verdict<(Replication<'c>, Assumptions<'c>)> {
    let mut plan = Replication::default();
    if !plan_fusion(&mut plan, carrier.body(), carrier, &mut HashSet::new()) {
        let why =
            "it has no inner loop that is counted, and that all of its iterations reach alike";
        return Err(why.to_owned());
    }
    let blocks = carrier.visit().flat_map(Op::blocks);
    let segments: HashMap<_, _> = blocks.flat_map(|block| plan.segments(block)).collect();
    let check = |is_aligned| {
        let new_order = &|earlier, later| {
            let sharing = |op| match (plan.fused.contains(&op), plan.ragged.contains(&op)) {
                (false, _) => Lockstep::Apart,
                (_, false) => Lockstep::Whole,
                _ if is_aligned => Lockstep::ByValue,
                _ => Lockstep::ByCount,
            };
            ScheduleOrder::lockstep(carrier, [earlier, later], sharing, |op| segments[&op])
        };
        Reordering { carrier, window: Some(count), keeps_updates_whole: true, new_order }
            .check(dependences)
    };
    // Copies that start apart share their loads if they meet at equal values, and a skew asks for that.
    let starts_apart =
        |op: &Op<'c>| !is_invariant(op.cast::<scf::ForOp>().lower_bound(), carrier.op);
    let aligned = plan.ragged.iter().any(starts_apart).then(|| check(true).ok()).flatten();
    let is_aligned = aligned.is_some();
    let assumed = aligned.map_or_else(|| check(false), Ok)?;
    Ok((Replication { is_aligned, ..plan }, assumed))
}

/// Plans to fuse the copies of each loop in `block`, and returns whether there is any. `uniform`
/// collects the values that are the same in all copies.
fn plan_fusion<'c>(
    plan: &mut Replication<'c>,
    block: Block<'c>,
    outer: For<'c>,
    uniform: &mut HashSet<Value<'c>>,
) -> bool {
    let mut has_loop = false;
    for mut op in block.statements() {
        let is_uniform = |value: &Value<'c>| uniform.contains(value) || !value.is_within(outer.op);
        if let Some(inner) = For::of(op) {
            if inner.as_loop().bounds().iter().all(is_uniform) {
                uniform.insert(inner.iv());
            } else {
                op = inner.normalize().op;
                plan.ragged.insert(op);
            }
            plan_fusion(plan, op.body(), outer, uniform);
        } else if op.dyn_cast::<scf::IfOp>().is_some_and(|it| is_uniform(&it.condition())) {
            let sides = op.blocks().into_iter().map(|side| plan_fusion(plan, side, outer, uniform));
            if !Vec::from_iter(sides).contains(&true) {
                continue;
            }
        } else {
            if op.is_effect_free() && inputs(op).iter().all(is_uniform) {
                uniform.extend(op.results());
            }
            continue;
        }
        has_loop = true;
        plan.fused.insert(op);
    }
    has_loop
}

/// If a copy needs the iteration argument at `position` before the copy ahead of it has computed that,
/// each must accumulate its own. This is how their results then combine.
fn combiner<'c>(
    nest: &mut Nest<'c>,
    plan: &Replication<'c>,
    the_loop: For<'c>,
    position: usize,
) -> Verdict<Option<Combiner>> {
    let (ready, mut users) =
        (plan.ready_at(the_loop, position), the_loop.iter_args()[position].users());
    if users.all(|user| plan.segment_of(statement_of(the_loop, user)) >= ready) {
        return Ok(None);
    }
    match nest.allow_reduction(the_loop, position)? {
        Accumulation::By(combiner) => Ok(Some(combiner)),
        Accumulation::Unchanged => {
            Err(format!("{} hands a value through its inner loop unchanged", the_loop.describe()))
        }
    }
}
