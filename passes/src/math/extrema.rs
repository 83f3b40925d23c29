//! `--pragmata-expand-extrema`: LLVM's x86 back end gives up on the maximum of floats wider than `f64`.

use melior::ir::TypeLike;
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{Op, TypeExt};

use super::real::Real;
use crate::rewrite::builder::insertion::Builder;

pub fn expand_extrema(root: Op<'_>) -> Result<(), Reported> {
    for op in root.walk() {
        let name = match op.name() {
            "vector.reduction" => {
                match op.attribute("kind").map(|kind| kind.to_string()).as_deref() {
                    Some("#vector.kind<maximumf>") => "arith.maximumf",
                    Some("#vector.kind<minimumf>") => "arith.minimumf",
                    _ => continue,
                }
            }
            name @ ("arith.maximumf" | "arith.minimumf") => name,
            _ => continue,
        };
        let ty = op.result(0).ty().element_or_self();
        if !ty.is_float() || ty.float_width() <= 64 {
            continue;
        }
        if op.is("vector.reduction") {
            let fault = op.error("unsupported", format!("LLVM cannot reduce a vector of {ty} so"));
            return Err(fault.help(format!("apply {name} to its elements")).into());
        }
        let [left, right] = [0, 1].map(|index| Real::new(Builder::before(op), op.operand(index)));
        op.replace_with(&[left.extremum(name, right).value]);
    }
    Ok(())
}
