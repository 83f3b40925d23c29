//! Data movement: which variables are copied to the device and back.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::Effect;
use pragmata_dialects::oacc::{Directive, OaccClause, Role};
use pragmata_dialects::prelude::*;
use pragmata_interface::calls::Motion;

use super::host::Host;
use crate::analysis::alias::uses_through_views;
use crate::analysis::dataflow::inputs;
use crate::directives::oacc::structure::around;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::add_clause;
use crate::support::report::Status;

/// The data movement that the clauses of `directive` request.
fn explicit<'c>(directive: &Directive<'c>) -> Vec<(Motion, Value<'c>)> {
    let mut variables = Vec::new();
    for (clause, meaning) in &directive.clauses {
        if !matches!(meaning, OaccClause::Data(_)) || clause.name == "no_create" {
            continue;
        }
        let motion = Motion {
            copies_in: matches!(clause.name, "copy" | "copyin"),
            copies_out: matches!(clause.name, "copy" | "copyout"),
            zeroes: clause.arguments.iter().any(|argument| argument.tag == Some("zero")),
            is_present: clause.name == "present",
        };
        variables.extend(clause.arguments.iter().filter_map(|argument| match argument.term {
            Term::Value(variable) => Some((motion, variable)),
            _ => None,
        }));
    }
    variables
}

/// Replaces an `oacc.data`.
pub fn lower_construct<'c>(op: Op<'c>, host: &mut Host<'_, 'c>) {
    let (directive, b) = (Directive::of(op).expect("a data construct"), Builder::before(op));
    let condition = directive.settings(host.offload.device_types()).condition;
    host.map_around(op, &explicit(&directive), condition.map(|flag| b.nonzero(flag)));
    let (status, detail) = match host.offload.device {
        _ if op.operands().is_empty() => (Status::Applied, "nothing moves"),
        Some(_) => (Status::Applied, "its variables stay on the device until it ends"),
        None => (Status::Adjusted, "moving data is left to the host of the kernels"),
    };
    host.report.record(op, "", status, detail);
    for launch in op.find_all(oacc::LaunchOp) {
        let own = Directive::of(launch).and_then(default_of);
        if own.is_none() && around(launch).find_map(default_of) == Some("present") {
            add_clause(launch, Clause::new("default").with(None, Term::Word("present")));
        }
    }
    op.replace_with(&Builder::before(op).splice(op.region(0), &[], oacc::YieldOp));
}

fn default_of(directive: Directive<'_>) -> Option<&str> {
    directive.meanings().find_map(|meaning| match meaning {
        OaccClause::Default(word) => Some(*word),
        _ => None,
    })
}

/// Lowers the data clauses of a compute construct, and the checks that `default(present)` implies.
pub fn lower_clauses<'c>(launch: Op<'c>, host: &mut Host<'_, 'c>) {
    let directive = Directive::of(launch).expect("a sealed construct");
    host.map_around(launch, &explicit(&directive), None);

    if std::iter::once(directive).chain(around(launch)).find_map(default_of) == Some("present") {
        // Scalars and the variables of other clauses are exempt.
        let all = launch.walk().into_iter().filter_map(Directive::of);
        let named = Vec::from_iter(all.flat_map(|each| each.op.operands()));
        let is_array = |value: &Value| value.ty().shape().is_some_and(|shape| !shape.is_empty());
        let arrays = memrefs(launch).filter(|value| is_array(value) && !named.contains(value));
        let present = Motion { is_present: true, ..Motion::default() };
        host.map_around(launch, &Vec::from_iter(arrays.map(|array| (present, array))), None);
    }
}

fn memrefs(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    inputs(op).into_iter().filter(|value| value.ty().is_mem_ref())
}

/// The implicit data movement of `scope`. What it only reads is not copied back.
pub fn implicit(scope: Op<'_>) -> Vec<(Motion, Value<'_>)> {
    let is_accessed =
        |memref: &_| uses_within(*memref, scope).any(|each| role(each) != Some(Role::Private));
    let motion = |memref| Motion {
        copies_in: true,
        copies_out: is_written(memref, scope),
        ..Motion::default()
    };
    memrefs(scope).filter(is_accessed).map(|memref| (motion(memref), memref)).collect()
}

pub fn is_written<'c>(memref: Value<'c>, scope: Op<'c>) -> bool {
    let is_read = |effect: &Effect| matches!(effect, Effect::Read(_));
    let only_reads = |each: Use<'c>| match role(each) {
        Some(role) => !role.is_reduction(),
        None if each.user.results().iter().any(|result| result.ty().refers_to_memory()) => false,
        None if each.user.next().is_none() => false,
        None if each.user.is(memref::PrefetchOp) => true,
        None => each.user.effects().is_some_and(|all| all.iter().all(is_read)),
    };
    !uses_within(memref, scope).all(only_reads)
}

fn uses_within<'c>(memref: Value<'c>, scope: Op<'c>) -> impl Iterator<Item = Use<'c>> {
    uses_through_views(memref).into_iter().filter(move |each| scope.contains(each.user))
}

/// The role that a directive gives to one of its operands.
fn role(each: Use<'_>) -> Option<Role<'_>> {
    let variables = Directive::of(each.user)?.variables().into_iter();
    let roles = variables.filter(|variable| variable.value == each.user.operand(each.index));
    roles.map(|variable| variable.role).max_by_key(|role| role.is_reduction())
}
