//! `--pragmata-guard-math`: rewrites what upstream would fold or expand to a wrong value, on any target.

use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{Op, TypeExt};

use super::real::Real;
use crate::rewrite::builder::insertion::Builder;

pub fn guard_math(root: Op<'_>) -> Result<(), Reported> {
    root.find_all("math.atan2").into_iter().for_each(avoid_origin);
    root.select(|op| op.is("complex.sin") || op.is("complex.cos")).into_iter().for_each(expand);
    Ok(())
}

/// Every conversion folds the `atan2` of two zeros to NaN. The angle of (±0, ±0) is that of (±1, ±0).
fn avoid_origin(op: Op<'_>) {
    let guard = op.operand(1).defined_by("arith.select");
    if guard.is_some_and(|guard| guard.operand(1).defined_by("math.copysign").is_some()) {
        return;
    }
    let place = Builder::before(op);
    let [y, x] = [0, 1].map(|index| Real::new(place, op.operand(index)));
    let unit = place.binary("math.copysign", place.float(x.value.ty(), 1.0), x.value);
    op.set_operand(1, place.select(x.both(x.equals(0.0), y.equals(0.0)), unit, x.value));
}

/// Upstream subtracts two exponentials for the `sinh`, which loses a small imaginary part.
fn expand(op: Op<'_>) {
    let (place, z) = (Builder::before(op), op.operand(0));
    let element = z.ty().as_complex().expect("a verified operand");
    let [a, b] = ["complex.re", "complex.im"]
        .map(|part| Real::new(place, place.op(part).operands(&[z]).value(element)));
    let (sin, cos) = (a.apply("math.sin"), a.apply("math.cos"));
    let (real, imaginary) = if op.is("complex.sin") { (sin, cos) } else { (cos, -sin) };
    let parts = [real * b.apply("math.cosh"), imaginary * b.apply("math.sinh")];
    op.replace_with(&[place
        .op("complex.create")
        .operands(&parts.map(|it| it.value))
        .value(z.ty())]);
}
