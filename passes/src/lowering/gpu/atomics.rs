//! Flattens atomics. Those for which a machine has no instruction become compare-and-swap loops.

use pragmata_dialects::prelude::*;

use super::flattener::{Flattener, Outcome, scalar_types, unsupported};
use super::machine::Slot;
use crate::rewrite::builder::Builder;
use crate::support::atomics::{combining_op, is_atomic, kind, only_reads};

impl<'c> Flattener<'_, 'c> {
    /// Updates `slot` as `op` says, and returns the old value.
    pub fn atomic(&mut self, op: Op<'c>, b: Builder<'c>, slot: Slot<'c>) -> Outcome<'c, Value<'c>> {
        let (ty, context) = (op.result(0).ty(), op.context());
        if !is_atomic(ty) {
            return Err(unsupported(op, format!("update a {ty} atomically"))
                .help("use an integer or a float of 8, 16, 32 or 64 bits"));
        }
        let ty = scalar_types(op, ty)?[0];
        let rmw =
            kind(op).map(|kind| (kind, self.scalar(op.cast::<memref::AtomicRMWOp>().value())));
        if let Some(old) =
            rmw.and_then(|(kind, value)| self.machine.atomic_rmw(b, slot, kind, value))
        {
            return Ok(old);
        }

        let (word, shift) = self.word_around(b, slot);
        let bits = context.int_type(8 * slot.bytes() as u32);
        let extract = |b: Builder<'c>, word| {
            let low = shift.map_or(word, |shift| b.binary(arith::ShRUIOp, word, shift));
            b.bitcast(b.resize(low, bits, false), ty)
        };
        // An `or` with zero is an atomic load.
        let first = self.machine.atomic_rmw(b, word, arith::AtomicRMWKind::Ori, b.zero(word.ty));
        let first = first.expect("every machine has it");
        if rmw.is_none() && only_reads(op) {
            return Ok(extract(b, first));
        }
        let mut outcome = Ok(());
        let last = b.do_while(&[first], |b, seen| {
            let old = extract(b, seen[0]);
            let new = match rmw {
                Some((kind, value)) => {
                    combining_op(kind).map_or(value, |it| b.binary(it, old, value))
                }
                None => {
                    self.define(op.body().argument(0), vec![old]);
                    outcome = self.statements(op.body(), b);
                    let end = op.body().terminator().cast::<memref::AtomicYieldOp>();
                    outcome.as_ref().map_or(old, |()| self.scalar(end.result()))
                }
            };
            let [old, new] = [old, new].map(|value| b.bitcast(value, bits));
            let new = shift.map_or(new, |shift| {
                let change = b.resize(b.binary(arith::XOrIOp, old, new), word.ty, false);
                b.binary(arith::XOrIOp, seen[0], b.binary(arith::ShLIOp, change, shift))
            });
            let found = self.machine.compare_exchange(b, word, seen[0], new);
            (b.compare(found, CmpI::Ne, seen[0]), vec![found])
        });
        outcome.map(|()| extract(b, last[0]))
    }

    /// The aligned word of 32 or 64 bits that holds `slot`, and the bit offset of a narrower
    /// scalar.
    fn word_around(&self, b: Builder<'c>, slot: Slot<'c>) -> (Slot<'c>, Option<Value<'c>>) {
        let ty = b.context().int_type(8 * slot.bytes().max(4) as u32);
        if slot.bytes() >= 4 {
            return (Slot { ty, ..slot }, None);
        }
        let base = self.machine.address_of(b, slot.pointer);
        let address = b.add(base, b.multiply(slot.index, b.i64(slot.bytes())));
        let within = b.binary(arith::AndIOp, address, b.i64(3));
        let pointer = self.machine.pointer_to(b, b.subtract(address, within));
        let shift = b.resize(b.multiply(within, b.i64(8)), ty, false);
        (Slot { pointer, ty, index: b.i64(0), ..slot }, Some(shift))
    }
}
