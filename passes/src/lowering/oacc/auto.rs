//! Whether the iterations of a loop may run in parallel, where the program has not promised it.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::Directive;
use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{accesses_in, copied_variable};
use crate::analysis::alias::{Origin, origin, root};
use crate::analysis::calls::is_call;
use crate::analysis::dataflow::captures;
use crate::analysis::dependence::{Hazard, MAX_ALIAS_CHECKS, prove_independent};
use crate::analysis::loops::Loop;
use crate::analysis::reduction;
use crate::rewrite::alias_checks::emit_alias_checks;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::add_clause;
use crate::support::report::line_of;

/// The pairs of arrays that must not overlap, or else why the loop must keep its order.
pub type Proof<'c> = Result<Vec<[Value<'c>; 2]>, String>;

pub fn only_reduces(the_loop: Loop<'_>) -> bool {
    the_loop.iter_args().iter().all(|carried| reduction::of_iter_arg(the_loop, carried).is_some())
}

pub fn prove(the_loop: Loop<'_>) -> Proof<'_> {
    if !only_reduces(the_loop) {
        return Err("it carries a value that is not recognised as a reduction".to_owned());
    }
    let at = |op: Op| line_of(op.location());
    match prove_independent(the_loop) {
        Ok(checks) if checks.len() <= MAX_ALIAS_CHECKS => Ok(checks),
        Ok(_) => Err("too many of its arrays may overlap; restrict or llvm.noalias would say that they do not"
            .to_owned()),
        Err(Hazard::UnknownEffects(op)) => {
            let what = match op.dialect() {
                _ if is_call(op) => "the call",
                "llvm" => "an access",
                _ => op.name(),
            };
            Err(format!("{what}{} may touch anything", at(op)))
        }
        Err(Hazard::Conflict { write, other }) if write == other => {
            Err(format!("two iterations may write one element{}", at(write)))
        }
        Err(Hazard::Conflict { write, other }) => {
            Err(format!("what one iteration writes{}, another may touch{}", at(write), at(other)))
        }
    }
}

/// Whether `nest` may write memory of which each gang of `launch` has its own. However the loop
/// were then shared out, or given to one gang, some gang's copy would miss iterations.
pub fn writes_gangs_own<'c>(nest: Op<'c>, launch: Op<'c>) -> bool {
    let mut variables = Directive::of(nest).into_iter().flat_map(|nest| nest.variables());
    stores_to_gangs_own(nest, launch)
        || variables.any(|each| each.role.is_reduction() && is_gangs_own(each.value, launch))
}

/// The same, apart from what its own reductions write when it ends.
pub fn stores_to_gangs_own<'c>(nest: Op<'c>, launch: Op<'c>) -> bool {
    let written: Vec<_> = match accesses_in(nest) {
        Ok(all) => all.into_iter().filter(|each| each.writes).map(|each| each.base).collect(),
        Err(_) => captures(nest).into_iter().filter(|each| each.ty().refers_to_memory()).collect(),
    };
    written.into_iter().any(|memory| is_gangs_own(memory, launch))
}

/// Whether each gang of `launch` has its own `memory`.
pub fn is_gangs_own<'c>(memory: Value<'c>, launch: Op<'c>) -> bool {
    let storage = root(memory);
    match copied_variable(storage) {
        Some(variable) if variable.role.is_reduction() => is_gangs_own(variable.value, launch),
        _ => storage.is_within(launch) && !matches!(origin(storage), Origin::Global(_)),
    }
}

/// Whether `nest` uses the copy of an outer reduction without a copy of its own. That happens where
/// the updates could not be recognised, and only one thread may then make them.
pub fn shares_partial_result(nest: Op<'_>) -> bool {
    let mut variables = captures(nest).into_iter().filter_map(|value| copied_variable(root(value)));
    variables.any(|variable| variable.role.is_reduction())
}

/// Gives `nest` an `if` that holds when no pair of `checks` overlaps.
pub fn guard<'c>(nest: Op<'c>, checks: &[[Value<'c>; 2]]) {
    if let Some(all) = emit_alias_checks(Builder::before(nest), checks) {
        add_clause(nest, Clause::new("if").with(None, Term::Value(all)));
    }
}
