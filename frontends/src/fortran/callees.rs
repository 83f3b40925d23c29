//! The scalars that a called procedure names for itself: those of a module, of COMMON or of its host.

use pragmata_dialects::ir::{Op, Value};

use super::fir;
use super::form::Form;

/// Those of the procedures that `scope` may come to, each with its procedure.
pub fn outer_scalars(scope: Op<'_>) -> Vec<(Value<'_>, Op<'_>)> {
    let (mut reached, mut pending) = (Vec::new(), vec![scope]);
    while let Some(caller) = pending.pop() {
        for function in caller.visit().filter_map(fir::callee) {
            if !reached.contains(&function) {
                reached.push(function);
                pending.push(function);
            }
        }
    }
    let is_outer = |variable: Value| {
        Form::of(variable).is_some_and(|form| form.is_scalar(scope.context()))
            && (fir::is_declared(variable, &["host_assoc"])
                || fir::global_behind(variable).is_some())
    };
    let declared = reached.into_iter().flat_map(|function| {
        function.find_all("fir.declare").into_iter().map(move |op| (op.result(0), function))
    });
    declared.filter(|(each, _)| !each.is_unused() && is_outer(*each)).collect()
}

/// Whether `variable` is among the [`outer_scalars`] of `scope`. A copy of it would escape them.
pub fn name<'c>(variable: Value<'c>, scope: Op<'c>) -> bool {
    let is_visible =
        fir::is_declared(variable, &["internal_assoc", "host_assoc"]) || !fir::is_local(variable);
    is_visible && outer_scalars(scope).into_iter().any(|(each, _)| fir::are_one(each, variable))
}
