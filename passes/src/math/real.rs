//! Floats that build their own arithmetic, so that formulas read as formulas.

use std::ops::{Add, Div, Mul, Neg, Sub};

use melior::ir::TypeLike;
use pragmata_dialects::ir::{ContextExt, FastMath, Op, TypeExt, Value};

use crate::rewrite::builder::arithmetic::{Compare, shaped_like};
use crate::rewrite::builder::insertion::Builder;

#[derive(Clone, Copy)]
pub struct Real<'c> {
    pub place: Builder<'c>,
    pub value: Value<'c>,
}

/// A [`Real`], or a constant that takes the type of the one beside it.
pub trait Operand<'c>: Copy {
    fn beside(self, other: Real<'c>) -> Real<'c>;
}

impl<'c> Operand<'c> for Real<'c> {
    fn beside(self, _: Real<'c>) -> Self {
        self
    }
}

impl<'c> Operand<'c> for f64 {
    fn beside(self, other: Real<'c>) -> Real<'c> {
        other.with(other.place.float(other.value.ty(), self))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $name:literal),*) => {$(
        impl<'c, T: Operand<'c>> $trait<T> for Real<'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.with(self.place.binary($name, self.value, other.beside(self).value))
            }
        }

        impl<'c> $trait<Real<'c>> for f64 {
            type Output = Real<'c>;

            fn $method(self, other: Real<'c>) -> Real<'c> {
                self.beside(other).$method(other)
            }
        }
    )*};
}

operators!(Add add "arith.addf", Sub sub "arith.subf", Mul mul "arith.mulf", Div div "arith.divf");

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply("arith.negf")
    }
}

/// Whether a `math.fpowi` may be computed by multiplying: it has few factors, or may be approximate.
pub fn is_product(power: Op<'_>) -> bool {
    power.allows(FastMath::APPROXIMATE)
        || power.operand(1).constant().is_some_and(|count| (-1..=8).contains(&count))
}

impl<'c> Real<'c> {
    pub fn new(place: Builder<'c>, value: Value<'c>) -> Self {
        Self { place, value }
    }

    pub fn with(self, value: Value<'c>) -> Self {
        Self { value, ..self }
    }

    /// The result of an operation on this alone, such as `math.sqrt`.
    pub fn apply(self, name: &str) -> Self {
        self.with(self.place.op(name).operands(&[self.value]).value(self.value.ty()))
    }

    pub fn abs(self) -> Self {
        self.apply("math.absf")
    }

    pub fn nearest(self) -> Self {
        self.apply("math.roundeven")
    }

    pub fn width(self) -> u32 {
        self.value.ty().element_or_self().float_width()
    }

    pub fn bits(self) -> Value<'c> {
        self.place.bitcast(
            self.value,
            shaped_like(self.value.ty(), self.place.context().int_type(self.width())),
        )
    }

    pub fn of_bits(self, bits: Value<'c>) -> Self {
        self.with(self.place.bitcast(bits, self.value.ty()))
    }

    /// This to the power of an integer, with one rounding. Repeated squaring has one for each factor.
    pub fn to_the(self, exponent: Value<'c>) -> Self {
        let place = self.place;
        let exponent = match exponent.ty().element_or_self().is_index() {
            true => place.resize(
                exponent,
                shaped_like(exponent.ty(), place.context().int_type(64)),
                true,
            ),
            false => exponent,
        };
        let real = place.op("arith.sitofp").operands(&[exponent]).value(self.value.ty());
        let magnitude = self.with(place.binary("math.powf", self.abs().value, real));
        let is_odd =
            place.resize(exponent, shaped_like(exponent.ty(), place.context().int_type(1)), true);
        magnitude.unless(
            is_odd,
            magnitude.with(place.binary("math.copysign", magnitude.value, self.value)),
        )
    }

    /// What `name` gives, which is `arith.maximumf` or one of its three kin, by comparing.
    pub fn extremum(self, name: &str, other: Self) -> Self {
        let is_max = name.starts_with("arith.max");
        let wins = if is_max { other.below(self) } else { self.below(other) };
        let is_decided = if name.ends_with("numf") { other.is_nan() } else { self.is_nan() };
        let signs = if is_max { "arith.andi" } else { "arith.ori" };
        let tie = self.of_bits(self.place.binary(signs, self.bits(), other.bits()));
        other.unless(self.either(wins, is_decided), self).unless(self.equals(other), tie)
    }

    /// A whole number as an `i64`. It must be small.
    pub fn to_integer(self) -> Value<'c> {
        let narrow = self
            .place
            .op("arith.fptosi")
            .operands(&[self.value])
            .value(self.place.context().int_type(32));
        self.place.resize(narrow, self.place.context().int_type(64), true)
    }

    pub fn of_integer(self, integer: Value<'c>) -> Self {
        self.with(self.place.op("arith.sitofp").operands(&[integer]).value(self.value.ty()))
    }

    /// `predicate` is in the numbering of `arith.cmpf`.
    fn compare(self, predicate: i64, other: impl Operand<'c>) -> Value<'c> {
        let (context, operands) = (self.place.context(), [self.value, other.beside(self).value]);
        self.place
            .op("arith.cmpf")
            .operands(&operands)
            .attribute("predicate", context.integer(predicate))
            .value(shaped_like(self.value.ty(), context.int_type(1)))
    }

    pub fn equals(self, other: impl Operand<'c>) -> Value<'c> {
        self.compare(1, other)
    }

    pub fn above(self, other: impl Operand<'c>) -> Value<'c> {
        self.compare(2, other)
    }

    pub fn below(self, other: impl Operand<'c>) -> Value<'c> {
        self.compare(4, other)
    }

    pub fn is_nan(self) -> Value<'c> {
        self.compare(13, self)
    }

    pub fn is_finite(self) -> Value<'c> {
        self.abs().below(f64::INFINITY)
    }

    /// Whether its sign bit is set.
    pub fn is_negative(self) -> Value<'c> {
        let bits = self.bits();
        self.place.compare(bits, Compare::Less, self.place.zero(bits.ty()))
    }

    pub fn either(self, one: Value<'c>, other: Value<'c>) -> Value<'c> {
        self.place.binary("arith.ori", one, other)
    }

    pub fn both(self, one: Value<'c>, other: Value<'c>) -> Value<'c> {
        self.place.binary("arith.andi", one, other)
    }

    /// This, or `other` where `condition` holds.
    pub fn unless(self, condition: Value<'c>, other: impl Operand<'c>) -> Self {
        self.with(self.place.select(condition, other.beside(self).value, self.value))
    }

    /// A NaN stays one.
    pub fn clamp(self, low: f64, high: f64) -> Self {
        self.unless(self.below(low), low).unless(self.above(high), high)
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        let (place, bits) = (self.place, other.bits());
        let sign = place.integer(bits.ty(), -1 << (self.width() - 1));
        self.of_bits(place.binary(
            "arith.ori",
            self.abs().bits(),
            place.binary("arith.andi", bits, sign),
        ))
    }

    /// The polynomial with `coefficients`, the constant one first.
    pub fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        let terms = coefficients.rev().map(|coefficient| coefficient.beside(self));
        terms.reduce(|sum, coefficient| sum * self + coefficient).expect("a coefficient")
    }
}

pub fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}
