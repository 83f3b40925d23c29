//! Double-double arithmetic: about 106 bits, as the sum of two `f64`. No step may be contracted.

use std::ops::{Add, Div, Mul};

use pragmata_dialects::prelude::*;

use crate::math::real::{Operand, Real};

#[derive(Clone, Copy)]
pub struct Pair<'c> {
    pub high: Real<'c>,
    pub low: Real<'c>,
}

impl<'c> Pair<'c> {
    pub fn constant(other: Real<'c>, parts: [f64; 2]) -> Self {
        Self { high: parts[0].like(other), low: parts[1].like(other) }
    }

    /// The exact sum, by Knuth's method.
    pub fn sum(x: Real<'c>, y: impl Operand<'c>) -> Self {
        let (y, high) = (y.like(x), x + y);
        let taken = high - x;
        Self { high, low: (x - (high - taken)) + (y - taken) }
    }

    /// The exact product, by Dekker's method.
    pub fn product(x: Real<'c>, y: Real<'c>) -> Self {
        let halves = |x: Real<'c>| {
            let scaled = x * 134_217_729.0;
            let upper = scaled - (scaled - x);
            (upper, x - upper)
        };
        let ((x1, x2), (y1, y2), high) = (halves(x), halves(y), x * y);
        Self { high, low: (((x1 * y1 - high) + x1 * y2) + x2 * y1) + x2 * y2 }
    }

    /// The sum, rounded so that its last bit tells whether it was exact. Rounding that again is
    /// the same as rounding once.
    pub fn round_to_odd(self) -> Real<'c> {
        let (Self { high, low }, b) = (self, self.high.builder);
        let inwards = b.binary(arith::XOrIOp, high.is_negative(), low.is_negative());
        let truncated = b.subtract(high.bits(), b.resize(inwards, high.bits().ty(), false));
        let is_inexact = low.abs().above(0.0);
        high.unless(is_inexact, high.with_bits(b.binary(arith::OrIOp, truncated, b.i64(1))))
    }
}

impl<'c> From<Real<'c>> for Pair<'c> {
    fn from(high: Real<'c>) -> Self {
        Self { high, low: 0.0.like(high) }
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
