//! The loops that `collapse` and `tile` can join.

use pragmata_dialects::prelude::*;
use pragmata_passes::Status;
use pragmata_passes::analysis::accesses::{accesses_in, element_access};
use pragmata_passes::analysis::alias::are_disjoint;
use pragmata_passes::analysis::dataflow::{Slice, is_invariant};
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::directives::oacc::structure::is_inert;

use super::directive::{Directive, Term};
use super::locations::VARIABLE;
use super::rows::Rows;

/// Repeats in the next loop the loads between `depth` loops, where nothing in the nest changes what they
/// read. `collapse(force: depth)` can then join the loops.
pub fn sink_loads<'c>(outermost: Op<'c>, depth: usize) {
    let Ok(all) = accesses_in(outermost) else { return };
    let is_constant = |op: &Op<'c>| {
        let is_unwritten = |root| all.iter().all(|it| !it.writes || are_disjoint(it.root(), root));
        element_access(*op).is_some_and(|load| !load.writes && is_unwritten(load.root()))
    };
    let mut outer = outermost;
    for _ in 1..depth {
        let statements = outer.body().statements();
        let mut active = Vec::from_iter(statements.iter().copied().filter(|op| !is_inert(*op)));
        let Some(inner) = active.pop().filter(|it| it.is(scf::ForOp)) else { return };
        let loaded = Vec::from_iter(active.iter().flat_map(|load| load.results()));
        let slice = Slice::forward(&loaded, outer);
        let is_sunk = |op: &Op<'c>| op.results().into_iter().any(|it| slice.contains(it));
        let sunk =
            Vec::from_iter(statements.into_iter().take_while(|op| *op != inner).filter(is_sunk));
        let is_inside = |user: Op<'c>| {
            user != inner && sunk.iter().chain([&inner]).any(|holder| holder.contains(user))
        };
        let results = sunk.iter().flat_map(|op| op.results());
        if !active.iter().all(is_constant) || !results.flat_map(|it| it.users()).all(is_inside) {
            return;
        }
        let first = inner.body().ops()[0];
        sunk.into_iter().for_each(|op| op.move_before(first));
        outer = inner;
    }
}

/// No code may stand between the `depth` loops of a nest, not even for a debugger.
pub fn forget_variables_between<'c>(outermost: Op<'c>, depth: usize) {
    let inner = |outer: &Op<'c>| outer.body().ops().into_iter().find(|op| op.is(scf::ForOp));
    for outer in Vec::from_iter(std::iter::successors(Some(outermost), inner).take(depth - 1)) {
        let beside = outer.body().statements().into_iter().filter(|op| !op.is(scf::ForOp));
        Vec::from_iter(beside.flat_map(Op::walk).filter(|op| op.has_attribute(VARIABLE)))
            .into_iter()
            .for_each(Op::erase);
    }
}

/// How many loops from `outermost` on are rectangular and have no code between them.
pub fn perfect_depth<'c>(outermost: Op<'c>) -> usize {
    let inner = |outer: &Op<'c>| {
        let mut active = outer.body().statements().into_iter().filter(|op| !is_inert(*op));
        let (inner, None) = (active.next()?, active.next()) else { return None };
        let is_fixed = |bound| is_invariant(bound, outermost);
        (inner.is(scf::ForOp) && Loop { op: inner }.bounds().into_iter().all(is_fixed))
            .then_some(inner)
    };
    std::iter::successors(Some(outermost), inner).count()
}

/// Makes `collapse` and `tile` claim no more than `depth` loops.
pub fn fit_to_nest(directive: &mut Directive, depth: usize, rows: &mut Rows) {
    for clause in &mut directive.clauses {
        match (&clause.name[..], &mut clause.arguments[..]) {
            ("collapse", [only]) if matches!(only.value, Term::Integer(it) if it > depth as i64) => {
                only.value = Term::Integer(depth as i64);
            }
            // The first size is the innermost loop's.
            ("tile", sizes) if sizes.len() > depth => {
                clause.arguments = sizes[sizes.len() - depth..].to_vec();
            }
            _ => continue,
        }
        let why = "the next is not counted, has bounds that vary, or follows code or the load of a row's address";
        let loops = if depth == 1 { "1 loop".to_owned() } else { format!("{depth} loops") };
        let detail = format!("{}: it applies to {loops}, since {why}", clause.name);
        rows.note(&directive.source, Status::Adjusted, detail);
    }
}
