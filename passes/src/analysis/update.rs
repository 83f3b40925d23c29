//! Recognises `a[i] = a[i] + x` and the like. Updates by the same operator commute.

use pragmata_dialects::oacc::Operator;
use pragmata_dialects::prelude::*;

use super::accesses::{MemoryAccess, element_access};
use super::alias::is_stored;
use super::reduction::{accumulator_positions, applied_by};

pub struct Update<'c> {
    /// The arithmetic between the load and the store.
    pub step: Op<'c>,
    pub operator: Operator,
}

impl<'c> Update<'c> {
    /// The update of which `access` is the load or the store.
    pub fn of(access: Op<'c>) -> Option<Self> {
        let only_use = |value: Value<'c>| value.uses().try_into().ok().map(|[it]: [Use; 1]| it);
        let step = match access.opcode() {
            memref::LoadOp | vector::LoadOp => only_use(access.result(0))?.user,
            memref::StoreOp | vector::StoreOp => {
                access.cast::<LoadOrStoreOp>().value().definition()?
            }
            _ => return None,
        };
        let is_elementwise = matches!(step.dialect(), "arith" | "math") || step.is(llvm::FMulAddOp);
        let combiner = applied_by(step).filter(|_| is_elementwise)?;
        let stored = only_use(step.result(0)).filter(|it| is_stored(*it))?;
        let store = element_access(stored.user)?;
        let reads_same = |load: &MemoryAccess<'c>| {
            let subscripts = load.affine_subscripts();
            load.op.is_load()
                && load.has_base_of(&store)
                && subscripts.is_some()
                && subscripts == store.affine_subscripts()
        };
        let operands = accumulator_positions(step).map(|position| step.operand(position));
        let mut loads =
            operands.filter_map(|old| only_use(old).and(element_access(old.definition()?)));
        let load = loads.find(reads_same)?.op;
        let mut between =
            std::iter::successors(load.next(), |op| op.next()).take_while(|op| *op != store.op);
        let is_uninterrupted = load.block() == store.op.block()
            && between.all(|op| op.regions().is_empty() && (op.is_effect_free() || op.is_load()));
        (is_uninterrupted && [load, store.op].contains(&access))
            .then_some(Self { step, operator: combiner.operator })
    }
}
