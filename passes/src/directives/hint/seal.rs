//! Checks hints as written, and ties each to its loop.
//!
//! ```text
//!                                    %a = hint.anchor
//! scf.for %i ... {                   scf.for %i ... {
//!   ...                                %l = hint.bind %a to %i
//!     hint.loop %i [unroll(4)]   =>    hint.loop %l [unroll(4)] {id = 0}
//!   ...                                ...
//! }                                  }
//! ```
//!
//! Folding the loop replaces `%i` by another value, perhaps an outer induction variable. The anchor
//! is then inside that variable's loop instead of ahead of it, which reveals the change.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::hint::{Hint, Written};
use pragmata_dialects::prelude::*;

use crate::analysis::hint_binding::{directives, is_handle, loop_operands};
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::bind;
use crate::support::report::id_of;

/// A loop, or one dimension of it, or a loop that another hint makes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target<'c> {
    Named(Value<'c>),
    While(Loop<'c>),
}

fn closest(hint: Op<'_>) -> Option<Target<'_>> {
    let around = Loop::around(hint)?;
    Some(around.induction_vars().pop().map_or(Target::While(around), Target::Named))
}

/// The errors of the hints that are not sealed yet.
pub fn check(root: Op<'_>) -> Vec<Diagnostic<'_>> {
    let mut errors = Vec::new();
    let mut clauses: HashMap<Target, Vec<Written>> = HashMap::new();
    for op in directives(root).into_iter().filter(|op| id_of(*op).is_none()) {
        let names = loop_operands(op);
        if names.iter().any(|name| Loop::of_induction_var(*name).is_none() && !is_handle(*name)) {
            let what = "this hint names a value that is no induction variable";
            let help = "name an induction variable or a result of hint.split";
            errors.push(op.error("hint-needs-loop", what).help(help));
        } else if (1..names.len()).any(|index| names[..index].contains(&names[index])) {
            let error = op.error("hint-order", "this order names a loop twice");
            errors.push(error.help("name it once"));
        } else if op.is(hint::LoopOp) {
            let Some(target) = names.first().copied().map(Target::Named).or(closest(op)) else {
                let error = op.error("hint-needs-loop", "this hint stands in no loop");
                errors.push(error.help("move it into the body of the loop that it is for"));
                continue;
            };
            let all = clauses.entry(target).or_default();
            let agreed = all.len();
            all.extend(hint::read(op).unwrap_or_default());
            if let Err(error) = hint::check_agreement(all) {
                errors.push(error);
                all.truncate(agreed);
            }
        }
    }
    errors
}

/// Gives each hint without an operand the induction variable of its loop, so that it may be moved.
pub fn name_closest_loops(root: Op<'_>) {
    for op in root.find_all(hint::LoopOp).into_iter().filter(|op| op.operands().is_empty()) {
        if let Some(Target::Named(iv)) = closest(op) {
            op.set_operands(&[iv]);
        }
    }
}

pub fn seal(root: Op<'_>) {
    let mut handles = HashMap::new();
    let mut moved = HashSet::new();
    for op in directives(root) {
        let mut handle = |the_loop, iv: Option<_>| {
            *handles.entry((the_loop, iv)).or_insert_with(|| bind(the_loop, iv))
        };
        let written = op.operands();
        let first_name = written.len() - loop_operands(op).len();
        for (index, name) in written.iter().enumerate().skip(first_name) {
            if let Some(the_loop) = Loop::of_induction_var(*name) {
                op.set_operand(index, handle(the_loop, Some(*name)));
            }
        }
        if let (true, Some(around)) = (written.is_empty(), Loop::around(op)) {
            op.set_operands(&[handle(around, None)]);
        }
        if op.operands() != written
            || loop_operands(op).iter().any(|name| moved.contains(&name.definition()))
        {
            hoist(op);
            mark_ivdep_end(op);
            moved.insert(Some(op));
        }
    }
}

/// Moves a hint as far up as its operands allow, out of code that may prove dead.
fn hoist(hint: Op<'_>) {
    let operands = hint.operands();
    let defines_operand = |op: &Op| op.results().iter().any(|result| operands.contains(result));
    let depth = |block: &Block| block.owner().ancestors().count();
    let blocks = Vec::from_iter(operands.iter().map(|operand| operand.block()));
    let Some(home) = blocks.iter().copied().max_by_key(depth) else { return };
    if blocks.iter().any(|block| *block != home && depth(block) == depth(&home)) {
        return;
    }
    let block = home.ops();
    let start = block.iter().rposition(defines_operand).map_or(0, |position| position + 1);
    let stops = |op: &&Op| **op == hint || op.dialect() != "hint" || op.is(hint::AnchorOp);
    if let Some(next) = block[start..].iter().find(stops) {
        hint.move_before(*next);
    }
}

/// Marks the end of the body if `hint` has an `ivdep`, so that fusing more code into it shows.
fn mark_ivdep_end(hint: Op<'_>) {
    let has_ivdep = hint.is(hint::LoopOp)
        && hint::read(hint)
            .is_ok_and(|clauses| clauses.iter().any(|each| each.hint == Hint::Ivdep));
    if let (true, Some(bind)) = (has_ivdep, loop_operands(hint)[0].defined_by(hint::BindOp)) {
        let end = Builder::before(bind.block().terminator()).located(hint.location());
        end.op(hint::EndOp::with(bind.result(0))).build();
    }
}
