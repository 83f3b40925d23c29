//! The bounds of normal loops, as constraints and back, and their limits over a nest.

use pragmata_dialects::ir::{ContextExt, Op, Value};

use super::counted::{DISTANCE, For, distance};
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::is_invariant;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::motion::hoist;

/// The largest block that gets room in full, though the loop that was split may be shorter.
const MAX_FIXED_BLOCK: i64 = 512;

/// The code for `expr`, with `value_of` for its atoms.
pub fn write_with<'c>(
    place: Builder<'c>,
    expr: &AffineExpr<'c>,
    mut value_of: impl FnMut(Value<'c>) -> Value<'c>,
) -> Value<'c> {
    expr.terms.iter().fold(place.index(expr.constant), |sum, (symbol, factor)| {
        let symbol = place.resize(value_of(*symbol), place.context().index_type(), true);
        place.add(sum, place.multiply(symbol, place.index(*factor)))
    })
}

pub fn write<'c>(place: Builder<'c>, expr: &AffineExpr<'c>) -> Value<'c> {
    write_with(place, expr, |symbol| symbol)
}

/// Forms that are not negative just where `inner` runs. Apart from the two counters, their atoms
/// are invariant in `outer`. `None` if the bounds are not affine.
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
        let Some((symbol, sign)) =
            expr.terms.iter().copied().find(|(symbol, _)| !is_plain(*symbol))
        else {
            found.push(expr);
            continue;
        };
        let (op, rest) = (symbol.definition()?, expr.without(symbol));
        let with = |operand| rest.plus(sign, &AffineExpr::of(op.operand(operand)));
        match (op.name(), sign) {
            ("arith.minsi", 1..) | ("arith.maxsi", ..0) => pending.extend([with(0)?, with(1)?]),
            // What it bounds is at least 1, so its 0 and a negative difference are as good.
            ("arith.select", 1) if op.has_attribute(DISTANCE) => pending.push(with(1)?),
            ("arith.ceildivsi", 1 | -1) => {
                let divisor =
                    AffineExpr::of(op.operand(1)).value().filter(|divisor| *divisor > 0)?;
                let scaled = rest.times(divisor)?.plus(sign, &AffineExpr::of(op.operand(0)))?;
                pending.push(scaled.shifted(if sign > 0 { divisor - 1 } else { 0 })?);
            }
            _ => return None,
        }
    }
    Some(found)
}

/// Narrows the first value and the end of `iv` to where no form is negative.
pub fn solve<'c>(
    place: Builder<'c>,
    iv: Value<'c>,
    exprs: &[AffineExpr<'c>],
    mut range: [Option<Value<'c>>; 2],
    mut value_of: impl FnMut(Value<'c>) -> Value<'c>,
) -> Option<[Value<'c>; 2]> {
    for expr in exprs {
        let (factor, rest) = (expr.coefficient(iv), expr.without(iv));
        let (side, name, dividend) = match factor {
            0 => continue,
            1.. => (0, "arith.maxsi", rest.times(-1)?),
            _ => (1, "arith.minsi", rest.shifted(1)?),
        };
        let bound = place.divide_up_signed(
            write_with(place, &dividend, &mut value_of),
            place.index(factor.abs()),
        );
        range[side] = Some(range[side].map_or(bound, |other| place.binary(name, other, bound)));
    }
    Some([range[0]?, range[1]?])
}

/// No fewer than the trips of a normal loop anywhere in `scope`, computed ahead of that.
pub fn most_trips<'c>(the_loop: For<'c>, scope: Op<'c>) -> Option<Value<'c>> {
    let place = Builder::before(scope);
    if let Some(trips) =
        the_loop.constant_trips().or(the_loop.block_size().filter(|size| *size <= MAX_FIXED_BLOCK))
    {
        return Some(place.index(trips.max(0)));
    }
    let (from, to) = (
        limit(&AffineExpr::of(the_loop.lower_bound()), scope, false)?,
        limit(&AffineExpr::of(the_loop.upper_bound()), scope, true)?,
    );
    Some(distance(place, from, to))
}

/// A number that `expr` never passes within `scope`, upwards if `greatest`.
fn limit<'c>(expr: &AffineExpr<'c>, scope: Op<'c>, greatest: bool) -> Option<Value<'c>> {
    let limits = expr
        .terms
        .iter()
        .map(|(symbol, factor)| symbol_limit(*symbol, scope, greatest == (*factor > 0)));
    let mut limits = limits.collect::<Option<Vec<_>>>()?.into_iter();
    Some(write_with(Builder::before(scope), expr, |symbol| limits.next().unwrap_or(symbol)))
}

fn symbol_limit<'c>(symbol: Value<'c>, scope: Op<'c>, greatest: bool) -> Option<Value<'c>> {
    let place = Builder::before(scope);
    if is_invariant(symbol, scope) {
        hoist(symbol, scope);
        return Some(symbol);
    }
    let Some(op) = symbol.definition() else {
        let owner = For::of(symbol.block().owner())
            .filter(|owner| owner.iv() == symbol && owner.is_normal())?;
        return limit(
            &if greatest {
                AffineExpr::of(owner.upper_bound()).shifted(-1)?
            } else {
                AffineExpr::of(owner.lower_bound())
            },
            scope,
            greatest,
        );
    };
    let of = |operand| limit(&AffineExpr::of(op.operand(operand)), scope, greatest);
    match op.name() {
        name @ ("arith.minsi" | "arith.maxsi") => match (of(0), of(1)) {
            (Some(one), Some(other)) => Some(extreme(place, name, one, other)),
            (one, other) => one.or(other).filter(|_| greatest == (name == "arith.minsi")),
        },
        "arith.select" => Some(extreme(
            place,
            if greatest { "arith.maxsi" } else { "arith.minsi" },
            of(1)?,
            of(2)?,
        )),
        name @ ("arith.ceildivsi" | "arith.divsi") => {
            let (dividend, divisor) =
                (of(0)?, op.operand(1).constant().filter(|divisor| *divisor > 0)?);
            Some(match dividend.constant() {
                Some(n) => place
                    .index(n / divisor + i64::from(name == "arith.ceildivsi" && n % divisor > 0)),
                None => place.binary(name, dividend, place.index(divisor)),
            })
        }
        _ => None,
    }
}

/// `arith.minsi` or `arith.maxsi`, so that limits which are constants stay constants.
fn extreme<'c>(place: Builder<'c>, name: &str, one: Value<'c>, other: Value<'c>) -> Value<'c> {
    match one.constant().zip(other.constant()) {
        Some((left, right)) if (left < right) == (name == "arith.minsi") => one,
        Some(_) => other,
        None => place.binary(name, one, other),
    }
}
