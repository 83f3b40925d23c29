//! The `math` dialect for GPUs that have no library, or whose instructions only approximate.
//!
//! Every function is computed in `f64`, so a narrower result is all but always correctly rounded.

pub mod double_double;
pub mod exponential;
pub mod trigonometric;

use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{FastMath, Op, TypeExt, Value};
use pragmata_targets::Family;

use self::double_double::Pair;
use self::exponential::*;
use self::trigonometric::{atan2, other_leg, sin_cos};
use super::real::{Operand, Real, is_product};
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;

const EVERYWHERE: [&str; 4] = ["absf", "ceil", "floor", "sqrt"];
const IN_OPENCL: [&str; 17] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "erf", "exp", "log",
    "powf", "sin", "sinh", "tan", "tanh",
];
/// What an instruction approximates in `f32`, for code with `fastmath<afn>`.
const APPROXIMATED: [&str; 5] = ["cos", "exp", "log", "sin", "fma"];

/// Whether upstream's conversion of `op` gives a good result on `family`.
pub fn is_native(op: Op<'_>, family: Family) -> bool {
    let name = op.name().trim_start_matches("math.");
    let may_approximate = op.allows(FastMath::APPROXIMATE) && op.result(0).ty().is_f32();
    EVERYWHERE.contains(&name)
        || family == Family::OpenCl && IN_OPENCL.contains(&name) && !op.result(0).ty().is_f16()
        // Where vectors are narrow, lavapipe's goes through a 32-bit integer.
        || name == "roundeven" && family != Family::Vulkan
        || name == "fma" && (family != Family::Vulkan || op.allows(FastMath::CONTRACT))
        || may_approximate
            && matches!(family, Family::Vulkan | Family::Amdgpu)
            && APPROXIMATED.contains(&name)
}

/// What `function` makes of `operands` in `f64`, in the type of the first.
pub fn in_double<'c>(
    place: Builder<'c>,
    operands: &[Value<'c>],
    function: impl FnOnce(&[Real<'c>]) -> Real<'c>,
) -> Value<'c> {
    let (ty, double) = (operands[0].ty(), Type::float64(place.context()));
    let convert = |name, value: Value<'c>, into| {
        if ty == double { value } else { place.op(name).operands(&[value]).value(into) }
    };
    let wide = Vec::from_iter(
        operands.iter().map(|value| Real::new(place, convert("arith.extf", *value, double))),
    );
    convert("arith.truncf", function(&wide).value, ty)
}

/// The results of `op`, from simpler operations.
pub fn expand<'c>(op: Op<'c>, place: Builder<'c>) -> Option<Vec<Value<'c>>> {
    let (name, operands) = (op.name().trim_start_matches("math."), op.operands());
    let function: fn(&[Real<'c>]) -> Real<'c> = match name {
        "exp" => |x| exp(x[0]),
        "exp2" => |x| exp2(x[0]),
        "expm1" => |x| expm1(x[0]),
        "log" => |x| log(x[0]),
        "log2" => |x| log_times(x[0], LOG2_E_PAIR),
        "log10" => |x| log_times(x[0], LOG10_E_PAIR),
        "log1p" => |x| log1p(x[0]),
        "powf" => |x| pow(x[0], x[1]),
        "cbrt" => |x| cbrt(x[0]),
        "sinh" => |x| sinh(x[0]),
        "cosh" => |x| cosh(x[0]),
        "tanh" => |x| tanh(x[0]),
        "asinh" => |x| asinh(x[0]),
        "acosh" => |x| acosh(x[0]),
        "atanh" => |x| atanh(x[0]),
        "erf" => |x| erf(x[0]),
        "erfc" => |x| erfc(x[0]),
        "sin" => |x| sin_cos(x[0])[0],
        "cos" => |x| sin_cos(x[0])[1],
        "tan" => |x| sin_cos(x[0]).into_iter().reduce(|sin, cos| sin / cos).expect("two values"),
        "atan" => |x| atan2(x[0], 1.0.beside(x[0])),
        "atan2" => |x| atan2(x[0], x[1]),
        "asin" => |x| atan2(x[0], other_leg(x[0])),
        "acos" => |x| atan2(other_leg(x[0]), x[0]),
        "fma" if operands[0].ty().is_f64() => |x| fused(x),
        "fma" => |x| Pair::sum(x[0] * x[1], x[2]).round_to_odd(),
        "fpowi" if !is_product(op) => {
            return Some(vec![in_double(place, &operands[..1], |x| x[0].to_the(operands[1]))]);
        }
        "sincos" => {
            return Some(
                ["math.sin", "math.cos"]
                    .map(|name| Real::new(place, operands[0]).apply(name).value)
                    .to_vec(),
            );
        }
        _ if operands[0].ty().is_float() => return Some(vec![exact(name, place, &operands)?]),
        _ => return Some(vec![on_integers(name, place, &operands)?]),
    };
    Some(vec![in_double(place, &operands, function)])
}

/// Boldo and Melquiond's multiply-add with one rounding. Vulkan's own may round twice.
fn fused<'c>(x: &[Real<'c>]) -> Real<'c> {
    let product = Pair::product(x[0], x[1]);
    let sum = Pair::sum(product.high, x[2]);
    let tail = Pair::sum(sum.low, product.low).round_to_odd();
    let result =
        sum.high.unless(tail.both(tail.is_finite(), tail.abs().above(0.0)), sum.high + tail);
    // The product may overflow on its own, though it is finite in truth.
    let is_finite = tail.both(x[0].is_finite(), x[1].is_finite());
    result.unless(tail.both(is_finite, x[2].abs().equals(f64::INFINITY)), x[2])
}

