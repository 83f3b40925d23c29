//! Functions of `math` on whole vectors, where `afn` allows an approximation.
//!
//! Each reduces its argument to a short interval, and there sums a series that is cut off below the
//! last place of its type.

use std::f64::consts::{FRAC_1_PI, LN_2, LOG2_E, LOG10_E, PI, SQRT_2};

use melior::ir::TypeLike;
use pragmata_dialects::ir::{FastMath, Op, TypeExt, Value};

use super::real::{Operand, Real, factorial};
use crate::rewrite::builder::insertion::Builder;

type Function = for<'c> fn(Real<'c>) -> Real<'c>;

const FUNCTIONS: [(&str, Function); 9] = [
    ("math.exp", exp),
    ("math.exp2", exp2),
    ("math.log", log),
    ("math.log2", |x| log(x) * LOG2_E),
    ("math.log10", |x| log(x) * LOG10_E),
    ("math.sin", |x| sine(x, 0.0, "math.sin")),
    ("math.cos", |x| sine(x, 0.5, "math.cos")),
    ("math.tanh", tanh),
    ("math.erf", erf),
];

fn function_of(op: Op<'_>) -> Option<Function> {
    let (_, function) = FUNCTIONS.into_iter().find(|(name, _)| op.is(name))?;
    let ty = op.result(0).ty();
    (op.allows(FastMath::APPROXIMATE) && (ty.is_f32() || ty.is_f64())).then_some(function)
}

pub fn applies_to(op: Op<'_>) -> bool {
    function_of(op).is_some()
}

pub fn expand<'c>(op: Op<'c>, place: Builder<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
    Some(function_of(op)?(Real::new(place, operands[0])).value)
}

impl<'c> Real<'c> {
    /// The first for `f32`, and the second for `f64`.
    fn pick<T>(self, narrow: T, wide: T) -> T {
        if self.width() == 32 { narrow } else { wide }
    }

    /// `self * factor + term`, fused where the processor can.
    fn times_plus(self, factor: impl Operand<'c>, term: impl Operand<'c>) -> Self {
        let product = self * factor;
        let sum = product + term;
        [product, sum]
            .into_iter()
            .filter_map(|each| each.value.definition())
            .for_each(|op| op.allow(FastMath::CONTRACT));
        sum
    }

    fn series(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|coefficient| coefficient.beside(self));
        terms.reduce(|sum, coefficient| sum.times_plus(self, coefficient)).expect("a coefficient")
    }

    fn fraction_bits(self) -> i64 {
        self.pick(23, 52)
    }

    fn integer(self, value: i64) -> Value<'c> {
        self.place.integer(self.bits().ty(), value)
    }

    /// The nearest whole number, as a float and as an integer. Adding a large number rounds it.
    fn rounded(self) -> (Self, Value<'c>) {
        let large = (1.5 * 2f64.powi(self.fraction_bits() as i32)).beside(self);
        let sum = self + large;
        (sum - large, self.place.subtract(sum.bits(), large.bits()))
    }

    /// `self - count * constant`. The constant is taken in pieces so short that their products are exact.
    fn reduced(self, count: Self, constant: [f64; 2], pieces: usize, bits: i32) -> Self {
        let (mut rest, mut left) = (self, constant);
        for piece in 1..=pieces {
            let unit = 2f64.powi(left[0].abs().log2().ceil() as i32 - bits);
            let own =
                if piece == pieces { left[0] + left[1] } else { (left[0] / unit).round() * unit };
            let high = (left[0] - own) + left[1];
            left = [high, ((left[0] - own) - high) + left[1]];
            rest = count.times_plus(-own, rest);
        }
        rest
    }

    /// One that is a normal number.
    fn power_of_two(self, power: Value<'c>) -> Self {
        let biased = self.place.add(power, self.integer(self.pick(127, 1023)));
        self.of_bits(self.place.binary("arith.shli", biased, self.integer(self.fraction_bits())))
    }

    /// `self * 2^power`, in two steps so that neither factor leaves the normal numbers.
    fn scaled(self, power: Value<'c>) -> Self {
        let half = self.place.binary("arith.shrsi", power, self.integer(1));
        self * self.power_of_two(half) * self.power_of_two(self.place.subtract(power, half))
    }
}

