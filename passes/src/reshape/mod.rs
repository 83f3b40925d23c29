//! `--hint-reshape`: the loop transformations that Pragmata does itself.
//!
//! It runs once OpenACC is lowered, so a hint on a gang's loop is about that gang's share. Each step
//! is checked on the code as the steps before have left it, and is undone if it is refused.

mod alignment;
mod auto;
mod bounds;
mod clauses;
mod counted;
mod distribute;
mod fission;
mod jam;
mod legality;
mod mapping;
mod model;
mod nest;
mod order;
mod pack;
mod registers;
mod requests;
mod schedule;
mod split;
mod streaming;
mod sweep;
mod temporaries;
mod tidy;
mod vectorize;

use std::collections::HashSet;

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::hint::Hint;
use pragmata_dialects::ir::Op;
use pragmata_targets::{Architecture, Family, Target};

use self::counted::{For, Tag};
use self::legality::Update;
use self::nest::Nest;
use self::requests::{Name, Requests};
use self::schedule::Scheduler;
use crate::analysis::calls::function_around;
use crate::analysis::footprint::of_element;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::feature::target_of;
use crate::hint::Stage;
use crate::report::Report;
use crate::rewrite::allow_reordering;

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
        let is_free = |name: &Name| {
            !requests.reshaped.contains(name)
                && requests.wishes[*name as usize]
                    .iter()
                    .all(|wish| wish.source.implied_by.is_some())
        };
        let is_alone = the_loop.op.ancestors().all(|outer| !Tag::Name.is_on(outer));
        if is_alone
            && Tag::Name.of(the_loop.op).as_ref().is_some_and(is_free)
            && let Some(registers) = own_target(the_loop.op, target)?.vector_registers()
        {
            sweep::improve(the_loop, registers);
        }
    }
    // LLVM cannot count the trips of a loop whose counter may step past the end of its type.
    for the_loop in For::all_in(root).into_iter().rev().filter(|each| each.as_loop().is_innermost())
    {
        let wishes =
            Tag::Name.of(the_loop.op).map_or(&[][..], |name| &requests.wishes[name as usize]);
        if target.family() == Family::Cpu
            && the_loop.op.operand(2).constant() != Some(1)
            && wishes.iter().any(|wish| Stage::of(wish.hint) == Some(Stage::Vectorize))
        {
            the_loop.normalize();
        }
    }
    let mut outermost = HashSet::new();
    for (op, name) in
        root.walk().into_iter().filter_map(|op| Some((op, Tag::Name.of(op)? as usize)))
    {
        for wish in &requests.wishes[name] {
            grant(Loop { op }, wish.hint, wish.source.implied_by.is_some());
        }
        let is_ours = |wish| {
            clauses::is_ours(&requests.wishes[name], wish, op, target.family() == Family::Cpu)
        };
        if requests.reshaped.contains(&(name as Name))
            || (0..requests.wishes[name].len()).any(is_ours)
        {
            outermost.insert(For::of(op).and_then(clauses::loop_that_gains).unwrap_or(op));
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
        [counted::DISTANCE, registers::DISREGARDS, streaming::STREAMS]
            .into_iter()
            .for_each(|mark| op.remove_attribute(mark));
    }
    report.store(root);
    Ok(())
}

/// Notes on a loop what `hint` promises or allows.
fn grant(the_loop: Loop<'_>, hint: Hint, is_implied: bool) {
    if hint == Hint::Ivdep {
        Tag::Promised.put_on(the_loop.op);
    }
    if is_implied || matches!(hint, Hint::Reassociate | Hint::Simd) {
        Tag::Lenient.put_on(the_loop.op);
    }
    if matches!(hint, Hint::Reassociate | Hint::Simd) {
        // `c[j] += x` is a reduction of the loop over k, even with a loop over j within that.
        let stays = |op: &Op| {
            of_element(*op).and_then(|touch| touch.place()).is_some_and(|place| {
                place.iter().all(|form| {
                    the_loop.counters().iter().all(|counter| form.coefficient(*counter) == 0)
                })
            })
        };
        let updates = the_loop
            .op
            .walk()
            .into_iter()
            .filter(stays)
            .filter_map(Update::of)
            .map(|update| update.step);
        allow_reordering(recurrence::reductions(the_loop).into_iter().chain(updates));
    }
}
