//! Exponentials, logarithms, and the functions built on them: powers, hyperbolics and `erf`.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E, PI, SQRT_2};

use pragmata_dialects::prelude::*;

use super::double_double::Pair;
use crate::math::real::{Operand, Real, factorial};

const LN_2_PAIR: [f64; 2] = [LN_2, 2.3190468138462996e-17];
pub const LOG2_E_PAIR: [f64; 2] = [LOG2_E, 2.0355273740931033e-17];
pub const LOG10_E_PAIR: [f64; 2] = [LOG10_E, 1.098319650216765e-17];
const THIRD: [f64; 2] = [1.0 / 3.0, 1.850371707708594e-17];
/// The first part has 32 bits, so its product with an exponent is exact.
const LN_2_PARTS: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];

/// 2 to the power of the whole number `k`, which is from -1022 to 1023.
fn power_of_two(k: Real<'_>) -> Real<'_> {
    k.with_bits(k.builder.binary(arith::ShLIOp, (k + 1023.0).to_integer(), k.builder.i64(52)))
}

/// `k` and `p` such that e^x is 2^k (1 + p).
fn reduce(x: Pair<'_>) -> (Real<'_>, Pair<'_>) {
    let high = x.high.clamp(-750.0, 750.0);
    let low = 0.0.like(high).unless(high.equals(x.high), x.low);
    let k = (high * LOG2_E).round_even().unless(high.is_nan(), 0.0);
    let r = Pair::sum(high - k * LN_2_PARTS[0], low - k * LN_2_PARTS[1]);
    let rest = r.high * r.high * r.high.polynomial((2..=14).map(|n| 1.0 / factorial(n)));
    (k, Pair { high: r.high, low: rest + r.low * (r.high + 1.0) })
}

pub fn exp(x: Real<'_>) -> Real<'_> {
    exp_pair(x.into())
}

fn exp_pair(x: Pair<'_>) -> Real<'_> {
    let (k, p) = reduce(x);
    let (half, sum) = ((k * 0.5).round_even(), Pair::sum(p.high, 1.0));
    (sum.high + (sum.low + p.low)) * power_of_two(half) * power_of_two(k - half)
}

pub fn exp2(x: Real<'_>) -> Real<'_> {
    exp_pair(Pair::from(x.clamp(-1100.0, 1100.0)) * Pair::constant(x, LN_2_PAIR))
}

pub fn expm1(x: Real<'_>) -> Real<'_> {
    let (k, p) = reduce(x.clamp(-40.0, 40.0).into());
    let scale = power_of_two(k);
    let near = Pair::sum(scale, -1.0) + Pair { high: p.high * scale, low: p.low * scale };
    near.high.unless(x.above(40.0), exp(x)).unless(x.equals(0.0), x)
}

/// The logarithm of a finite `x` above zero, to 64 bits.
fn log_pair(x: Real<'_>) -> Pair<'_> {
    let (b, is_tiny) = (x.builder, x.below(f64::MIN_POSITIVE));
    let bits = x.unless(is_tiny, x * 2f64.powi(64)).bits();
    let fraction = b.binary(arith::AndIOp, bits, b.i64((1 << 52) - 1));
    let m = x.with_bits(b.binary(arith::OrIOp, fraction, b.i64(1023 << 52)));
    let e = x.with_integer(b.binary(arith::ShRUIOp, bits, b.i64(52)))
        - 1023.0.like(x).unless(is_tiny, 1087.0);
    let (e, m) = (e.unless(m.above(SQRT_2), e + 1.0), m.unless(m.above(SQRT_2), m * 0.5));

    // log m = 2 (s + s^3/3 + s^5/5 + ...)
    let s = Pair::from(m - 1.0) / Pair::sum(m, 1.0);
    let square = s * s;
    let rest = square.high * square.high.polynomial((2..=13).map(|n| 1.0 / f64::from(2 * n + 1)));
    let half = s + s * square * (Pair::constant(x, THIRD) + rest.into());
    Pair::from(e) * Pair::constant(x, LN_2_PAIR)
        + Pair { high: half.high * 2.0, low: half.low * 2.0 }
}

/// `log`, or the special value of a logarithm where `x` is zero, negative, infinite or NaN.
fn with_special_cases<'c>(x: Real<'c>, log: Real<'c>) -> Real<'c> {
    x.unless(x.is_finite(), log)
        .unless(x.equals(0.0), f64::NEG_INFINITY)
        .unless(x.below(0.0), f64::NAN)
}

pub fn log(x: Real<'_>) -> Real<'_> {
    with_special_cases(x, log_pair(x).high)
}

pub fn log_times(x: Real<'_>, factor: [f64; 2]) -> Real<'_> {
    with_special_cases(x, (log_pair(x) * Pair::constant(x, factor)).high)
}

pub fn log1p(x: Real<'_>) -> Real<'_> {
    let Pair { high, low } = Pair::sum(x, 1.0);
    let lost = low / high;
    let sum = log_pair(high) + Pair::sum(lost, -0.5 * lost * lost);
    with_special_cases(high, sum.high).unless(x.equals(0.0), x)
}

pub fn pow<'c>(x: Real<'c>, y: Real<'c>) -> Real<'c> {
    let (size, b) = (x.abs(), x.builder);
    let is_whole = |y: Real<'c>| y.round_even().equals(y);
    let is_infinite = size.equals(f64::INFINITY);
    let extreme =
        0.0.like(x).unless(b.binary(arith::XOrIOp, is_infinite, y.below(0.0)), f64::INFINITY);
    let power = exp_pair(log_pair(size) * y.clamp(-1e30, 1e30).into())
        .unless(x.either(is_infinite, x.equals(0.0)), extreme);
    let is_odd = x.both(is_whole(y), b.not(is_whole(y * 0.5)));
    let has_no_root = x.both(x.both(x.below(0.0), x.is_finite()), b.not(is_whole(y)));
    (power.unless(is_odd, power.with_sign_of(x)))
        .unless(x.either(has_no_root, x.either(x.is_nan(), y.is_nan())), f64::NAN)
        .unless(x.either(x.equals(1.0), y.equals(0.0)), 1.0)
}

pub fn cbrt(x: Real<'_>) -> Real<'_> {
    let root = exp_pair(log_pair(x.abs()) * Pair::constant(x, THIRD)).with_sign_of(x);
    x.unless(x.both(x.is_finite(), x.abs().above(0.0)), root)
}

/// e^|x| / 2, computed so that it overflows later than e^|x|.
fn half_exp(x: Real<'_>) -> Real<'_> {
    exp_pair(Pair::from(x.abs().clamp(0.0, 750.0)) + Pair::constant(x, LN_2_PAIR.map(|part| -part)))
}

pub fn sinh(x: Real<'_>) -> Real<'_> {
    let t = expm1(x.abs());
    (0.5 * (t + t / (t + 1.0))).unless(x.abs().above(30.0), half_exp(x)).with_sign_of(x)
}

pub fn cosh(x: Real<'_>) -> Real<'_> {
    let half = half_exp(x);
    half + 0.25 / half
}

pub fn tanh(x: Real<'_>) -> Real<'_> {
    let t = expm1(2.0 * x.abs().clamp(0.0, 20.0));
    (t / (t + 2.0)).with_sign_of(x)
}

pub fn asinh(x: Real<'_>) -> Real<'_> {
    let a = x.abs();
    let near = a + a * a / (1.0 + (1.0 + a * a).apply(math::SqrtOp));
    log1p_or_of_twice(near, a).with_sign_of(x)
}

pub fn acosh(x: Real<'_>) -> Real<'_> {
    let t = x - 1.0;
    log1p_or_of_twice(t + (t * (t + 2.0)).apply(math::SqrtOp), x).unless(x.below(1.0), f64::NAN)
}

/// log(1 + near), or log(2 x) where x is so large that the two agree, and `near` may have overflowed.
fn log1p_or_of_twice<'c>(near: Real<'c>, x: Real<'c>) -> Real<'c> {
    let is_large = x.above(1e20);
    log1p(near.unless(is_large, x)) + 0.0.like(x).unless(is_large, LN_2)
}

pub fn atanh(x: Real<'_>) -> Real<'_> {
    let a = x.abs();
    (0.5 * log1p(2.0 * a / (1.0 - a))).unless(a.above(1.0), f64::NAN).with_sign_of(x)
}

/// Taylor's series, for |x| up to 1/2.
fn erf_near_zero(x: Real<'_>) -> Real<'_> {
    let term = |n| FRAC_2_SQRT_PI * (-1f64).powi(n) / (factorial(n) * f64::from(2 * n + 1));
    x * (x * x).polynomial((0..=13).map(term))
}

/// For x from 1/2 up: the trapezoidal rule with a step of 1/2, and the residue of its pole.
fn erfc_far(x: Real<'_>) -> Real<'_> {
    let x = x.clamp(0.5, 30.0);
    let square = Pair::product(x, x);
    let nodes = (1..=13).rev().map(|n| f64::from(n * n) / 4.0);
    let sum = nodes.fold(0.0.like(x), |sum, node| sum + (-node).exp() / (square.high + node))
        + 0.5 / square.high;
    let pole = (2.0 / expm1(4.0 * PI * x)).unless(x.above(2.0 * PI), 0.0);
    x / PI * sum * exp_pair(Pair { high: -square.high, low: -square.low }) - pole
}

pub fn erf(x: Real<'_>) -> Real<'_> {
    erf_near_zero(x).unless(x.abs().above(0.5), (1.0 - erfc_far(x.abs())).with_sign_of(x))
}

pub fn erfc(x: Real<'_>) -> Real<'_> {
    let far = erfc_far(x.abs());
    (1.0 - erf_near_zero(x)).unless(x.above(0.5), far).unless(x.below(-0.5), 2.0 - far)
}