/// The functions that need no more precision than their operands have.
fn exact<'c>(name: &str, place: Builder<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
    let x = Real::new(place, operands[0]);
    Some(match name {
        "isnan" => x.is_nan(),
        "isinf" => x.abs().equals(f64::INFINITY),
        "isfinite" => x.is_finite(),
        "isnormal" => {
            let ty = x.value.ty();
            let least = if ty.is_f16() {
                -14
            } else if ty.is_f64() {
                -1022
            } else {
                -126
            };
            x.both(x.is_finite(), place.not(x.abs().below(2f64.powi(least))))
        }
        "copysign" => x.with_sign_of(x.with(operands[1])).value,
        "rsqrt" => (1.0 / x.apply("math.sqrt")).value,
        "trunc" => x.abs().apply("math.floor").with_sign_of(x).value,
        "round" => {
            let down = x.abs().apply("math.floor");
            (down + 1.0).unless((x.abs() - down).below(0.5), down).with_sign_of(x).value
        }
        "roundeven" => {
            let down = x.abs().apply("math.floor");
            let (rest, half) = (x.abs() - down, down * 0.5);
            let stays = x.both(rest.equals(0.5), half.apply("math.floor").equals(half));
            (down + 1.0).unless(x.either(rest.below(0.5), stays), down).with_sign_of(x).value
        }
        "clampf" => place.binary(
            "arith.maximumf",
            place.binary("arith.minimumf", x.value, operands[2]),
            operands[1],
        ),
        "fpowi" => {
            let power = x.with(by_squaring(
                place,
                "arith.mulf",
                1.0.beside(x).value,
                x.value,
                magnitude(place, operands[1]),
            ));
            power.unless(is_negative(place, operands[1]), 1.0 / power).value
        }
        _ => return None,
    })
}

fn is_negative<'c>(place: Builder<'c>, integer: Value<'c>) -> Value<'c> {
    place.compare(integer, Compare::Less, place.zero(integer.ty()))
}

fn magnitude<'c>(place: Builder<'c>, integer: Value<'c>) -> Value<'c> {
    place.select(
        is_negative(place, integer),
        place.subtract(place.zero(integer.ty()), integer),
        integer,
    )
}

fn by_squaring<'c>(
    place: Builder<'c>,
    times: &str,
    unit: Value<'c>,
    base: Value<'c>,
    exponent: Value<'c>,
) -> Value<'c> {
    let one = place.integer(exponent.ty(), 1);
    place.repeat(&[unit, base, exponent], |place, now| {
        let is_odd = place.truth(place.binary("arith.andi", now[2], one));
        let (product, rest) = (
            place.select(is_odd, place.binary(times, now[0], now[1]), now[0]),
            place.binary("arith.shrui", now[2], one),
        );
        (place.truth(rest), vec![product, place.binary(times, now[1], now[1]), rest])
    })[0]
}

fn on_integers<'c>(name: &str, place: Builder<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
    let (x, ty) = (operands[0], operands[0].ty());
    let (width, number) = (ty.integer_width()?, |value| place.integer(ty, value));
    let steps = || (0..width.ilog2()).map(|step| 1i64 << step);
    let down = |value, by| place.binary("arith.shrui", value, number(by));
    let ones = |value| {
        steps().fold(value, |counts, by| {
            let mask = number((u64::MAX / ((1 << by) + 1)) as i64);
            place.add(
                place.binary("arith.andi", counts, mask),
                place.binary("arith.andi", down(counts, by), mask),
            )
        })
    };
    let flipped = |value| place.binary("arith.xori", value, number(-1));
    Some(match name {
        "absi" => magnitude(place, x),
        "ctpop" => ones(x),
        "cttz" => ones(place.binary("arith.andi", flipped(x), place.subtract(x, number(1)))),
        "ctlz" => ones(flipped(
            steps().fold(x, |bits, by| place.binary("arith.ori", bits, down(bits, by))),
        )),
        "ipowi" => {
            let power =
                by_squaring(place, "arith.muli", number(1), x, magnitude(place, operands[1]));
            let vanishes = place.all([
                is_negative(place, operands[1]),
                place.compare(magnitude(place, x), Compare::NotEqual, number(1)),
            ])?;
            place.select(vanishes, number(0), power)
        }
        _ => return None,
    })
}

/// C's `fmod`, which is exact. Each round takes off the largest multiple of `y` by a power of two.
pub fn remainder<'c>(x: Real<'c>, y: Real<'c>) -> Real<'c> {
    let is_defined = x.both(x.is_finite(), y.abs().above(0.0));
    let rest =
        x.place.repeat(&[f64::NAN.beside(x).unless(is_defined, x.abs()).value], |place, now| {
            let (rest, divisor) = (Real::new(place, now[0]), Real { place, ..y }.abs());
            // Exponents can be subtracted only among normal numbers.
            let is_tiny = divisor.below(f64::MIN_POSITIVE);
            let scale = 1.0.beside(rest).unless(rest.both(is_tiny, rest.below(1.0)), 2f64.powi(64));
            let unit = divisor.unless(is_tiny, divisor * 2f64.powi(64)).bits();
            let gap = place.binary(
                "arith.andi",
                place.subtract((rest * scale).bits(), unit),
                place.wide(-1 << 52),
            );
            let goes_on = rest.either(rest.above(divisor), rest.equals(divisor));
            (
                goes_on,
                vec![rest.unless(goes_on, rest - rest.of_bits(place.add(unit, gap)) / scale).value],
            )
        });
    x.with(rest[0]).with_sign_of(x)
}
