//! Atomics in a flattened kernel. Those that a machine lacks are loops of compare-and-swap.

use pragmata_dialects::ir::{ContextExt, Op, Value};

use super::flatten::{Flattener, Outcome, parts, unsupported};
use super::machine::Slot;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::support::atomics::{is_atomic, kind, only_reads};

impl<'c> Flattener<'_, 'c> {
    /// Updates `slot` as `op` says, and returns the old value.
    pub fn atomic(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        slot: Slot<'c>,
    ) -> Outcome<'c, Value<'c>> {
        let (ty, context) = (op.result(0).ty(), op.context());
        if !is_atomic(ty) {
            return Err(unsupported(op, format!("update a {ty} atomically"))
                .help("use an integer or a float of 8, 16, 32 or 64 bits"));
        }
        let (ty, plain) =
            (parts(op, ty)?[0], kind(op).map(|kind| (kind, self.number(op.operand(0)))));
        if let Some(old) =
            plain.and_then(|(kind, value)| self.machine.update(place, slot, kind, value))
        {
            return Ok(old);
        }

        let (word, shift) = self.word_around(place, slot);
        let bits = context.int_type(8 * slot.bytes() as u32);
        let extract = |place: Builder<'c>, word| {
            let low = shift.map_or(word, |shift| place.binary("arith.shrui", word, shift));
            place.bitcast(place.resize(low, bits, false), ty)
        };
        let first = self
            .machine
            .update(place, word, "arith.ori", place.zero(word.ty))
            .expect("every machine has it");
        if plain.is_none() && only_reads(op) {
            return Ok(extract(place, first));
        }
        let mut outcome = Ok(());
        let last = place.repeat(&[first], |place, seen| {
            let old = extract(place, seen[0]);
            let new = match plain {
                Some(("assign", value)) => value,
                Some((kind, value)) => place.binary(kind, old, value),
                None => {
                    self.define(op.body().argument(0), vec![old]);
                    outcome = self.statements(op.body(), place);
                    outcome
                        .as_ref()
                        .map_or(old, |()| self.number(op.body().terminator().operand(0)))
                }
            };
            let [old, new] = [old, new].map(|value| place.bitcast(value, bits));
            let new = shift.map_or(new, |shift| {
                let change = place.resize(place.binary("arith.xori", old, new), word.ty, false);
                place.binary("arith.xori", seen[0], place.binary("arith.shli", change, shift))
            });
            let found = self.machine.compare_exchange(place, word, seen[0], new);
            (place.compare(found, Compare::NotEqual, seen[0]), vec![found])
        });
        outcome.map(|()| extract(place, last[0]))
    }

    /// The integer of 32 or 64 bits that holds `slot`, and how far up a narrower number lies in it.
    fn word_around(&self, place: Builder<'c>, slot: Slot<'c>) -> (Slot<'c>, Option<Value<'c>>) {
        let ty = place.context().int_type(8 * slot.bytes().max(4) as u32);
        if slot.bytes() >= 4 {
            return (Slot { ty, ..slot }, None);
        }
        let address = place.add(
            self.machine.address_of(place, slot.pointer),
            place.multiply(slot.index, place.wide(slot.bytes())),
        );
        let within = place.binary("arith.andi", address, place.wide(3));
        let pointer = self.machine.pointer_to(place, place.subtract(address, within));
        let shift = place.resize(place.multiply(within, place.wide(8)), ty, false);
        (Slot { pointer, ty, index: place.wide(0), ..slot }, Some(shift))
    }
}
