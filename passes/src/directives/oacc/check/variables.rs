//! The rules for private, reduction and data variables.

use pragmata_dialects::oacc::{Directive, Level, OaccClause, Role, Variable};
use pragmata_dialects::prelude::*;

use super::context::{Diagnostics, OnDevice};
use crate::analysis::alias::{Origin, origin, root};
use crate::analysis::dataflow::captures;
use crate::directives::oacc::marks::is_in_order;
use crate::directives::oacc::structure::{around, associated_loop};

pub fn check<'c>(directive: &Directive<'c>, diags: &mut Diagnostics<'c>) {
    let op = directive.op;
    let variables = directive.variables();
    for (index, variable) in variables.iter().enumerate() {
        // On a combined construct, `firstprivate` is the construct's and the others the loop's.
        let clashes = |earlier: &Variable| {
            let is_first = |role| role == Role::FirstPrivate;
            earlier.value == variable.value
                && !(directive.is_loop() && is_first(earlier.role) != is_first(variable.role))
        };
        if variables[..index].iter().any(clashes) {
            let what = format!("a variable of type {} is given two copies", variable.value.ty());
            let help = "list it once among 'private', 'firstprivate' and 'reduction'";
            diags.add(op, op.error("var-repeated", what).help(help));
        }
        if let Role::Reduction(_) = variable.role {
            check_operator(op, variable.value, variable.role, diags);
        }
    }
    if directive.compute().is_some() {
        check_default_none(directive, diags);
    }
}

/// Checks that the closest construct around `op` to copy `variable` reduces it alike, if at all.
fn check_operator<'c>(
    op: Op<'c>,
    variable: Value<'c>,
    role: Role<'c>,
    diags: &mut Diagnostics<'c>,
) {
    let closest = around(op).find_map(|outer| {
        let (found, _) = outer.copies().into_iter().rfind(|(_, inside)| *inside == variable)?;
        Some((outer.op, found.role))
    });
    if let (Some((outer, Role::Reduction(theirs))), Role::Reduction(ours)) = (closest, role)
        && theirs != ours
    {
        let (ours, theirs) = (ours.name(), theirs.name());
        let what =
            format!("a variable is reduced by '{ours}' here, within its reduction by '{theirs}'");
        let error = op.error("reduction-op-mismatch", what);
        let error = error.note(outer.location(), "that reduction is here");
        diags.add(op, error.help("use one operator, or a variable for each"));
    }
}

/// Every variable that some clause of `directive` lists.
fn listed<'c>(directive: &Directive<'c>) -> Vec<Value<'c>> {
    let data = directive.meanings().filter_map(|meaning| match meaning {
        OaccClause::Data(variables) => Some(variables.clone()),
        _ => None,
    });
    let copies = directive.copies().into_iter().flat_map(|(v, inside)| [v.value, inside]);
    data.flatten().chain(copies).collect()
}

fn check_default_none<'c>(directive: &Directive<'c>, diags: &mut Diagnostics<'c>) {
    let op = directive.op;
    let scopes = Vec::from_iter(std::iter::once(directive.clone()).chain(around(op)));
    let default = scopes.iter().flat_map(Directive::meanings).find_map(|meaning| match meaning {
        OaccClause::Default(kind) => Some(*kind),
        _ => None,
    });
    if default != Some("none") {
        return;
    }
    let named = Vec::from_iter(scopes.iter().flat_map(listed).map(root));
    let is_unlisted = |v: &Value<'c>| v.ty().refers_to_memory() && !named.contains(&root(*v));
    for variable in captures(op).into_iter().filter(is_unlisted) {
        let is_private_there = |user: &Op<'c>| {
            let inner =
                std::iter::once(*user).chain(user.ancestors()).take_while(|inner| *inner != op);
            let mut copies = inner.filter_map(Directive::of).flat_map(|inner| inner.variables());
            copies.any(|copy| copy.value == variable && copy.role == Role::Private)
        };
        if let Some(user) = variable.users().find(|it| op.contains(*it) && !is_private_there(it)) {
            let what = format!("a variable of type {} is in no data clause", variable.ty());
            let error = op.error("default-none", what).note(user.location(), "it is used here");
            let help = "list it in 'copy', 'present' or the like, or remove default(none)";
            diags.add(user, error.help(help));
        }
    }
}

/// Whether each call of the routine around the orphaned loop `op` has a `variable` of its own.
fn is_routines_own<'c>(variable: Value<'c>, op: Op<'c>) -> bool {
    let is_copied =
        |outer: Directive<'c>| outer.copies().iter().any(|(_, inside)| *inside == root(variable));
    origin(root(variable)) == Origin::Allocation || around(op).any(is_copied)
}

/// Rejects the reductions that gangs could not finish.
pub fn check_on<'c>(view: &OnDevice<'_, 'c>, diags: &mut Diagnostics<'c>) {
    let (directive, op) = (view.directive, view.directive.op);
    let has_clause = directive.variables().iter().any(|variable| variable.role.is_reduction());
    let carries = directive.is_loop()
        && associated_loop(directive).is_ok_and(|found| !found.init_args().is_empty());
    let grid =
        view.parent.as_ref().filter(|parent| parent.settings(&view.device).num_gangs.len() > 1);
    let gang = view.settings.gang.map(|gang| gang.level());

    if has_clause && grid.is_some_and(|parent| parent.op == op) {
        let error =
            op.error("reduction-grid", "a construct with a grid of gangs cannot have a reduction");
        diags.add(op, error.help("give 'num_gangs' one value"));
    }
    if !has_clause && !carries || gang.is_none() {
        return;
    }
    if gang > Some(Level::Gang(1)) {
        let error = op.error("reduction-gang-dim", "gangs cannot reduce along dimension 2 or 3");
        diags.add(op, error.help("share this loop along dimension 1"));
    }
    if let Some(parent) = grid {
        let error =
            op.error("reduction-gang-grid", "a gang loop cannot reduce within a grid of gangs");
        let error = error.note(parent.op.location(), "the grid is given here");
        diags.add(op, error.help("give 'num_gangs' one value"));
    }
    if view.parent.is_none() && !is_in_order(op) {
        // Reducing into one of the routine's own variables has a meaning, if seldom the one meant.
        let is_local = |variable: &Variable| {
            !variable.role.is_reduction() || is_routines_own(variable.value, op)
        };
        let rule = "reduction-orphan-gang";
        let diagnostic = match !carries && directive.variables().iter().all(is_local) {
            true => op.warning(rule, "each gang gets only its own part of this reduction"),
            false => {
                op.error(rule, "an orphaned gang loop has no construct to finish its reduction")
            }
        };
        let help = "use 'worker' or 'vector', or put the compute construct in this function";
        diags.add(op, diagnostic.help(help));
    }
}
