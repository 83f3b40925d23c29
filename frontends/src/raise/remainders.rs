//! Replaces the remainder of a periodic boundary, as in `a[(i + 1) % n]`, by a comparison. LLVM does
//! that too, but not once a loop runs over a gang's share.

use pragmata_dialects::prelude::*;
use pragmata_passes::rewrite::builder::Builder;

use super::accesses::nests;
use super::polynomial::{Expander, Extension};
use super::views::extreme;

pub fn simplify(unit: Op<'_>) {
    for nest in nests(unit) {
        for op in nest.all::<arith::RemSIOp>().into_iter().filter(|op| wraps_once(*op, nest)) {
            let (b, value, period) = (Builder::before(*op), op.lhs(), op.rhs());
            let rest = b.op(arith::SubIOp::with(value, period));
            let rest =
                rest.attribute("overflowFlags", b.context().no_signed_wrap()).value(value.ty());
            op.replace_with(&[b.select(b.compare(value, CmpI::Slt, period), value, rest)]);
        }
    }
}

/// Whether the dividend is natural and less than twice the divisor.
fn wraps_once<'c>(op: arith::RemSIOp<'c>, nest: Op<'c>) -> bool {
    let mut expander = Expander::new(nest);
    let [value, period] = [op.lhs(), op.rhs()].map(|it| expander.expand(it, Extension::Sign));
    let mut bound = |periods: i64, greatest| {
        extreme(&mut expander, &value.plus(-periods, &period), greatest)?.as_constant()
    };
    // The divisor is not 0, so each of these pairs of bounds also shows that it is positive.
    let is_natural = bound(0, false) >= Some(0);
    let is_within_one = is_natural && bound(1, true).is_some_and(|it| it <= 0);
    let is_within_two =
        (is_natural || bound(1, false) >= Some(-1)) && bound(2, true).is_some_and(|it| it < 0);
    (is_within_one || is_within_two) && op.lhs().ty().integer_width() <= Some(64)
}
