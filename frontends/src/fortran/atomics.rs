//! `!$acc atomic`. An integer or a real gets the processor's atomics, and anything else a lock.

use melior::ir::Attribute;
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::ir::{Op, Value};
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::atomics::is_atomic;
use pragmata_passes::support::report::{Report, Status};

use super::form::Form;
use crate::fortran::fir::build::FirBuilder;

/// Marks a store that is made under the lock.
pub const LOCKED: &str = "locked";

pub fn prepare<'c>(function: Op<'c>, report: &mut Report<'c>) {
    let is_whole = |op: &Op| {
        op.name().starts_with("acc.atomic.") && !op.block().owner().is("acc.atomic.capture")
    };
    for op in Vec::from_iter(function.walk().into_iter().skip(1).filter(is_whole)) {
        let parts = if op.is("acc.atomic.capture") { op.body().statements() } else { vec![op] };
        let form = Form::of(parts[0].operand(0)).filter(|form| !form.is_logical());
        match form.and_then(|form| form.number(op.context())).filter(|ty| is_atomic(*ty)) {
            Some(ty) => {
                report.record_removed(op, Status::Applied, "the processor does it atomically");
                let (place, after) = (Builder::before(op), Builder::after(op));
                let variable = place.to_pointer(parts[0].operand(0));
                for part in parts {
                    part.set_operand(0, variable);
                    if part.is("acc.atomic.read") {
                        // The variable that gets the value may be of another type.
                        let found = place.local(&ty.to_string());
                        assign(after, after.read(found), part.operand(1));
                        part.set_operand(1, place.to_pointer(found));
                        part.set_attribute("element_type", TypeAttribute::new(ty).into());
                    }
                }
            }
            None => {
                report.record_removed(
                    op,
                    Status::Applied,
                    "one thread at a time does it, under a lock",
                );
                lock(op, &parts);
            }
        }
    }
}

fn assign<'c>(place: Builder<'c>, value: Value<'c>, variable: Value<'c>) -> Op<'c> {
    let ty = Form::of(variable).map_or(value.ty(), |form| place.fir_type(&form.data));
    place.op("fir.store").operands(&[place.convert(value, ty), variable]).build()
}

/// The lock is the one that OpenMP's runtimes keep for this purpose.
fn lock<'c>(op: Op<'c>, parts: &[Op<'c>]) {
    let (place, context) = (Builder::before(op), op.context());
    let change = |value, variable| {
        assign(place, value, variable).set_attribute(LOCKED, Attribute::unit(context));
    };
    place.call_runtime("GOMP_atomic_start", &[]);
    for part in parts {
        // Through a view, so that its value is never taken for known.
        let written = part.operand(0);
        let variable = place.convert(place.to_pointer(written), written.ty());
        match part.name() {
            "acc.atomic.read" => _ = assign(place, place.read(variable), part.operand(1)),
            "acc.atomic.write" => change(part.operand(1), variable),
            _ => change(
                place.splice(part.region(0), &[place.read(variable)], "acc.yield")[0],
                variable,
            ),
        }
    }
    place.call_runtime("GOMP_atomic_end", &[]);
    op.erase();
}
