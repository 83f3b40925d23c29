//! The loops that a directive governs.

use pragmata_dialects::ir::Op;
use pragmata_dialects::oacc::{DEVICE_TYPES, Directive, Mode, OaccClause};

use super::context::Faults;
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::reduction;
use crate::directives::oacc::structure::{counted, governed, is_inert, mode, parent};

/// A claim on nested loops, and the rules that it must keep.
struct Claim {
    clause: &'static str,
    loops: usize,
    force: bool,
    /// The rules on depth, tightness, one loop, `while` and directives.
    rules: [&'static str; 5],
}

pub fn check<'c>(directive: &Directive<'c>, faults: &mut Faults<'c>) {
    let op = directive.op;
    let outermost = match governed(directive) {
        Ok(outermost) => outermost,
        Err(culprit) => {
            let mut fault =
                op.error("loop-needs-for", format!("{} must hold one counted loop", op.name()));
            if let Some(culprit) = culprit {
                fault = fault.note(culprit.location(), format!("it holds {} here", culprit.name()));
            }
            let repair = "wrap one scf.for, affine.for, scf.parallel or scf.forall";
            return faults.add(op, fault.help(repair));
        }
    };
    for meaning in directive.meanings() {
        let claim = match meaning {
            OaccClause::Collapse { count, force } => Claim {
                clause: "collapse",
                loops: *count,
                force: *force,
                rules: [
                    "collapse-depth",
                    "collapse-tight",
                    "collapse-one-loop",
                    "collapse-while",
                    "collapse-directive",
                ],
            },
            OaccClause::Tile(sizes) => Claim {
                clause: "tile",
                loops: sizes.len(),
                force: false,
                rules: [
                    "tile-depth",
                    "tile-tight",
                    "tile-one-loop",
                    "tile-while",
                    "tile-directive",
                ],
            },
            _ => continue,
        };
        check_claim(op, outermost, &claim, faults);
    }
    let compute = parent(directive).and_then(|parent| parent.compute());
    let modes = DEVICE_TYPES.map(|device| mode(&directive.settings(&[device]), compute));
    if modes.contains(&Mode::Independent) {
        check_carried(op, outermost, faults);
    }
    if modes.iter().any(|mode| *mode != Mode::Seq) {
        check_step(directive, outermost, faults);
    }
}

/// What the body of a loop holds, looking into branches but not into loops or directives.
fn contents(op: Op<'_>) -> Vec<Op<'_>> {
    let mut found = Vec::new();
    for inner in op.blocks().into_iter().flat_map(|block| block.statements()) {
        if !is_inert(inner) || inner.visit().any(|op| Loop::of(op).is_some()) {
            found.push(inner);
            if Loop::of(inner).is_none() && inner.dialect() != "oacc" {
                found.extend(contents(inner));
            }
        }
    }
    found
}

fn check_claim<'c>(op: Op<'c>, outermost: Loop<'c>, claim: &Claim, faults: &mut Faults<'c>) {
    let Claim { clause, loops, force, rules: [depth, tight, one_loop, no_while, no_directive] } =
        *claim;
    let mut report = |rule, what: &str, place: Op<'c>, note: &str, repair: &str| {
        let fault = op.error(rule, format!("'{clause}' claims {loops} loops, but {what}"));
        faults.add(op, fault.note(place.location(), note).help(repair));
    };
    let (mut current, mut counters) = (outermost, outermost.induction_vars());
    while counters.len() < loops {
        let (mut inner, mut is_blocked) = (Vec::new(), false);
        for item in contents(current.op) {
            if item.dialect() == "oacc" {
                let repair = "remove the inner directive, or claim fewer loops";
                report(no_directive, "a directive stands among them", item, "it is here", repair);
                is_blocked = true;
            } else if let Some(found) = counted(item) {
                inner.push(found);
            } else if Loop::of(item).is_some() {
                let repair = "make it a counted loop, or claim fewer loops";
                report(no_while, "a loop among them is not counted", item, "it is here", repair);
                is_blocked = true;
            } else if !force
                && contents(current.op)
                    .iter()
                    .any(|op| Loop::of(*op).is_some() || op.dialect() == "oacc")
            {
                let repair = match clause {
                    "collapse" => "move it into the innermost loop, or write collapse(force: N)",
                    _ => "move it into the innermost loop, or tile fewer loops",
                };
                report(tight, "code stands between them", item, "it is here", repair);
            }
        }
        if let Some(second) = inner.get(1) {
            let repair = "give each its own nest, or claim fewer loops";
            report(
                one_loop,
                "one of them holds two loops",
                second.op,
                "the second is here",
                repair,
            );
        }
        let Some(&next) = inner.first() else {
            if !is_blocked {
                let what = format!("the nest has {}", counters.len());
                report(depth, &what, current.op, "the innermost is here", "claim fewer loops");
            }
            return;
        };
        let varying = Slice::forward(&counters, outermost.op);
        if next.bounds().into_iter().any(|bound| varying.contains(bound)) {
            let what = "the bounds of one depend on the counter of another";
            report(
                "nest-rectangular",
                what,
                next.op,
                "it is this loop",
                "claim only the loops around it",
            );
        }
        counters.extend(next.induction_vars());
        current = next;
    }
}

fn check_carried<'c>(op: Op<'c>, outermost: Loop<'c>, faults: &mut Faults<'c>) {
    for (index, carried) in outermost.carried().iter().enumerate() {
        if reduction::of_carried(outermost, carried).is_none() {
            let what = format!(
                "carried value {index} is no reduction, so the iterations are not independent"
            );
            let note =
                "the loop may only combine it with other values, by one operator, and hand it on";
            let fault =
                op.error("reduction-unrecognised", what).note(outermost.op.location(), note);
            faults.add(op, fault.help("compute it from the counter, or mark the loop 'seq'"));
        }
    }
}

fn check_step<'c>(directive: &Directive<'c>, outermost: Loop<'c>, faults: &mut Faults<'c>) {
    let op = directive.op;
    let is_signed = outermost.op.is("scf.for") && !outermost.op.has_attribute("unsignedCmp");
    let stands_still =
        directive.counters().iter().any(|counter| counter.step.constant() == Some(0));
    if stands_still || is_signed && outermost.op.operand(2).constant().is_some_and(|step| step <= 0)
    {
        let fault =
            op.error("loop-trip-count", "the step of this loop does not head for its bound");
        let fault = fault.note(outermost.op.location(), "the loop is here");
        faults
            .add(op, fault.help("give it a step that is not zero, and for scf.for is above zero"));
    }
}
