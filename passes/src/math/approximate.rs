//! Inline approximations of `math` functions, for operations with the `afn` flag.
//!
//! Each reduces its argument to a short interval, and there evaluates a polynomial whose truncation
//! error is below one unit in the last place.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, LOG10_E, PI, SQRT_2};

use pragmata_dialects::prelude::*;

use super::real::{Operand, Real, factorial};
use crate::rewrite::builder::Builder;

pub type Function = for<'c> fn(Real<'c>) -> Real<'c>;

const FUNCTIONS: [(Opcode, Function); 9] = [
    (math::ExpOp, exp),
    (math::Exp2Op, exp2),
    (math::LogOp, log),
    (math::Log2Op, |x| log(x) * LOG2_E),
    (math::Log10Op, |x| log(x) * LOG10_E),
    (math::SinOp, |x| sine(x, 0.0, math::SinOp)),
    (math::CosOp, |x| sine(x, 0.5, math::CosOp)),
    (math::TanhOp, tanh),
    (math::ErfOp, erf),
];

pub fn function_of(op: Op<'_>) -> Option<Function> {
    let (_, function) = FUNCTIONS.into_iter().find(|(opcode, _)| op.is(*opcode))?;
    let ty = op.result(0).ty();
    (op.allows(FastMath::APPROXIMATE) && (ty.is_f32() || ty.is_f64())).then_some(function)
}

pub fn applies_to(op: Op<'_>) -> bool {
    function_of(op).is_some()
}

/// Whether `op` is a function such as `exp`, for which processors have no instruction.
pub fn is_function(op: Op<'_>) -> bool {
    let instructions = [math::FmaOp, math::AbsFOp, math::SqrtOp, math::RsqrtOp];
    op.dialect() == "math" && !instructions.contains(&op.opcode())
}

/// Whether each lane of `op` would call the C library.
pub fn calls_library(op: Op<'_>) -> bool {
    is_function(op) && !applies_to(op)
}

pub fn expand<'c>(op: Op<'c>, b: Builder<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
    let [x] = *operands else { return None };
    Some(function_of(op)?(Real::new(b, x)).value)
}

impl<'c> Real<'c> {
    /// The first for `f32`, and the second for `f64`.
    fn pick<T>(self, narrow: T, wide: T) -> T {
        if self.width() == 32 { narrow } else { wide }
    }

    /// `self * factor + term`, fused where the processor can.
    fn mul_add(self, factor: impl Operand<'c>, term: impl Operand<'c>) -> Self {
        let product = self * factor;
        let sum = product + term;
        let ops = [product, sum].into_iter().filter_map(|each| each.value.definition());
        ops.for_each(|op| op.allow(FastMath::CONTRACT));
        sum
    }

    /// The polynomial with `coefficients`, the constant one first, by Horner's rule.
    pub fn series(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|coefficient| coefficient.like(self));
        terms.reduce(|sum, coefficient| sum.mul_add(self, coefficient)).expect("a coefficient")
    }

    fn fraction_bits(self) -> i64 {
        self.pick(23, 52)
    }

    fn integer(self, value: i64) -> Value<'c> {
        self.builder.integer(self.bits().ty(), value)
    }

    /// The nearest whole number, as a float and as an integer. Adding a large number rounds it.
    fn rounded(self) -> (Self, Value<'c>) {
        self.rounded_by(|large| self + large)
    }

    /// The same for a number to which `add` adds its argument.
    fn rounded_by(self, add: impl FnOnce(Self) -> Self) -> (Self, Value<'c>) {
        let large = (1.5 * 2f64.powi(self.fraction_bits() as i32)).like(self);
        let sum = add(large);
        (sum - large, self.builder.subtract(sum.bits(), large.bits()))
    }

    /// `self - count * constant`, by Cody and Waite's method: the constant is split into pieces of
    /// so few `bits` that their products with `count` are exact.
    fn reduced(self, count: Self, constant: [f64; 2], pieces: usize, bits: i32) -> Self {
        let (mut rest, mut left) = (self, constant);
        for piece in 1..=pieces {
            let unit = 2f64.powi(left[0].abs().log2().ceil() as i32 - bits);
            let own =
                if piece == pieces { left[0] + left[1] } else { (left[0] / unit).round() * unit };
            let high = (left[0] - own) + left[1];
            left = [high, ((left[0] - own) - high) + left[1]];
            rest = count.mul_add(-own, rest);
        }
        rest
    }

    /// `2^power`, which must be a normal number.
    fn power_of_two(self, power: Value<'c>) -> Self {
        let biased = self.builder.add(power, self.integer(self.pick(127, 1023)));
        self.with_bits(self.builder.binary(
            arith::ShLIOp,
            biased,
            self.integer(self.fraction_bits()),
        ))
    }

    /// `(1 + self) * 2^power`, in two steps so that neither factor leaves the normal numbers.
    fn as_fraction_of(self, power: Value<'c>) -> Self {
        let half = self.builder.binary(arith::ShRSIOp, power, self.integer(1));
        let first = self.power_of_two(half);
        self.mul_add(first, first) * self.power_of_two(self.builder.subtract(power, half))
    }
}

