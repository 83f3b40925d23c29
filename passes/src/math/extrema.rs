//! `--pragmata-expand-extrema`: expands the maxima and minima of floats wider than `f64`, which
//! LLVM's x86 back end cannot compile.

use pragmata_dialects::prelude::*;

use super::real::Real;
use crate::rewrite::builder::Builder;

pub fn expand_extrema(root: Op<'_>) -> Result<(), Reported> {
    for op in root.walk() {
        let kind = || op.attribute("kind")?.enum_case();
        let opcode = match op.opcode() {
            vector::ReductionOp if kind().as_deref() == Some("maximumf") => arith::MaximumFOp,
            vector::ReductionOp if kind().as_deref() == Some("minimumf") => arith::MinimumFOp,
            opcode @ (arith::MaximumFOp | arith::MinimumFOp) => opcode,
            _ => continue,
        };
        let ty = op.result(0).ty().element_or_self();
        if !ty.is_float() || ty.float_width() <= 64 {
            continue;
        }
        if op.is(vector::ReductionOp) {
            let error = op.error("unsupported", format!("LLVM cannot reduce a vector of {ty} so"));
            return Err(error.help(format!("apply {opcode} to its elements")).into());
        }
        let [left, right] = op.cast::<BinaryOp>().pair().map(|x| Real::new(Builder::before(op), x));
        op.replace_with(&[left.extremum(opcode, right).value]);
    }
    Ok(())
}