/// ln 2 and π, each with what the first number lacks.
const EXACT_LN_2: [f64; 2] = [LN_2, 2.319_046_813_846_299_6e-17];
const EXACT_PI: [f64; 2] = [PI, 1.224_646_799_147_353_2e-16];

/// `exp(r) - 1` for `|r| <= ln(2) / 2`.
fn exp_minus_one(r: Real<'_>) -> Real<'_> {
    r.series((2..=r.pick(7, 13)).map(|n| 1.0 / factorial(n))).times_plus(r * r, r)
}

/// `n` and `exp(r) - 1`, where `x = n ln 2 + r`.
fn split_exponent(x: Real<'_>) -> (Value<'_>, Real<'_>) {
    let (count, power) = (x * LOG2_E).rounded();
    (power, exp_minus_one(x.reduced(count, EXACT_LN_2, 2, x.pick(14, 40))))
}

fn exp(x: Real<'_>) -> Real<'_> {
    let limit = x.pick(105.0, 746.0);
    let (power, rest) = split_exponent(x.clamp(-limit, limit));
    (rest + 1.0).scaled(power)
}

fn exp2(x: Real<'_>) -> Real<'_> {
    let limit = x.pick(151.0, 1076.0);
    let x = x.clamp(-limit, limit);
    let (count, power) = x.rounded();
    (exp_minus_one((x - count) * LN_2) + 1.0).scaled(power)
}

fn log(x: Real<'_>) -> Real<'_> {
    let (place, shift) = (x.place, x.integer(x.fraction_bits()));
    let is_tiny = x.below(x.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE));
    let bits = x.unless(is_tiny, x * 2f64.powi(64)).bits();
    // x = m * 2^power, with m from 1/√2 to √2.
    let power =
        place.binary("arith.shrsi", place.subtract(bits, (SQRT_2 / 2.0).beside(x).bits()), shift);
    let f = x.of_bits(place.subtract(bits, place.binary("arith.shli", power, shift))) - 1.0;
    let large = (1.5 * 2f64.powi(x.fraction_bits() as i32)).beside(x);
    let count = x.of_bits(place.add(large.bits(), power)) - large;
    let count = count.unless(is_tiny, count - 64.0);

    // log(1 + f) = 2 atanh(s) = f - s (f - s² R(s²)).
    let s = f / (f + 2.0);
    let tail = (s * s).series((1..=x.pick(4, 10)).map(|n| 2.0 / f64::from(2 * n + 1)));
    let result = (-s).times_plus((-(s * s)).times_plus(tail, f), f).reduced(
        -count,
        EXACT_LN_2,
        2,
        x.pick(14, 40),
    );
    let result = x.unless(x.below(f64::INFINITY), result);
    result.unless(x.equals(0.0), f64::NEG_INFINITY).unless(x.below(0.0), f64::NAN)
}

/// `sin(x + turn * π)`. A vector with a large argument in it goes to the library's function `name`.
fn sine<'c>(x: Real<'c>, turn: f64, name: &str) -> Real<'c> {
    let place = x.place;
    let is_large = x.abs().above(x.pick(2f64.powi(11), 2f64.powi(22)));
    let has_large = place
        .op("vector.reduction")
        .operands(&[is_large])
        .spelt("kind", "#vector.kind<or>")
        .value(is_large.ty().element_or_self());
    let (count, parity) = x.times_plus(FRAC_1_PI, turn).rounded();
    let r = x.reduced(count - turn, EXACT_PI, x.pick(4, 3), x.pick(12, 30));
    let odd = (r * r).series((1..=x.pick(6, 11)).map(|n| (-1f64).powi(n) / factorial(2 * n + 1)));
    let near =
        (r * r * r).times_plus(odd, r).unless(r.equals(0.0), if turn == 0.0 { x } else { r });
    let sign = place.binary("arith.shli", parity, x.integer(i64::from(x.width()) - 1));
    let near = x.of_bits(place.binary("arith.xori", near.bits(), sign));
    x.with(
        place.provided(Some(has_large), &[near.value], |place| {
            let x = Real::new(place, x.value);
            vec![x.with(near.value).unless(is_large, x.apply(name)).value]
        })[0],
    )
}

fn tanh(x: Real<'_>) -> Real<'_> {
    let (power, rest) = split_exponent((x.abs() * 2.0).clamp(0.0, x.pick(20.0, 40.0)));
    let scale = 1f64.beside(x).scaled(power);
    let growth = scale.times_plus(rest, scale - 1.0);
    (growth / (growth + 2.0)).with_sign_of(x)
}

fn erf(x: Real<'_>) -> Real<'_> {
    x.pick::<Function>(narrow_erf, wide_erf)(x.abs()).with_sign_of(x)
}

/// `1 - 2^(x q(x))`, where `q` is nearly a line. Few of its digits count beyond 2, so it is fitted
/// up to there.
fn narrow_erf(x: Real<'_>) -> Real<'_> {
    const END: f64 = 4.0;
    let exact = |x: f64| x * erf_terms(30).rev().fold(0.0, |sum, term| sum * x * x + term);
    let q = interpolate(9, [0.0, 2.0], |x| (1.0 - exact(x)).log2() / x);
    let x = x.unless(x.above(END), END);
    let exponent = x * x.series(q.into_iter());
    let (count, power) = exponent.rounded();
    let (r, scale) = (exponent - count, x.power_of_two(power));
    let rest = r * r.series(interpolate(6, [-0.5, 0.5], |r| (r * LN_2).exp_m1() / r).into_iter());
    (-scale).times_plus(rest, 1.0 - scale)
}

/// The coefficients of `erf(x) / x` as a series in `x²`.
fn erf_terms(count: i32) -> impl DoubleEndedIterator<Item = f64> {
    (0..count).map(|n| 2.0 / PI.sqrt() * (-1f64).powi(n) / (factorial(n) * f64::from(2 * n + 1)))
}

/// Where `wide_erf` goes from its own series to its complement.
const JOIN: f64 = 0.75;

fn wide_erf(x: Real<'_>) -> Real<'_> {
    (1.0 - wide_erfc(x)).unless(x.below(JOIN), (x * x).series(erf_terms(15)) * x)
}

/// `exp(-x²) g(1 / (1 + x))`, where `g` is smooth.
fn wide_erfc(x: Real<'_>) -> Real<'_> {
    const END: f64 = 6.0;
    let [low, high] = [END, JOIN].map(|x| 1.0 / (1.0 + x));
    let (middle, half, x) = ((high + low) / 2.0, (high - low) / 2.0, x.clamp(JOIN, END));
    let smooth = interpolate(19, [-1.0, 1.0], |u| scaled_erfc(1.0 / (middle + half * u) - 1.0));
    exp(-(x * x))
        * (1.0 / (x + 1.0)).times_plus(1.0 / half, -middle / half).series(smooth.into_iter())
}

/// `exp(x²) erfc(x)`, by its continued fraction.
fn scaled_erfc(x: f64) -> f64 {
    1.0 / PI.sqrt() / (1..=2000).rev().fold(x, |rest, n| x + f64::from(n) / 2.0 / rest)
}

/// The coefficients of the polynomial that meets `function` at `count` Chebyshev points of a range.
fn interpolate(count: usize, [low, high]: [f64; 2], function: impl Fn(f64) -> f64) -> Vec<f64> {
    let cosines = (0..count).map(|index| (PI * (index as f64 + 0.5) / count as f64).cos());
    let points = Vec::from_iter(cosines.map(|cosine| (high + low + (high - low) * cosine) / 2.0));
    let mut numbers = Vec::from_iter(points.iter().map(|point| function(*point)));
    // Newton's divided differences, which are then multiplied out.
    for order in 1..count {
        (order..count).rev().for_each(|index| {
            numbers[index] =
                (numbers[index] - numbers[index - 1]) / (points[index] - points[index - order])
        });
    }
    for order in (0..count - 1).rev() {
        (order..count - 1).for_each(|index| numbers[index] -= points[order] * numbers[index + 1]);
    }
    numbers
}