/// ln 2 and π, each as the nearest `f64` and its rounding error.
const EXACT_LN_2: [f64; 2] = [LN_2, 2.319_046_813_846_299_6e-17];
const EXACT_PI: [f64; 2] = [PI, 1.224_646_799_147_353_2e-16];

/// `exp(r) - 1` for `|r| <= ln(2) / 2`.
fn exp_minus_one(r: Real<'_>) -> Real<'_> {
    let terms = || (2..=13).map(|n| 1.0 / factorial(n));
    // An interpolant saves a term, but its coefficients are too coarse for `f64`.
    let tail = |r| terms().rev().fold(0.0, |sum, term| sum * r + term);
    let terms = r.pick(interpolate(5, [-LN_2 / 2.0, LN_2 / 2.0], tail), terms().collect());
    r.series(terms.into_iter()).mul_add(r * r, r)
}

/// `n` and `exp(r) - 1`, where `x = n ln 2 + r`.
fn split_exponent(x: Real<'_>) -> (Value<'_>, Real<'_>) {
    let (count, power) = x.rounded_by(|large| x.mul_add(LOG2_E, large));
    (power, exp_minus_one(x.reduced(count, EXACT_LN_2, 2, x.pick(14, 40))))
}

pub fn exp(x: Real<'_>) -> Real<'_> {
    let limit = x.pick(105.0, 746.0);
    let (power, rest) = split_exponent(x.clamp(-limit, limit));
    rest.as_fraction_of(power)
}

pub fn exp2(x: Real<'_>) -> Real<'_> {
    let limit = x.pick(151.0, 1076.0);
    let x = x.clamp(-limit, limit);
    let (count, power) = x.rounded();
    exp_minus_one((x - count) * LN_2).as_fraction_of(power)
}

pub fn expm1(x: Real<'_>) -> Real<'_> {
    let (power, rest) = split_exponent(x.clamp(-40.0, 40.0));
    let scale = x.power_of_two(power);
    scale.mul_add(rest, scale - 1.0).unless(x.above(40.0), exp(x))
}

pub fn log(x: Real<'_>) -> Real<'_> {
    let (b, shift) = (x.builder, x.integer(x.fraction_bits()));
    let is_tiny = x.below(x.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
    let bits = x.unless(is_tiny, x * 2f64.powi(64)).bits();
    // x = m * 2^power, with m from 1/√2 to √2.
    let power = b.binary(arith::ShRSIOp, b.subtract(bits, (SQRT_2 / 2.0).like(x).bits()), shift);
    let f = x.with_bits(b.subtract(bits, b.binary(arith::ShLIOp, power, shift))) - 1.0;
    let large = (1.5 * 2f64.powi(x.fraction_bits() as i32)).like(x);
    let count = x.with_bits(b.add(large.bits(), power)) - large;
    let count = count.unless(is_tiny, count - 64.0);

    // log(1 + f) = 2 atanh(s) = f - s (f - s² R(s²)).
    let s = f / (f + 2.0);
    let tail = (s * s).series((1..=x.pick(4, 10)).map(|n| 2.0 / f64::from(2 * n + 1)));
    let result = (-s).mul_add((-(s * s)).mul_add(tail, f), f);
    let result = result.reduced(-count, EXACT_LN_2, 2, x.pick(14, 40));
    let result = x.unless(x.below(f64::INFINITY), result);
    result.unless(x.equals(0.0), f64::NEG_INFINITY).unless(x.below(0.0), f64::NAN)
}

/// `sin(x + turn * π)`. Elements that are too large to reduce use the operation `fallback`.
fn sine<'c>(x: Real<'c>, turn: f64, fallback: Opcode<'_>) -> Real<'c> {
    let b = x.builder;
    let is_large = x.abs().above(x.pick(2f64.powi(11), 2f64.powi(22)));
    let has_large = match is_large.ty().is_vector() {
        true => {
            (b.op(vector::ReductionOp::with(is_large, None)).parsed("kind", "#vector.kind<or>"))
                .value(is_large.ty().element_or_self())
        }
        false => is_large,
    };
    let (count, parity) = x.mul_add(FRAC_1_PI, turn).rounded();
    let r = x.reduced(count - turn, EXACT_PI, x.pick(4, 3), x.pick(12, 30));
    let odd = (r * r).series((1..=x.pick(6, 11)).map(|n| (-1f64).powi(n) / factorial(2 * n + 1)));
    let near = (r * r * r).mul_add(odd, r).unless(r.equals(0.0), if turn == 0.0 { x } else { r });
    let sign = b.binary(arith::ShLIOp, parity, x.integer(i64::from(x.width()) - 1));
    let near = x.with_bits(b.binary(arith::XOrIOp, near.bits(), sign));
    let result = b.guarded(Some(has_large), &[near.value], |b| {
        let x = Real::new(b, x.value);
        vec![x.with(near.value).unless(is_large, x.apply(fallback)).value]
    });
    x.with(result[0])
}

fn tanh(x: Real<'_>) -> Real<'_> {
    let (power, rest) = split_exponent((x.abs() * 2.0).clamp(0.0, x.pick(20.0, 40.0)));
    let scale = x.power_of_two(power);
    let growth = scale.mul_add(rest, scale - 1.0);
    (growth / (growth + 2.0)).with_sign_of(x)
}

fn erf(x: Real<'_>) -> Real<'_> {
    x.pick::<Function>(narrow_erf, wide_erf)(x.abs()).with_sign_of(x)
}

/// `1 - 2^(x q(x))`, where `q` is nearly a line. Few of its digits count beyond 2, so it is fitted
/// up to there.
fn narrow_erf(x: Real<'_>) -> Real<'_> {
    const END: f64 = 4.0;
    let q = interpolate(9, [0.0, 2.0], |x| (1.0 - erf_series(x)).log2() / x);
    let x = x.unless(x.above(END), END);
    let exponent = x * x.series(q.into_iter());
    let (count, power) = exponent.rounded();
    let (r, scale) = (exponent - count, x.power_of_two(power));
    let rest = r * r.series(interpolate(6, [-0.5, 0.5], |r| (r * LN_2).exp_m1() / r).into_iter());
    (-scale).mul_add(rest, 1.0 - scale)
}

/// `erf(x)`, up to 2.
pub fn erf_series(x: f64) -> f64 {
    x * erf_terms(30).rev().fold(0.0, |sum, term| sum * x * x + term)
}

/// The coefficients of `erf(x) / x` as a series in `x²`.
fn erf_terms(count: i32) -> impl DoubleEndedIterator<Item = f64> {
    (0..count).map(|n| 2.0 / PI.sqrt() * (-1f64).powi(n) / (factorial(n) * f64::from(2 * n + 1)))
}

/// Where `wide_erf` goes from its own series to its complement.
const CROSSOVER: f64 = 0.75;

fn wide_erf(x: Real<'_>) -> Real<'_> {
    (1.0 - wide_erfc(x)).unless(x.below(CROSSOVER), (x * x).series(erf_terms(15)) * x)
}

/// `exp(-x²) g(1 / (1 + x))`, where `g` is smooth.
fn wide_erfc(x: Real<'_>) -> Real<'_> {
    const END: f64 = 6.0;
    let [low, high] = [END, CROSSOVER].map(|x| 1.0 / (1.0 + x));
    let (middle, half, x) = ((high + low) / 2.0, (high - low) / 2.0, x.clamp(CROSSOVER, END));
    let smooth = interpolate(19, [-1.0, 1.0], |u| scaled_erfc(1.0 / (middle + half * u) - 1.0));
    exp(-(x * x)) * (1.0 / (x + 1.0)).mul_add(1.0 / half, -middle / half).series(smooth.into_iter())
}

/// `exp(x²) erfc(x)`, by its continued fraction.
pub fn scaled_erfc(x: f64) -> f64 {
    1.0 / PI.sqrt() / (1..=2000).rev().fold(x, |rest, n| x + f64::from(n) / 2.0 / rest)
}

/// The coefficients of the interpolant of `function` at `count` Chebyshev points of a range.
pub fn interpolate(count: usize, [low, high]: [f64; 2], function: impl Fn(f64) -> f64) -> Vec<f64> {
    let cosines = (0..count).map(|index| (PI * (index as f64 + 0.5) / count as f64).cos());
    let points = Vec::from_iter(cosines.map(|cosine| (high + low + (high - low) * cosine) / 2.0));
    let mut numbers = Vec::from_iter(points.iter().map(|point| function(*point)));
    // Newton's divided differences, which are then multiplied out.
    for order in 1..count {
        for index in (order..count).rev() {
            numbers[index] =
                (numbers[index] - numbers[index - 1]) / (points[index] - points[index - order]);
        }
    }
    for order in (0..count - 1).rev() {
        (order..count - 1).for_each(|index| numbers[index] -= points[order] * numbers[index + 1]);
    }
    numbers
}
