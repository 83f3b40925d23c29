//! Numbers of about 106 bits, each the sum of two `f64`. No step may be fused with another.

use std::ops::{Add, Div, Mul};

use crate::math::real::{Operand, Real};

#[derive(Clone, Copy)]
pub struct Pair<'c> {
    pub high: Real<'c>,
    pub low: Real<'c>,
}

impl<'c> Pair<'c> {
    pub fn constant(beside: Real<'c>, parts: [f64; 2]) -> Self {
        Self { high: parts[0].beside(beside), low: parts[1].beside(beside) }
    }

    /// The exact sum, by Knuth's method.
    pub fn sum(a: Real<'c>, b: impl Operand<'c>) -> Self {
        let (b, high) = (b.beside(a), a + b);
        let taken = high - a;
        Self { high, low: (a - (high - taken)) + (b - taken) }
    }

    /// The exact product, by Dekker's method.
    pub fn product(a: Real<'c>, b: Real<'c>) -> Self {
        let halves = |x: Real<'c>| {
            let scaled = x * 134_217_729.0;
            let upper = scaled - (scaled - x);
            (upper, x - upper)
        };
        let ((a1, a2), (b1, b2), high) = (halves(a), halves(b), a * b);
        Self { high, low: (((a1 * b1 - high) + a1 * b2) + a2 * b1) + a2 * b2 }
    }

    /// The sum, rounded so that its last bit tells whether it was exact. Rounding that again is
    /// the same as rounding once.
    pub fn round_to_odd(self) -> Real<'c> {
        let (Self { high, low }, place) = (self, self.high.place);
        let inwards = place.binary("arith.xori", high.is_negative(), low.is_negative());
        let truncated = place.subtract(high.bits(), place.resize(inwards, high.bits().ty(), false));
        high.unless(
            low.abs().above(0.0),
            high.of_bits(place.binary("arith.ori", truncated, place.wide(1))),
        )
    }
}

impl<'c> From<Real<'c>> for Pair<'c> {
    fn from(high: Real<'c>) -> Self {
        Self { high, low: 0.0.beside(high) }
    }
}

impl Add for Pair<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self::sum(high, low + self.low + other.low)
    }
}

impl Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.high, other.high);
        Self::sum(high, low + (self.high * other.low + self.low * other.high))
    }
}

impl Div for Pair<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let first = self.high / other.high;
        Self::sum(first, (self + other * Self::from(-first)).high / other.high)
    }
}
