//! Hoists the integers and pointers that a loop does not change, so that its subscripts and its
//! arrays are defined outside it.

use pragmata_dialects::prelude::*;
use pragmata_passes::analysis::dataflow::inputs;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::rewrite::builder::Builder;

use super::locations::VARIABLE;

/// Marks a load that no store of its nest reaches, and a branch that only guards such a load.
const INVARIANT: &str = "invariant";

pub fn hoist(unit: Op<'_>) {
    for the_loop in Vec::from_iter(unit.visit().filter_map(Loop::of)).into_iter().rev() {
        let scope = the_loop.op;
        for op in own_operations(scope) {
            if op.is_unused() || inputs(op).iter().any(|input| input.is_within(scope)) {
                continue;
            }
            if op.has_attribute(INVARIANT) && op.block().owner() == scope && !the_loop.is_while() {
                hoist_guarded(op, scope.cast());
            } else if op.is_pure() && op.regions().is_empty() && !op.has_attribute(VARIABLE) {
                op.move_before(scope);
            }
        }
    }
    // To LLVM it would say that the memory never changes at all.
    unit.visit().for_each(|op| op.remove_attribute(INVARIANT));
}

/// The operations within `scope` that are in no inner loop, in written order.
fn own_operations(scope: Op<'_>) -> Vec<Op<'_>> {
    let within = |op| match Loop::of(op).is_some() || Op::has_attribute(op, INVARIANT) {
        true => vec![op],
        false => [own_operations(op), vec![op]].concat(),
    };
    scope.blocks().into_iter().flat_map(Block::statements).flat_map(within).collect()
}

/// Runs `op` ahead of `the_loop`, if that has an iteration.
fn hoist_guarded<'c>(op: Op<'c>, the_loop: scf::ForOp<'c>) {
    let b = Builder::before(*the_loop).located(op.location());
    let runs = b.compare(the_loop.lower_bound(), CmpI::Slt, the_loop.upper_bound());
    let ty = op.result(0).ty();
    let (branch, [yes, no]) = b.branch(runs, &[ty]);
    branch.set_attribute(INVARIANT, Attribute::unit(b.context()));
    op.replace_uses(&branch.results());
    yes.move_here(op);
    yes.scf_yield(&op.results());
    no.scf_yield(&[if ty.is_llvm_pointer_type() {
        no.op(llvm::ZeroOp).value(ty)
    } else {
        no.zero(ty)
    }]);
}
