//! Turns parallel loops into nests of `scf.for`.

use pragmata_dialects::prelude::*;

use super::builder::{Builder, LoopNestBuilder};
use crate::analysis::alias::mixed;
use crate::analysis::loops::Loop;
use crate::support::marks::{DIMENSION, PARALLEL};

/// `--pragmata-parallel-to-for`. Upstream takes the same step on its way to branches, too late
/// to give each dimension a hint of its own.
pub fn parallel_to_for(root: Op<'_>) -> Result<(), Reported> {
    root.walk().into_iter().rev().for_each(|op| _ = serialize(op));
    Ok(())
}

/// Replaces an `scf.parallel`, or an `scf.forall` on buffers, by one `scf.for` for each dimension.
/// Returns the outermost loop, which is `op` if that is of another kind.
pub fn serialize(op: Op<'_>) -> Op<'_> {
    // `op` may be the module, which has no insertion point.
    let b = || Builder::before(op);
    let [from, to, step] = match op.opcode() {
        _ if let Some(op) = op.dyn_cast::<scf::ParallelOp>() => {
            [op.lower_bound(), op.upper_bound(), op.step()]
        }
        _ if let Some(op) = op.dyn_cast::<scf::ForallOp>().filter(|op| op.results().is_empty()) => {
            [
                ("staticLowerBound", op.dynamic_lower_bound()),
                ("staticUpperBound", op.dynamic_upper_bound()),
                ("staticStep", op.dynamic_step()),
            ]
            .map(|(name, dynamic)| {
                let bound = |it: Result<i64, _>| it.map_or_else(|value| value, |n| b().index(n));
                mixed(*op, name, dynamic).into_iter().map(bound).collect()
            })
        }
        _ => return op,
    };
    if from.is_empty() {
        return op;
    }
    let init_args = Loop::of(op).map(Loop::init_args).unwrap_or_default();
    let mut loops = LoopNestBuilder::new(b(), &init_args);
    let ivs = Vec::from_iter((0..from.len()).map(|d| loops.open(from[d], to[d], step[d])));
    let end = op.body().terminator();
    let parts = loops.inside.splice(op.region(0), &ivs, end.opcode());
    let combine = |(index, part)| {
        let pair = [loops.carried[index], part];
        loops.inside.splice(end.region(index), &pair, scf::ReduceReturnOp)[0]
    };
    let combined = Vec::from_iter(parts.into_iter().enumerate().map(combine));
    op.replace_with(&loops.close(&combined));
    number_dimensions(&ivs);
    let all = Vec::from_iter(ivs.iter().map(|iv| iv.block().owner()));
    if all[0].ancestors().any(|outer| outer.dialect() == "oacc") {
        all.iter().for_each(|each| each.set_attribute(PARALLEL, Attribute::unit(each.context())));
    }
    all[0]
}

/// Lets the report tell apart the loops that one operation has become, given their `ivs`.
pub fn number_dimensions(ivs: &[Value<'_>]) {
    for (iv, dimension) in ivs.iter().zip(0..).skip(1) {
        let Some(Loop { op }) = Loop::of_induction_var(*iv) else { continue };
        let context = op.context();
        op.set_location(op.location().with_mark(context, DIMENSION, context.integer(dimension)));
    }
}
