//! `--pragmata-expand-atomics`: atomics that upstream cannot lower become compare-and-swap loops.

use pragmata_dialects::ops::arith::AtomicRMWKind::{Mulf, Muli};
use pragmata_dialects::prelude::*;

use crate::rewrite::atomics::{load, update};
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::address;
use crate::support::atomics::{combining_op, is_atomic, kind, only_reads};

pub fn expand<'c>(root: Op<'c>) -> Result<(), Reported> {
    let updates = root.select(|op| op.is(memref::GenericAtomicRMWOp) || kind(op).is_some());
    for op in updates.into_iter().rev() {
        let (b, ty) = (Builder::before(op), op.result(0).ty());
        if !is_atomic(ty) {
            let error = op.error("unsupported", format!("no processor has atomics on {ty}"));
            return Err(error.help("use an integer or a float of 8, 16, 32 or 64 bits").into());
        }
        let [old, _] = if let Some(op) = op.dyn_cast::<memref::AtomicRMWOp>() {
            let multiplication = kind(*op).filter(|kind| matches!(kind, Mulf | Muli));
            let Some(opcode) = multiplication.and_then(combining_op) else { continue };
            let pointer = address(b, op.memref(), &op.indices());
            update(b, pointer, ty, |b, old| b.binary(opcode, old, op.value()))
        } else {
            let op = op.cast::<memref::GenericAtomicRMWOp>();
            let pointer = address(b, op.memref(), &op.indices());
            let body =
                |b: Builder<'c>, old| b.splice(op.region(0), &[old], memref::AtomicYieldOp)[0];
            if only_reads(*op) { [load(b, pointer, ty); 2] } else { update(b, pointer, ty, body) }
        };
        op.replace_with(&[old]);
    }
    Ok(())
}
