//! What the lowerings for CPUs and for GPUs share: how each loop is scheduled, its iterations,
//! and the copies of its variables.

pub mod auto;
pub mod device_types;
pub mod explain;
pub mod partial_results;
pub mod schedule;
pub mod space;

use melior::ir::{Type, TypeLike};
use pragmata_dialects::diagnostic::{Diagnostic, Reported, emit_all};
use pragmata_dialects::ir::{Op, TypeExt, types_of};
use pragmata_dialects::oacc::{Compute, Directive};
use pragmata_targets::Family;

use self::device_types::device_types;
use crate::analysis::calls::function_around;
use crate::directives::oacc::variable;

/// Refuses the directives under `root` that cannot be lowered.
pub fn check(root: Op<'_>, family: Family) -> Result<(), Reported> {
    emit_all(
        root.walk()
            .into_iter()
            .filter_map(Directive::of)
            .flat_map(|each| unsupported(&each, family)),
    )
}

fn unsupported<'c>(directive: &Directive<'c>, family: Family) -> Vec<Diagnostic<'c>> {
    let op = directive.op;
    let mut faults = Vec::new();
    if !directive.is_sealed() && !op.is("oacc.data") {
        return vec![
            op.error("unsupported", "this directive is not sealed")
                .help("run --pragmata-seal first"),
        ];
    }
    if function_around(op).is_none() {
        faults.push(op.error("unsupported", "this construct stands in no function"));
    }
    for variable in variable::variables(directive) {
        if let Some(obstacle) = variable.shape.obstacle() {
            let what =
                format!("no copy can be made of a {}: {obstacle}", variable.shape.original.ty());
            faults.push(
                op.error("unsupported", what).help("list a ranked memref with a plain layout"),
            );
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
    if let Some(ty) =
        types_of(&op.results()).into_iter().find(|ty| may_cross_threads && !fits_memref(ty))
    {
        faults.push(
            op.error("unsupported", format!("gangs cannot return a {ty}")).help("store it instead"),
        );
    }
    faults
}
