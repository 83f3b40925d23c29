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
//! Folding the loop puts some other value in place of `%i`, perhaps an outer counter. The anchor
//! then stands inside that counter's loop, which gives the change away.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::hint::{self, Hint, Written};
use pragmata_dialects::ir::{Block, Op, Value};

use crate::analysis::hints::{directives, is_name, names};
use crate::analysis::loops::Loop;
use crate::rewrite::builder::insertion::Builder;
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

/// The faults of the hints that are not sealed yet.
pub fn check(root: Op<'_>) -> Vec<Diagnostic<'_>> {
    let mut faults = Vec::new();
    let mut clauses: HashMap<Target, Vec<Written>> = HashMap::new();
    for op in directives(root).into_iter().filter(|op| id_of(*op).is_none()) {
        let names = names(op);
        if names.iter().any(|name| Loop::of_induction_var(*name).is_none() && !is_name(*name)) {
            let fault =
                op.error("hint-needs-loop", "this hint names a value that is no loop's counter");
            faults.push(fault.help("name an induction variable or a result of hint.split"));
        } else if (1..names.len()).any(|index| names[..index].contains(&names[index])) {
            faults
                .push(op.error("hint-order", "this order names a loop twice").help("name it once"));
        } else if op.is("hint.loop") {
            let Some(target) = names.first().copied().map(Target::Named).or(closest(op)) else {
                let fault = op.error("hint-needs-loop", "this hint stands in no loop");
                faults.push(fault.help("move it into the body of the loop that it is for"));
                continue;
            };
            let all = clauses.entry(target).or_default();
            let agreed = all.len();
            all.extend(hint::read(op).unwrap_or_default());
            if let Err(fault) = hint::check_agreement(all) {
                faults.push(fault);
                all.truncate(agreed);
            }
        }
    }
    faults
}

/// Gives each hint without an operand the counter of its closest loop, so that it may be moved.
pub fn name_closest_loops(root: Op<'_>) {
    for op in root.find_all("hint.loop").into_iter().filter(|op| op.operands().is_empty()) {
        if let Some(Target::Named(counter)) = closest(op) {
            op.set_operands(&[counter]);
        }
    }
}

pub fn seal(root: Op<'_>) {
    let mut handles = HashMap::new();
    let mut moved = HashSet::new();
    for op in directives(root) {
        let mut handle = |the_loop, counter: Option<_>| {
            *handles.entry((the_loop, counter)).or_insert_with(|| bind(the_loop, counter))
        };
        let written = op.operands();
        let first_name = written.len() - names(op).len();
        for (index, name) in written.iter().enumerate().skip(first_name) {
            if let Some(the_loop) = Loop::of_induction_var(*name) {
                op.set_operand(index, handle(the_loop, Some(*name)));
            }
        }
        if let (true, Some(around)) = (written.is_empty(), Loop::around(op)) {
            op.set_operands(&[handle(around, None)]);
        }
        if op.operands() != written
            || names(op).iter().any(|name| moved.contains(&name.definition()))
        {
            hoist(op);
            close_promise(op);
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
    let stops = |op: &&Op| **op == hint || op.dialect() != "hint" || op.is("hint.anchor");
    if let Some(next) = block[start..].iter().find(stops) {
        hint.move_before(*next);
    }
}

/// Marks the end of the body for which `hint` promises independence, if it does.
fn close_promise(hint: Op<'_>) {
    let promises = hint.is("hint.loop")
        && hint::read(hint)
            .is_ok_and(|clauses| clauses.iter().any(|each| each.hint == Hint::Ivdep));
    if let (true, Some(bind)) = (promises, names(hint)[0].defined_by("hint.bind")) {
        let end = Builder::before(bind.block().terminator()).located(hint.location());
        end.op("hint.end").operands(&bind.results()).build();
    }
}
