//! Floating-point values whose Rust operators build `arith` operations, so formulas stay readable.

use std::ops::{Add, Div, Mul, Neg, Sub};

use pragmata_dialects::prelude::*;

use crate::rewrite::builder::{Builder, shaped_like};

#[derive(Clone, Copy)]
pub struct Real<'c> {
    pub builder: Builder<'c>,
    pub value: Value<'c>,
}

/// A [`Real`], or a constant that is built with the type of another one.
pub trait Operand<'c>: Copy {
    fn like(self, other: Real<'c>) -> Real<'c>;
}

impl<'c> Operand<'c> for Real<'c> {
    fn like(self, _: Real<'c>) -> Self {
        self
    }
}

impl<'c> Operand<'c> for f64 {
    fn like(self, other: Real<'c>) -> Real<'c> {
        other.with(other.builder.float(other.value.ty(), self))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $opcode:path),*) => {$(
        impl<'c, T: Operand<'c>> $trait<T> for Real<'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(self.builder.binary($opcode, self.value, other.like(self).value))
            }
        }

        impl<'c> $trait<Real<'c>> for f64 {
            type Output = Real<'c>;

            fn $method(self, other: Real<'c>) -> Real<'c> {
                self.like(other).$method(other)
            }
        }
    )*};
}

operators!(Add add arith::AddFOp, Sub sub arith::SubFOp, Mul mul arith::MulFOp, Div div arith::DivFOp);

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(arith::NegFOp)
    }
}

/// Whether a `math.fpowi` may be computed by multiplying: it has few factors, or may be approximate.
pub fn may_multiply_out(power: math::FPowIOp<'_>) -> bool {
    power.allows(FastMath::APPROXIMATE) || matches!(power.rhs().constant(), Some(-1..=8))
}

impl<'c> Real<'c> {
    pub fn new(b: Builder<'c>, value: Value<'c>) -> Self {
        Self { builder: b, value }
    }

    pub fn with(self, value: Value<'c>) -> Self {
        Self { value, ..self }
    }

    /// Applies a unary operation, such as `math.sqrt`.
    pub fn apply(self, opcode: Opcode<'_>) -> Self {
        self.with(self.builder.op(opcode).operands(&[self.value]).value(self.value.ty()))
    }

    pub fn abs(self) -> Self {
        self.apply(math::AbsFOp)
    }

    pub fn round_even(self) -> Self {
        self.apply(math::RoundEvenOp)
    }

    pub fn width(self) -> u32 {
        self.value.ty().element_or_self().float_width()
    }

    pub fn bits(self) -> Value<'c> {
        let integer = self.builder.context().int_type(self.width());
        self.builder.bitcast(self.value, shaped_like(self.value.ty(), integer))
    }

    pub fn with_bits(self, bits: Value<'c>) -> Self {
        self.with(self.builder.bitcast(bits, self.value.ty()))
    }

    /// This to the power of an integer, with one rounding. Repeated squaring has one for each factor.
    pub fn powi(self, exponent: Value<'c>) -> Self {
        let b = self.builder;
        let is_index = exponent.ty().element_or_self().is_index();
        let exponent = if is_index { with_width(b, exponent, 64) } else { exponent };
        let real = b.op(arith::SIToFPOp::with(exponent)).value(self.value.ty());
        let magnitude = self.with(b.binary(math::PowFOp, self.abs().value, real));
        let is_odd = with_width(b, exponent, 1);
        let signed = b.binary(math::CopySignOp, magnitude.value, self.value);
        magnitude.unless(is_odd, self.with(signed))
    }

    /// Expands `arith.maximumf`, `minimumf`, `maxnumf` or `minnumf` into comparisons and selects.
    pub fn extremum(self, opcode: Opcode<'_>, other: Self) -> Self {
        let is_max = matches!(opcode, arith::MaximumFOp | arith::MaxNumFOp);
        let ignores_nan = matches!(opcode, arith::MaxNumFOp | arith::MinNumFOp);
        let wins = if is_max { other.below(self) } else { self.below(other) };
        let is_decided = if ignores_nan { other.is_nan() } else { self.is_nan() };
        let signs = if is_max { arith::AndIOp } else { arith::OrIOp };
        let tie = self.with_bits(self.builder.binary(signs, self.bits(), other.bits()));
        other.unless(self.either(wins, is_decided), self).unless(self.equals(other), tie)
    }

    /// A whole number as an `i64`. It must be small.
    pub fn to_integer(self) -> Value<'c> {
        let b = self.builder;
        with_width(b, b.op(arith::FPToSIOp::with(self.value)).value(b.context().int_type(32)), 64)
    }

    pub fn with_integer(self, integer: Value<'c>) -> Self {
        self.with(self.builder.op(arith::SIToFPOp::with(integer)).value(self.value.ty()))
    }

    fn compare(self, predicate: CmpF, other: impl Operand<'c>) -> Value<'c> {
        let context = self.builder.context();
        (self.builder.op(arith::CmpFOp::with(self.value, other.like(self).value)))
            .attribute("predicate", context.integer(predicate as i64))
            .value(shaped_like(self.value.ty(), context.int_type(1)))
    }

    pub fn equals(self, other: impl Operand<'c>) -> Value<'c> {
        self.compare(CmpF::Oeq, other)
    }

    pub fn above(self, other: impl Operand<'c>) -> Value<'c> {
        self.compare(CmpF::Ogt, other)
    }

    pub fn below(self, other: impl Operand<'c>) -> Value<'c> {
        self.compare(CmpF::Olt, other)
    }

    pub fn is_nan(self) -> Value<'c> {
        self.compare(CmpF::Une, self)
    }

    pub fn is_finite(self) -> Value<'c> {
        self.abs().below(f64::INFINITY)
    }

    /// Whether its sign bit is set.
    pub fn is_negative(self) -> Value<'c> {
        let bits = self.bits();
        self.builder.compare(bits, CmpI::Slt, self.builder.zero(bits.ty()))
    }

    pub fn either(self, one: Value<'c>, other: Value<'c>) -> Value<'c> {
        self.builder.binary(arith::OrIOp, one, other)
    }

    pub fn both(self, one: Value<'c>, other: Value<'c>) -> Value<'c> {
        self.builder.binary(arith::AndIOp, one, other)
    }

    /// This, or `other` where `condition` holds.
    pub fn unless(self, condition: Value<'c>, other: impl Operand<'c>) -> Self {
        self.with(self.builder.select(condition, other.like(self).value, self.value))
    }

    /// A NaN passes through unchanged.
    pub fn clamp(self, low: f64, high: f64) -> Self {
        let raised = self.unless(self.below(low), low);
        raised.unless(raised.above(high), high)
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        let (b, bits) = (self.builder, other.bits());
        let sign = b.integer(bits.ty(), -1 << (self.width() - 1));
        self.with_bits(b.binary(
            arith::OrIOp,
            self.abs().bits(),
            b.binary(arith::AndIOp, bits, sign),
        ))
    }

    /// The polynomial with `coefficients`, the constant one first.
    pub fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|coefficient| coefficient.like(self));
        terms.reduce(|sum, coefficient| sum * self + coefficient).expect("a coefficient")
    }
}

/// Sign-extends or truncates an integer, or each element of a vector, to `bits`.
pub fn with_width<'c>(b: Builder<'c>, integer: Value<'c>, bits: u32) -> Value<'c> {
    b.resize(integer, shaped_like(integer.ty(), b.context().int_type(bits)), true)
}

pub fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}
