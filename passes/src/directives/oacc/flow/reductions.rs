//! The rules `reduction-use`, `reduction-early-read` and `reduction-orphan-private`.
//!
//! A reduction that breaks one of the first two is withdrawn, and its construct runs in order.

use std::collections::HashSet;

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Compute, Directive, Mode, Role};
use pragmata_dialects::prelude::*;

use super::updates::uses;
use crate::analysis::alias::{Origin, origin, root};
use crate::analysis::calls::{callee, is_call};
use crate::analysis::dataflow::is_invariant;
use crate::directives::oacc::marks::{PARTIAL, POINTEES, keep_in_order, pointees};
use crate::directives::oacc::structure::{around_in_construct, nests, on_some_device, parent};
use crate::rewrite::directives::set_clauses;

pub fn withdraw_misused<'c>(
    construct: &Directive<'c>,
    module: Op<'c>,
    diags: &mut Vec<Diagnostic<'c>>,
) {
    let op = construct.op;
    let mut broken = Vec::new();
    for (variable, copy) in construct.copies().into_iter().filter(|it| it.0.role.is_reduction()) {
        let earlier = diags.len();
        // What looks like a misuse of a section may be a use of the rest of its array.
        if let Role::Reduction(operator) = variable.role
            && !op.has_attribute(PARTIAL)
            && let Some((culprit, what)) =
                uses(copy, op).iter().find_map(|uses| uses.misuse(operator))
        {
            let name = operator.name();
            let subject = copy.name().map_or("a variable".to_owned(), |name| format!("'{name}'"));
            let message =
                format!("{subject} is reduced by '{name}', but is not only updated by it");
            let warning = op.warning("reduction-use", message);
            let help = "so this runs in order; use another variable for that";
            diags.push(warning.note(culprit.location(), what).help(help));
        }
        match parent(construct) {
            _ if !construct.is_loop() => {}
            Some(launch) => diags.extend(early_read(construct, &launch, variable.value)),
            None => diags.extend(orphan_shared(op, variable.value, module, &mut HashSet::new())),
        }
        broken.extend((diags.len() > earlier).then_some(copy));
    }
    broken.into_iter().for_each(|copy| withdraw(op, copy));
}

/// Removes the reduction that `copy` belongs to: one thread then works on the variable itself.
fn withdraw<'c>(construct: Op<'c>, copy: Value<'c>) {
    let directive = Directive::of(construct).expect("a sealed construct");
    let copies = directive.copies();
    let index = copies.iter().position(|(_, inside)| *inside == copy).expect("one of its copies");
    let variable = copies[index].0.value;

    let uses_copy = |inner: &Op<'c>| copy.users().any(|user| inner.contains(user));
    let inner = nests(construct).into_iter().filter(uses_copy);
    let around =
        around_in_construct(construct).into_iter().filter(|_| directive.compute().is_none());
    for op in Vec::from_iter(inner.chain(around.map(|outer| outer.op)).chain([construct])) {
        keep_in_order(op, "a variable is used in a way that its reduction does not allow");
    }

    let mut clauses = Vec::from_iter(directive.clauses.iter().map(|(clause, _)| clause.clone()));
    for clause in clauses.iter_mut().filter(|clause| clause.name == "reduction") {
        // The operator is a tag on the first variable.
        let operator = clause.arguments[0].tag;
        clause.arguments.retain(|each| each.term != Term::Value(variable));
        clause.arguments.first_mut().into_iter().for_each(|first| first.tag = operator);
    }
    let lists_variable =
        |clause: &Clause| clause.arguments.iter().any(|each| matches!(each.term, Term::Value(_)));
    clauses.retain(|clause| clause.name != "reduction" || lists_variable(clause));
    set_clauses(construct, &clauses);
    if construct.has_attribute(POINTEES) && variable.ty().is_llvm_pointer_type() {
        let earlier = copies[..index].iter().filter(|(it, _)| it.value.ty().is_llvm_pointer_type());
        let mut pointees = pointees(construct);
        pointees.remove(earlier.count());
        construct.set_attribute(POINTEES, construct.context().array(pointees));
    }
    copy.replace_with(variable);
    construct.body().erase_argument(copy);
}

