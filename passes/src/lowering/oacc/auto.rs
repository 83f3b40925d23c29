//! Whether the iterations of a loop may run in parallel, where the program has not promised it.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Directive, Operator, Role};
use pragmata_dialects::prelude::*;

use crate::analysis::accesses::{accesses_in, copied_variable};
use crate::analysis::alias::{Origin, origin, root, uses_through_views};
use crate::analysis::calls::{is_call, reachable};
use crate::analysis::dataflow::captures;
use crate::analysis::dependence::{Hazard, MAX_ALIAS_CHECKS, TOO_MANY_CHECKS, prove_independent};
use crate::analysis::effects::only_prints;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::analysis::reduction::{self, Combiner};
use crate::rewrite::alias_checks::emit_alias_checks;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::add_clause;
use crate::support::marks::PARALLEL;
use crate::support::report::line_of;

/// The pairs of arrays that must not overlap, or else why the loop must keep its order.
pub type Proof<'c> = Result<Vec<[Value<'c>; 2]>, String>;

pub fn only_reduces(the_loop: Loop<'_>) -> bool {
    the_loop.iter_args().iter().all(|carried| reduction::of_iter_arg(the_loop, carried).is_some())
}

/// Why a loop with no directive must keep its order, if that would change what it reduces.
pub fn inexact_reduction(the_loop: Loop<'_>) -> Option<String> {
    the_loop.iter_args().into_iter().find_map(|carried| {
        let Combiner { operator, ignores_nan, .. } =
            reduction::of_iter_arg(the_loop, &carried)?.combiner()?;
        let mut rounding = recurrence::of_iter_arg(the_loop, &carried);
        rounding.retain(|op| recurrence::is_inexact(*op));
        let is_allowed =
            !rounding.is_empty() && rounding.iter().all(|op| op.allows(FastMath::REASSOCIATE));
        // A maximum or a minimum that drops NaNs is the same in any order.
        if carried.incoming.ty().integer_width().is_some() || ignores_nan || is_allowed {
            return None;
        }
        let symbol = match operator {
            Operator::Add => "+",
            Operator::Mul => "*",
            _ => operator.name(),
        };
        Some(match carried.incoming.name() {
            Some(name) => format!(
                "another order may change the floating-point '{name}'; a loop directive with \
                 'reduction({symbol}:{name})' allows that"
            ),
            None => {
                "another order may change a floating-point result; a loop directive allows that"
                    .to_owned()
            }
        })
    })
}

pub fn prove(the_loop: Loop<'_>) -> Proof<'_> {
    let mut all = the_loop.iter_args().into_iter();
    if let Some(carried) = all.find(|it| reduction::of_iter_arg(the_loop, it).is_none()) {
        let name = carried
            .incoming
            .name()
            .map_or("a value that".to_owned(), |it| format!("'{it}', which"));
        return Err(format!("it carries {name} is not recognised as a reduction"));
    }
    if the_loop.op.has_attribute(PARALLEL) && !reachable(the_loop.op).into_iter().any(only_prints) {
        return Ok(Vec::new());
    }
    let at = |op: Op| line_of(op.location());
    match prove_independent(the_loop) {
        Ok(checks) if checks.len() <= MAX_ALIAS_CHECKS => Ok(checks),
        Ok(_) => Err(TOO_MANY_CHECKS.to_owned()),
        Err(Hazard::UnknownEffects(op)) if is_math_call(op) => Err(format!(
            "the call{} may have effects; if only on errno, -fno-math-errno would say so",
            at(op)
        )),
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

/// Whether it calls a library's function of floating-point numbers, as C's `sqrt` is.
fn is_math_call(op: Op<'_>) -> bool {
    let values = [op.operands(), op.results()];
    op.is(llvm::CallOp)
        && values.iter().all(|all| !all.is_empty() && all.iter().all(|it| it.ty().is_float()))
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

/// Whether `nest` may reach a copy by its address, although that is not each iteration's own. Lanes would
/// then share it unawares.
pub fn hides_shared_copy(nest: Op<'_>) -> bool {
    let directives = [nest].into_iter().chain(nest.ancestors()).filter_map(Directive::of);
    let mut copies = directives.flat_map(|directive| directive.copies());
    copies.any(|(variable, copy)| {
        let takes_address = |each: Use| each.user.is(memref::ExtractAlignedPointerAsIndexOp);
        let is_own = variable.role == Role::Private && copy.block().owner() == nest;
        !is_own && uses_through_views(copy).into_iter().any(takes_address)
    })
}

/// Gives `nest` an `if` that holds when no pair of `checks` overlaps.
pub fn guard<'c>(nest: Op<'c>, checks: &[[Value<'c>; 2]]) {
    if let Some(all) = emit_alias_checks(Builder::before(nest), checks) {
        add_clause(nest, Clause::new("if").with(None, Term::Value(all)));
    }
}
