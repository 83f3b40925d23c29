//! `--hint-reshape`: the loop transformations that Pragmata does itself.
//!
//! It runs once OpenACC is lowered, so a hint on a gang's loop is about that gang's share. Each step
//! is checked on the code as the steps before have left it, and is undone if it is refused.

pub mod auto;
pub mod clauses;
pub mod cost_model;
pub mod inner_loops;
pub mod requests;
pub mod scheduler;

use std::collections::HashSet;

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;
use pragmata_targets::{Architecture, Family, Target};

use self::requests::{LoopId, Requests, grant};
use self::scheduler::Scheduler;
use crate::analysis::calls::function_around;
use crate::analysis::loops::Loop;
use crate::support::function_target::target_of;
use crate::support::hints::Stage;
use crate::support::report::Report;
use crate::transforms::counted::{self, For, LoopAttr};
use crate::transforms::nest::Nest;
use crate::transforms::{nontemporal, scalar_replacement};

/// On a CPU, a function may have a target of its own.
fn own_target(op: Op<'_>, target: &Target) -> Result<Target, Reported> {
    match function_around(op).filter(|_| target.family() == Family::Cpu) {
        Some(function) => Ok(target_of(function, target)?),
        None => Ok(target.clone()),
    }
}

pub fn reshape(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    if !root.visit().any(|op| op.is("hint.bind") || op.is("hint.anchor")) {
        return Ok(());
    }
    let mut report = Report::of(root);
    let mut requests = Requests::take(root, &mut report);
    for the_loop in
        For::all_in(root).into_iter().filter(|_| target.architecture() == Architecture::X86)
    {
        // OpenACC's `vector` leaves the how to the compiler, where a hint would not.
        let is_free = |name: &LoopId| {
            !requests.reshaped.contains(name)
                && requests.requested[*name as usize]
                    .iter()
                    .all(|request| request.source.implied_by.is_some())
        };
        let is_alone = the_loop.op.ancestors().all(|outer| !LoopAttr::Id.is_on(outer));
        if is_alone
            && LoopAttr::Id.of(the_loop.op).as_ref().is_some_and(is_free)
            && let Some(registers) = own_target(the_loop.op, target)?.vector_registers()
        {
            inner_loops::improve(the_loop, registers);
        }
    }
    // LLVM cannot count the trips of a loop whose counter may step past the end of its type.
    for the_loop in For::all_in(root).into_iter().rev().filter(|each| each.as_loop().is_innermost())
    {
        let requested =
            LoopAttr::Id.of(the_loop.op).map_or(&[][..], |name| &requests.requested[name as usize]);
        if target.family() == Family::Cpu
            && the_loop.op.operand(2).constant() != Some(1)
            && requested.iter().any(|request| Stage::of(request.hint) == Some(Stage::Vectorize))
        {
            the_loop.normalize();
        }
    }
    let mut outermost = HashSet::new();
    for (op, name) in
        root.walk().into_iter().filter_map(|op| Some((op, LoopAttr::Id.of(op)? as usize)))
    {
        for request in &requests.requested[name] {
            grant(Loop { op }, request.hint, request.source.implied_by.is_some());
        }
        let is_ours = |request| {
            clauses::is_ours(&requests.requested[name], request, op, target.family() == Family::Cpu)
        };
        if requests.reshaped.contains(&(name as LoopId))
            || (0..requests.requested[name].len()).any(is_ours)
        {
            outermost
                .insert(For::of(op).and_then(scalar_replacement::loop_that_gains).unwrap_or(op));
        }
    }
    let is_outermost =
        |op: &Op| outermost.contains(op) && !op.ancestors().any(|outer| outermost.contains(&outer));
    for op in Vec::from_iter(root.walk().into_iter().filter(is_outermost)) {
        let mut nest = Nest::open(op, &own_target(op, target)?);
        Scheduler { nest: &mut nest, requests: &mut requests, report: &mut report, refusals: 0 }
            .run();
        nest.close();
    }
    requests.put_back(root, &mut report);
    for op in root.visit() {
        [counted::DISTANCE, scalar_replacement::IGNORES_INACTIVE, nontemporal::NONTEMPORAL]
            .into_iter()
            .for_each(|mark| op.remove_attribute(mark));
    }
    report.store(root);
    Ok(())
}
