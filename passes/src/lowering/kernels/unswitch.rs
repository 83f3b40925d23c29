//! The raiser gives a nest a second version, for when an assumption about its subscripts fails. The
//! host chooses between them where it can, so that each has a kernel with a grid of its own.

use pragmata_dialects::prelude::*;

use crate::analysis::dataflow::is_invariant;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::support::loop_attrs::VERSIONS;

fn is_versioned(op: Op<'_>) -> bool {
    op.has_attribute(VERSIONS)
}

fn take(branch: Op<'_>, side: usize) {
    branch.replace_with(&Builder::before(branch).splice(branch.region(side), &[], scf::YieldOp));
}

/// Returns the launches that stand for `launch`.
pub fn unswitch(launch: Op<'_>) -> Vec<Op<'_>> {
    for branch in launch.select(is_versioned).into_iter().rev() {
        // A test may need integers of 128 bits, which no kernel has.
        match branch.cast::<scf::IfOp>().condition() {
            condition if is_invariant(condition, launch) => hoist(condition, launch),
            _ => take(branch, 1),
        }
    }
    let [branch] = launch.select(is_versioned)[..] else { return vec![launch] };
    let condition = branch.cast::<scf::IfOp>().condition();
    let (outer, [yes, no]) =
        Builder::before(launch).branch(condition, &types_of(&launch.results()));
    launch.replace_uses(&outer.results());
    let fallback = no.copy(launch);
    no.scf_yield(&fallback.results());
    yes.move_here(launch);
    yes.scf_yield(&launch.results());
    take(branch, 0);
    take(fallback.select(is_versioned)[0], 1);
    fallback.remove_attribute("id");
    vec![launch, fallback]
}
