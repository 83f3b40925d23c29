//! Approximations that stay in `f32`, for operations with the `afn` flag. Some GPUs have no `f64`, and
//! most have little of it.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use pragmata_dialects::prelude::*;

use crate::math::approximate::{self, exp, exp2, expm1, interpolate, log};
use crate::math::real::{Operand, Real};
use crate::rewrite::builder::Builder;

pub fn expand<'c>(op: Op<'c>, b: Builder<'c>) -> Option<Value<'c>> {
    let operands = op.operands();
    if !op.allows(FastMath::APPROXIMATE) || !operands.iter().all(|it| it.ty().is_f32()) {
        return None;
    }
    let all = Vec::from_iter(operands.iter().map(|it| Real::new(b, *it)));
    let result = match (op.opcode(), &all[..]) {
        (math::ExpM1Op, &[x]) => expm1(x),
        (math::Log1pOp, &[x]) => log1p(x),
        (math::CbrtOp, &[x]) => cbrt(x.abs()).with_sign_of(x),
        (math::SinhOp, &[x]) => sinh(x.abs()).with_sign_of(x),
        (math::CoshOp, &[x]) => half_exp(x.abs()) + exp(-x.abs()) * 0.5,
        (math::AsinhOp, &[x]) => asinh(x.abs()).with_sign_of(x),
        (math::AcoshOp, &[x]) => acosh(x),
        (math::AtanhOp, &[x]) => (log1p(x.abs() * 2.0 / (1.0 - x.abs())) * 0.5).with_sign_of(x),
        (math::ErfcOp, &[x]) => erfc(x),
        (math::TanOp, &[x]) => roughly(x, math::SinOp) / roughly(x, math::CosOp),
        (math::AtanOp, &[x]) => atan2(x, 1.0.like(x)),
        (math::AsinOp, &[x]) => atan2(x, other_leg(x)),
        (math::AcosOp, &[x]) => atan2(other_leg(x), x),
        (math::Atan2Op, &[y, x]) => atan2(y, x),
        (math::PowFOp, &[x, y]) => pow(x, y),
        _ => return approximate::expand(op, b, &operands),
    };
    Some(result.value)
}

fn roughly<'c>(x: Real<'c>, opcode: Opcode<'_>) -> Real<'c> {
    let result = x.apply(opcode);
    result.value.definition().inspect(|op| op.allow(FastMath::APPROXIMATE));
    result
}

fn other_leg(x: Real<'_>) -> Real<'_> {
    ((1.0 - x) * (x + 1.0)).apply(math::SqrtOp)
}

/// The factor makes up for the rounding of the sum.
fn log1p(x: Real<'_>) -> Real<'_> {
    let sum = x + 1.0;
    (log(sum) * (x / (sum - 1.0))).unless(x.either(sum.equals(1.0), sum.equals(f64::INFINITY)), x)
}

/// One of Newton's steps makes up for the rounding of the exponent.
fn cbrt(x: Real<'_>) -> Real<'_> {
    let near = exp(log(x) * (1.0 / 3.0));
    (near + (x / (near * near) - near) * (1.0 / 3.0))
        .unless(x.either(x.equals(0.0), x.equals(f64::INFINITY)), x)
}

/// `exp(x) / 2`, which overflows later than `exp(x)`.
fn half_exp(x: Real<'_>) -> Real<'_> {
    let root = exp(x * 0.5);
    root * 0.5 * root
}

fn sinh(x: Real<'_>) -> Real<'_> {
    let growth = expm1(x);
    ((growth + growth / (growth + 1.0)) * 0.5).unless(x.above(10.0), half_exp(x))
}

/// Beyond this, 1 is lost in a sum with the square.
const LARGE: f64 = 1e4;

fn asinh(x: Real<'_>) -> Real<'_> {
    log1p(x + x * x / ((x * x + 1.0).apply(math::SqrtOp) + 1.0))
        .unless(x.above(LARGE), log(x) + LN_2)
}

fn acosh(x: Real<'_>) -> Real<'_> {
    let near = log1p(x - 1.0 + ((x - 1.0) * (x + 1.0)).apply(math::SqrtOp));
    near.unless(x.above(LARGE), log(x) + LN_2).unless(x.below(1.0), f64::NAN)
}

/// For a positive `x`, `exp(-x²) t g(t)` with `t = 1 / (1 + x / 2)`, where `g` is smooth.
fn erfc(x: Real<'_>) -> Real<'_> {
    let smooth = |u: f64| {
        let t = 0.5 + u / 2.0;
        let x = 2.0 / t - 2.0;
        (if x < 1.0 {
            (x * x).exp() * (1.0 - approximate::erf_series(x))
        } else {
            approximate::scaled_erfc(x)
        }) / t
    };
    let t = 1.0 / (x.abs() * 0.5 + 1.0);
    let tail = exp(-(x * x))
        * t
        * (t * 2.0 - 1.0).series(interpolate(12, [-1.0, 1.0], smooth).into_iter());
    tail.unless(x.below(0.0), 2.0 - tail)
}

fn atan2<'c>(y: Real<'c>, x: Real<'c>) -> Real<'c> {
    let (across, up) = (x.abs(), y.abs());
    let is_steep = up.above(across);
    let slope = up.unless(is_steep, across) / across.unless(is_steep, up);
    let slope = slope.unless(up.equals(across), 1.0.like(x).unless(up.equals(0.0), 0.0));
    let series = interpolate(10, [0.0, 1.0], |square| square.sqrt().atan() / square.sqrt());
    let angle = slope * (slope * slope).series(series.into_iter());
    let angle = angle.unless(is_steep, FRAC_PI_2 - angle);
    angle.unless(1.0.like(x).with_sign_of(x).below(0.0), PI - angle).with_sign_of(y)
}

fn pow<'c>(x: Real<'c>, y: Real<'c>) -> Real<'c> {
    let is_whole = |it: Real<'c>| it.apply(math::FloorOp).equals(it);
    let size =
        exp2(y * (log(x.abs()) * LOG2_E)).unless(x.either(y.equals(0.0), x.abs().equals(1.0)), 1.0);
    let signed = size.with_sign_of(x).unless(is_whole(y * 0.5), size);
    size.unless(x.below(0.0), f64::NAN).unless(is_whole(y), signed)
}
