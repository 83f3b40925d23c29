//! `--pragmata-expand-atomics`: the atomics that upstream cannot lower become compare-and-swap loops.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::Op;

use crate::rewrite::atomics::{load, update};
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::address;
use crate::support::atomics::{is_atomic, kind, only_reads};

/// `--pragmata-expand-atomics`.
pub fn expand(root: Op<'_>) -> Result<(), Reported> {
    let updates = root.select(|op| op.is("memref.generic_atomic_rmw") || kind(op).is_some());
    for op in updates.into_iter().rev() {
        let multiplication = kind(op).filter(|kind| kind.starts_with("arith.mul"));
        let (place, ty) = (Builder::before(op), op.result(0).ty());
        if !is_atomic(ty) {
            let fault = op.error("unsupported", format!("no processor has atomics on {ty}"));
            return Err(fault.help("use an integer or a float of 8, 16, 32 or 64 bits").into());
        }
        let operands = op.operands();
        let [old, _] = match multiplication {
            Some(name) => {
                let pointer = address(place, operands[1], &operands[2..]);
                update(place, pointer, ty, |place, old| place.binary(name, old, operands[0]))
            }
            None if kind(op).is_some() => continue,
            None if only_reads(op) => {
                [load(place, address(place, operands[0], &operands[1..]), ty); 2]
            }
            None => update(place, address(place, operands[0], &operands[1..]), ty, |place, old| {
                place.splice(op.region(0), &[old], "memref.atomic_yield")[0]
            }),
        };
        op.replace_with(&[old]);
    }
    Ok(())
}
