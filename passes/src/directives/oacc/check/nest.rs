//! The rules for the loops that are associated with a directive.

use pragmata_dialects::oacc::{DEVICE_TYPES, Directive, Mode, OaccClause};
use pragmata_dialects::prelude::*;

use super::context::Diagnostics;
use crate::analysis::dataflow::Slice;
use crate::analysis::loops::Loop;
use crate::analysis::reduction;
use crate::directives::oacc::marks::is_in_order;
use crate::directives::oacc::structure::{associated_loop, counted, is_inert, mode, parent};

/// The rules for the loops of a clause: on depth, tight nesting, one loop, `while` and directives.
type Rules = [&'static str; 5];
const COLLAPSE: Rules = [
    "collapse-depth",
    "collapse-tight",
    "collapse-one-loop",
    "collapse-while",
    "collapse-directive",
];
const TILE: Rules = ["tile-depth", "tile-tight", "tile-one-loop", "tile-while", "tile-directive"];

pub fn check<'c>(directive: &Directive<'c>, diags: &mut Diagnostics<'c>) {
    let op = directive.op;
    let outermost = match associated_loop(directive) {
        Ok(outermost) => outermost,
        Err(culprit) => {
            let mut error =
                op.error("loop-needs-for", format!("{} must hold one counted loop", op.name()));
            if let Some(culprit) = culprit {
                error = error.note(culprit.location(), format!("it holds {} here", culprit.name()));
            }
            let help =
                match culprit.is_some_and(|it| it.is(scf::ForallOp) && !it.results().is_empty()) {
                    true => "it works on tensors; bufferize it first, and then add the directive",
                    false => "wrap one scf.for, affine.for, scf.parallel or scf.forall",
                };
            return diags.add(op, error.help(help));
        }
    };
    for meaning in directive.meanings() {
        check_nested_loops(op, outermost, meaning, diags);
    }
    let compute = parent(directive).and_then(|parent| parent.compute());
    let modes = DEVICE_TYPES.map(|device| mode(&directive.settings(&[device]), compute));
    if modes.contains(&Mode::Independent) && !is_in_order(op) {
        check_carried(op, outermost, diags);
    }
    if modes.iter().any(|mode| *mode != Mode::Seq) {
        check_step(directive, outermost, diags);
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

/// Checks the loops that `clause` applies to, if it is a `collapse` or a `tile`.
fn check_nested_loops<'c>(
    op: Op<'c>,
    outermost: Loop<'c>,
    clause: &OaccClause,
    diags: &mut Diagnostics<'c>,
) {
    let (clause, loops, force, [depth, tight, one_loop, no_while, no_directive]) = match clause {
        OaccClause::Collapse { count, force } => ("collapse", *count, *force, COLLAPSE),
        OaccClause::Tile(sizes) => ("tile", sizes.len(), false, TILE),
        _ => return,
    };
    let mut report = |rule, what: &str, at: Op<'c>, note: &str, help: &str| {
        let error = op.error(rule, format!("'{clause}' claims {loops} loops, but {what}"));
        diags.add(op, error.note(at.location(), note).help(help));
    };
    let (mut current, mut ivs) = (outermost, outermost.induction_vars());
    while ivs.len() < loops {
        let (mut inner, mut is_blocked, items) = (Vec::new(), false, contents(current.op));
        let goes_deeper = items.iter().any(|op| Loop::of(*op).is_some() || op.dialect() == "oacc");
        for item in items {
            if item.dialect() == "oacc" {
                let help = "remove the inner directive, or claim fewer loops";
                report(no_directive, "a directive stands among them", item, "it is here", help);
                is_blocked = true;
            } else if let Some(found) = counted(item) {
                inner.push(found);
            } else if Loop::of(item).is_some() {
                let help = "make it a counted loop, or claim fewer loops";
                report(no_while, "a loop among them is not counted", item, "it is here", help);
                is_blocked = true;
            } else if !force && goes_deeper {
                let help = match clause {
                    "collapse" => "move it into the innermost loop, or write collapse(force: N)",
                    _ => "move it into the innermost loop, or tile fewer loops",
                };
                report(tight, "code stands between them", item, "it is here", help);
            }
        }
        if let Some(second) = inner.get(1) {
            let help = "give each its own nest, or claim fewer loops";
            report(one_loop, "one of them holds two loops", second.op, "the second is here", help);
        }
        let Some(&next) = inner.first() else {
            if !is_blocked {
                let what = format!("the nest has {}", ivs.len());
                report(depth, &what, current.op, "the innermost is here", "claim fewer loops");
            }
            return;
        };
        let varying = Slice::forward(&ivs, outermost.op);
        if next.bounds().into_iter().any(|bound| varying.contains(bound)) {
            let what = "the bounds of one depend on the induction variable of another";
            let help = "claim only the loops around it";
            report("nest-rectangular", what, next.op, "it is this loop", help);
        }
        ivs.extend(next.induction_vars());
        current = next;
    }
}

fn check_carried<'c>(op: Op<'c>, outermost: Loop<'c>, diags: &mut Diagnostics<'c>) {
    for (index, carried) in outermost.iter_args().iter().enumerate() {
        if reduction::of_iter_arg(outermost, carried).is_none() {
            let what = format!(
                "carried value {index} is no reduction, so the iterations are not independent"
            );
            let note =
                "the loop may only combine it with other values, by one operator, and hand it on";
            let error =
                op.error("reduction-unrecognised", what).note(outermost.op.location(), note);
            diags.add(
                op,
                error.help("compute it from the induction variable, or mark the loop 'seq'"),
            );
        }
    }
}

fn check_step<'c>(directive: &Directive<'c>, outermost: Loop<'c>, diags: &mut Diagnostics<'c>) {
    let op = directive.op;
    let signed =
        outermost.op.dyn_cast::<scf::ForOp>().filter(|it| !it.has_attribute("unsignedCmp"));
    let has_zero_step = directive.counters().iter().any(|it| it.step.constant() == Some(0));
    if has_zero_step || signed.and_then(|it| it.step().constant()).is_some_and(|step| step <= 0) {
        let error =
            op.error("loop-trip-count", "the step of this loop does not head for its bound");
        let help = "give it a step that is not zero, and for scf.for is above zero";
        diags.add(op, error.note(outermost.op.location(), "the loop is here").help(help));
    }
}
