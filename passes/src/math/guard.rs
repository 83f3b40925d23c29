//! `--pragmata-guard-math`: rewrites what upstream would fold or expand to a wrong value, on any target.

use pragmata_dialects::prelude::*;

use super::real::Real;
use crate::rewrite::builder::Builder;

pub fn guard_math(root: Op<'_>) -> Result<(), Reported> {
    root.all().into_iter().for_each(avoid_origin);
    let is_sin_or_cos = |op: Op| matches!(op.opcode(), complex::SinOp | complex::CosOp);
    root.select(is_sin_or_cos).into_iter().for_each(expand_complex);
    Ok(())
}

/// Every conversion folds the `atan2` of two zeros to NaN. The angle of (±0, ±0) is that of (±1, ±0).
fn avoid_origin(op: math::Atan2Op<'_>) {
    let guard = op.rhs().defining_op::<arith::SelectOp>();
    if guard.is_some_and(|guard| guard.true_value().defined_by(math::CopySignOp).is_some()) {
        return;
    }
    let b = Builder::before(*op);
    let (y, x) = (Real::new(b, op.lhs()), Real::new(b, op.rhs()));
    let unit = b.binary(math::CopySignOp, b.float(x.value.ty(), 1.0), x.value);
    op.set_rhs(b.select(x.both(x.equals(0.0), y.equals(0.0)), unit, x.value));
}

/// Upstream subtracts two exponentials for the `sinh`, which loses a small imaginary part.
fn expand_complex(op: Op<'_>) {
    let (b, z) = (Builder::before(op), op.cast::<UnaryOp>().input());
    let element = z.ty().as_complex().expect("a verified operand");
    let [x, y] = [complex::ReOp::with(z), complex::ImOp::with(z)]
        .map(|part| Real::new(b, b.op(part).value(element)));
    let (sin, cos) = (x.apply(math::SinOp), x.apply(math::CosOp));
    let (real, imaginary) = if op.is(complex::SinOp) { (sin, cos) } else { (cos, -sin) };
    let (real, imaginary) = (real * y.apply(math::CoshOp), imaginary * y.apply(math::SinhOp));
    op.replace_with(&[b.op(complex::CreateOp::with(real.value, imaginary.value)).value(z.ty())]);
}
