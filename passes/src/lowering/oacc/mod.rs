//! What the lowerings for CPUs and for GPUs share: how each loop is scheduled, its iteration space,
//! and the partial results of its reductions.

pub mod auto;
pub mod device_types;
pub mod explain;
mod implicit_lanes;
pub mod isolate;
pub mod partial_results;
mod plain_loops;
pub mod schedule;
pub mod scheduler;
pub mod slices;
pub mod space;

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::oacc::{Compute, Directive};
use pragmata_dialects::prelude::*;
use pragmata_targets::Family;

use self::device_types::device_types;
use crate::analysis::calls::function_around;
use crate::directives::oacc::variable;
use crate::rewrite::builder::Builder;
use crate::support::report::{Report, Status};

/// Removes the directives that move data or wait, and gives each the row that `outcome` has for it.
pub fn dissolve_data<'c>(
    root: Op<'c>,
    report: &mut Report<'c>,
    outcome: impl Fn(Op<'c>) -> (Status, &'static str),
) {
    for op in root.select(|op| Directive::of(op).is_some_and(|it| it.is_data())) {
        let (status, detail) = outcome(op);
        report.record(op, "", status, detail);
        let splice = |region| Builder::before(op).splice(region, &[], oacc::YieldOp);
        op.replace_with(&Vec::from_iter(op.regions().into_iter().flat_map(splice)));
    }
}

/// Refuses the directives under `root` that cannot be lowered.
pub fn check(root: Op<'_>, family: Family) -> Result<(), Reported> {
    emit_all(root.visit().filter_map(Directive::of).flat_map(|each| unsupported(&each, family)))
}

fn unsupported<'c>(directive: &Directive<'c>, family: Family) -> Vec<Diagnostic<'c>> {
    let op = directive.op;
    let (mut errors, error) = (Vec::new(), |what: &str| op.error("unsupported", what));
    if directive.is_data() {
        return Vec::new();
    } else if !directive.is_sealed() {
        return vec![error("this directive is not sealed").help("run --pragmata-seal first")];
    }
    if function_around(op).is_none() {
        errors.push(error("this construct stands in no function"));
    }
    for variable in variable::variables(directive) {
        if let Some(why) = variable.shape.unsupported() {
            let what = format!("no copy can be made of a {}: {why}", variable.shape.original.ty());
            errors.push(error(&what).help("list a ranked memref with a plain layout"));
        }
    }
    let fits_memref = |ty: &Type| {
        ty.integer_width().is_some()
            || ty.is_float()
            || ty.is_complex()
            || ty.is_vector()
            || ty.is_mem_ref()
    };
    let may_cross_threads = directive.compute() == Some(Compute::Parallel)
        || directive.settings(device_types(family)).gang.is_some();
    let mut types = types_of(&op.results()).into_iter();
    if let Some(ty) = types.find(|ty| may_cross_threads && !fits_memref(ty)) {
        errors.push(error(&format!("gangs cannot return a {ty}")).help("store it instead"));
    }
    errors
}
