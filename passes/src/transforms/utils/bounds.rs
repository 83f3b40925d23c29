//! The bounds of normal loops as affine constraints and back, and upper bounds on trip counts.

use pragmata_dialects::prelude::*;

use super::normalize::distance;
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::rewrite::hoist::hoist;
use crate::support::loop_attrs::TRIP_COUNT;

/// The largest block that gets room in full, though the loop that was split may be shorter.
const MAX_FIXED_BLOCK: i64 = 512;

/// The code for `expr`, with `value_of` for its symbols.
pub fn write_with<'c>(
    b: Builder<'c>,
    expr: &AffineExpr<'c>,
    mut value_of: impl FnMut(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    expr.terms.iter().fold(b.index(expr.constant), |sum, (symbol, factor)| {
        let symbol = b.resize(value_of(*symbol), b.context().index_type(), true);
        b.add(sum, b.multiply(symbol, b.index(*factor)))
    })
}

pub fn write<'c>(b: Builder<'c>, expr: &AffineExpr<'c>) -> Value<'c> {
    write_with(b, expr, |symbol| symbol)
}

/// Expressions that are nonnegative exactly where `inner` runs. Their symbols are the two induction
/// variables, or invariant in `outer`. `None` if the bounds are not affine.
pub fn constraints<'c>(inner: For<'c>, outer: For<'c>) -> Option<Vec<AffineExpr<'c>>> {
    let iv = AffineExpr::symbol(inner.iv());
    let mut pending = vec![
        iv.plus(-1, &AffineExpr::of(inner.lower_bound()))?,
        AffineExpr::of(inner.upper_bound()).plus(-1, &iv)?.shifted(-1)?,
    ];
    let mut found = Vec::new();
    while let Some(expr) = pending.pop() {
        let is_plain =
            |symbol| [inner.iv(), outer.iv()].contains(&symbol) || is_invariant(symbol, outer.op);
        let Some(&(symbol, sign)) = expr.terms.iter().find(|(it, _)| !is_plain(*it)) else {
            found.push(expr);
            continue;
        };
        let (op, rest) = (symbol.definition()?, expr.without(symbol));
        let with = |operand| rest.plus(sign, &AffineExpr::of(operand));
        let pair = || op.cast::<BinaryOp>().pair();
        match (op.opcode(), sign) {
            (arith::MinSIOp, 1..) | (arith::MaxSIOp, ..0) => {
                pending.extend([with(pair()[0])?, with(pair()[1])?])
            }
            // What it bounds is at least 1, so a negative difference does as well as its 0.
            (arith::SelectOp, 1) if op.has_attribute(TRIP_COUNT) => {
                pending.push(with(op.cast::<arith::SelectOp>().true_value())?)
            }
            (arith::CeilDivSIOp, 1 | -1) => {
                let [dividend, divisor] = pair().map(AffineExpr::of);
                let divisor = divisor.value().filter(|divisor| *divisor > 0)?;
                let scaled = rest.times(divisor)?.plus(sign, &dividend)?;
                pending.push(scaled.shifted(if sign > 0 { divisor - 1 } else { 0 })?);
            }
            _ => return None,
        }
    }
    Some(found)
}

/// Narrows the lower and the upper bound of `iv` to where none of `exprs` is negative.
pub fn solve<'c>(
    b: Builder<'c>,
    iv: Value<'c>,
    exprs: &[AffineExpr<'c>],
    mut range: [Option<Value<'c>>; 2],
    mut value_of: impl FnMut(Value<'c>) -> Value<'c>,
) -> Option<[Value<'c>; 2]> {
    for expr in exprs {
        let (factor, rest) = (expr.coefficient(iv), expr.without(iv));
        let (side, opcode, dividend) = match factor {
            0 => continue,
            1.. => (0, arith::MaxSIOp, rest.times(-1)?),
            _ => (1, arith::MinSIOp, rest.shifted(1)?),
        };
        let bound =
            b.ceil_div_signed(write_with(b, &dividend, &mut value_of), b.index(factor.abs()));
        range[side] = Some(range[side].map_or(bound, |other| b.binary(opcode, other, bound)));
    }
    Some([range[0]?, range[1]?])
}

/// An upper bound on the trips of a normal loop anywhere in `scope`, computed ahead of that.
pub fn max_trips<'c>(the_loop: For<'c>, scope: Op<'c>) -> Option<Value<'c>> {
    let b = Builder::before(scope);
    let block = the_loop.block_size().filter(|size| *size <= MAX_FIXED_BLOCK);
    if let Some(trips) = the_loop.constant_trips().or(block) {
        return Some(b.index(trips.max(0)));
    }
    let [from, to] = the_loop.bounds().map(AffineExpr::of);
    Some(distance(b, limit(&from, scope, false)?, limit(&to, scope, true)?))
}

/// An upper bound on `expr` within `scope` if `greatest`, and else a lower one.
fn limit<'c>(expr: &AffineExpr<'c>, scope: Op<'c>, greatest: bool) -> Option<Value<'c>> {
    let limit = |(it, factor): &(_, i64)| symbol_limit(*it, scope, greatest == (*factor > 0));
    let mut limits = expr.terms.iter().map(limit).collect::<Option<Vec<_>>>()?.into_iter();
    Some(write_with(Builder::before(scope), expr, |symbol| limits.next().unwrap_or(symbol)))
}

fn symbol_limit<'c>(symbol: Value<'c>, scope: Op<'c>, greatest: bool) -> Option<Value<'c>> {
    let b = Builder::before(scope);
    if is_invariant(symbol, scope) {
        hoist(symbol, scope);
        return Some(symbol);
    }
    let Some(op) = symbol.definition() else {
        let owner = For::of(symbol.block().owner())
            .filter(|owner| owner.iv() == symbol && owner.is_normal())?;
        return limit(&owner.extreme(greatest)?, scope, greatest);
    };
    let of = |operand| limit(&AffineExpr::of(operand), scope, greatest);
    match op.opcode() {
        opcode @ (arith::MinSIOp | arith::MaxSIOp) => match op.cast::<BinaryOp>().pair().map(of) {
            [Some(one), Some(other)] => Some(min_or_max(b, opcode, one, other)),
            [one, other] => one.or(other).filter(|_| greatest == (opcode == arith::MinSIOp)),
        },
        arith::SelectOp => {
            let select = op.cast::<arith::SelectOp>();
            let opcode = if greatest { arith::MaxSIOp } else { arith::MinSIOp };
            Some(min_or_max(b, opcode, of(select.true_value())?, of(select.false_value())?))
        }
        opcode @ (arith::CeilDivSIOp | arith::DivSIOp) => {
            let [dividend, divisor] = op.cast::<BinaryOp>().pair();
            let (dividend, divisor) =
                (of(dividend)?, divisor.constant().filter(|divisor| *divisor > 0)?);
            Some(match dividend.constant() {
                Some(n) => b.index(
                    n / divisor + i64::from(opcode == arith::CeilDivSIOp && n % divisor > 0),
                ),
                None => b.binary(opcode, dividend, b.index(divisor)),
            })
        }
        _ => None,
    }
}

/// `arith.minsi` or `arith.maxsi`, so that limits which are constants stay constants.
fn min_or_max<'c>(
    b: Builder<'c>,
    opcode: Opcode<'_>,
    one: Value<'c>,
    other: Value<'c>,
) -> Value<'c> {
    match one.constant().zip(other.constant()) {
        Some((left, right)) if (left < right) == (opcode == arith::MinSIOp) => one,
        Some(_) => other,
        None => b.binary(opcode, one, other),
    }
}