/// Whether several gangs may run `op`, which stands within `launch`.
fn has_gangs<'c>(op: Op<'c>, launch: &Directive<'c>) -> bool {
    let counts = |is_one: bool| {
        on_some_device(launch, |sizes, _| {
            !sizes.num_gangs.is_empty()
                && sizes.num_gangs.iter().all(|n| n.constant() == Some(1)) == is_one
        })
    };
    let is_shared = |nest: Directive<'c>| {
        nest.is_loop()
            && on_some_device(&nest, |s, mode| {
                mode == Mode::Independent && (s.gang.is_some() || s.levels().is_empty())
            })
    };
    let is_in_gang_loop =
        Directive::of(op).into_iter().chain(around_in_construct(op)).any(is_shared);
    launch.compute() == Some(Compute::Parallel) && counts(false) || is_in_gang_loop && !counts(true)
}

fn early_read<'c>(
    nest: &Directive<'c>,
    launch: &Directive<'c>,
    variable: Value<'c>,
) -> Option<Diagnostic<'c>> {
    if launch.compute() != Some(Compute::Parallel)
        || variable.is_within(launch.op)
        || !has_gangs(nest.op, launch)
    {
        return None;
    }
    let later: HashSet<_> = launch.op.walk().into_iter().skip_while(|op| *op != nest.op).collect();
    let is_later = |op: &Op<'c>| {
        later.contains(op)
            || !launch.op.contains(*op)
                && variable.users().any(|u| is_call(u) && later.contains(&u))
    };
    let read = uses(variable, launch.op).iter().flat_map(|uses| uses.reads()).find(is_later)?;
    let what = "gangs share this variable, so it has no result until the compute construct ends";
    let warning =
        nest.op.warning("reduction-early-read", what).note(read.location(), "it is read here");
    Some(warning.help("read it after the construct, or carry the value in iter_args"))
}

/// An error if the orphaned `nest` comes to reduce into a `variable` that is not private.
fn orphan_shared<'c>(
    nest: Op<'c>,
    variable: Value<'c>,
    module: Op<'c>,
    seen: &mut HashSet<Value<'c>>,
) -> Option<Diagnostic<'c>> {
    let error = |at, note: String| {
        let what = "an orphaned loop reduces into a variable that gangs share";
        let help = "reduce into a local variable, or declare the reduction around the call";
        nest.error("reduction-orphan-private", what).note(at, note).help(help)
    };
    let storage = root(variable);
    let function = storage.block().owner();
    match origin(storage) {
        Origin::Global(name) => {
            let at = storage.definition()?.location();
            return Some(error(at, format!("it is the global @{name}")));
        }
        // A view that the routine picks for itself may well differ from gang to gang.
        Origin::Argument { .. } if is_whole(variable) && seen.insert(storage) => {}
        _ => return None,
    }
    let mut calls =
        module.walk().into_iter().filter(|op| is_call(*op) && callee(*op) == Some(function));
    calls.find_map(|call| {
        let given = call.operand(storage.position());
        let outermost = around_in_construct(call).pop();
        let Some(launch) = outermost.filter(|outer| outer.compute().is_some()) else {
            return orphan_shared(nest, given, module, seen)
                .filter(|_| !matches!(origin(root(given)), Origin::Global(_)));
        };
        (is_invariant(given, launch.op) && has_gangs(call, &launch))
            .then(|| error(call.location(), "this call passes one that is not private".into()))
    })
}

/// Whether `view` is its root, cast or not.
fn is_whole(view: Value<'_>) -> bool {
    let cast = view.defining_op::<memref::CastOp>();
    cast.map_or(view == root(view), |cast| is_whole(cast.source()))
}
