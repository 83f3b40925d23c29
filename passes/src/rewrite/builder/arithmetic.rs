//! Arithmetic that folds constants, and builds nothing to add 0 or to multiply by 1.

use melior::ir::attribute::{DenseI64ArrayAttribute, FloatAttribute};
use pragmata_dialects::prelude::*;

use super::insertion::Builder;

/// `element`, or a vector of those if `like` is one.
pub fn shaped_like<'c>(like: Type<'c>, element: Type<'c>) -> Type<'c> {
    let Some(shape) = like.shape().filter(|_| like.is_vector()) else { return element };
    Type::vector(&Vec::from_iter(shape.into_iter().flatten().map(|size| size as u64)), element)
}

impl<'c> Builder<'c> {
    pub fn constant(self, ty: Type<'c>, value: Attribute<'c>) -> Value<'c> {
        self.op(arith::ConstantOp).attribute("value", value).value(ty)
    }

    pub fn integer(self, ty: Type<'c>, value: i64) -> Value<'c> {
        let number = ty.element_or_self();
        self.splat(self.constant(number, self.context().integer_of(number, value)), ty)
    }

    pub fn float(self, ty: Type<'c>, value: f64) -> Value<'c> {
        let number = ty.element_or_self();
        let value = FloatAttribute::new(self.context(), number, value);
        self.splat(self.constant(number, value.into()), ty)
    }

    /// `value` in every lane of `ty`, if that is a vector.
    pub fn splat(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.op(vector::BroadcastOp::with(value)).value(ty) }
    }

    /// Picks `lanes` of a pair of vectors. Those of the second are numbered after those of the first.
    pub fn shuffle(self, pair: [Value<'c>; 2], lanes: impl Iterator<Item = i64>) -> Value<'c> {
        let lanes = Vec::from_iter(lanes);
        let ty = Type::vector(&[lanes.len() as u64], pair[0].ty().element_or_self());
        let mask = DenseI64ArrayAttribute::new(self.context(), &lanes).into();
        self.op(vector::ShuffleOp::with(pair[0], pair[1])).attribute("mask", mask).value(ty)
    }

    pub fn zero(self, ty: Type<'c>) -> Value<'c> {
        if ty.element_or_self().is_float() { self.float(ty, 0.0) } else { self.integer(ty, 0) }
    }

    /// An `i64` constant. In a kernel, that is the type of an index.
    pub fn i64(self, value: i64) -> Value<'c> {
        self.integer(self.context().int_type(64), value)
    }

    /// The bits of an integer or a float, as another of the same width.
    pub fn bitcast(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.op(arith::BitcastOp::with(value)).value(ty) }
    }

    pub fn index(self, value: i64) -> Value<'c> {
        self.integer(self.context().index_type(), value)
    }

    /// An operation whose operands and result have one type.
    pub fn binary<'a>(
        self,
        opcode: impl Into<Opcode<'a>>,
        lhs: Value<'c>,
        rhs: Value<'c>,
    ) -> Value<'c> {
        self.op(opcode.into()).operands(&[lhs, rhs]).value(lhs.ty())
    }

    pub fn add(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match (lhs.constant(), rhs.constant()) {
            (Some(0), _) => rhs,
            (_, Some(0)) => lhs,
            (Some(x), Some(y)) if let Some(sum) = x.checked_add(y) => self.integer(lhs.ty(), sum),
            _ => self.binary(arith::AddIOp, lhs, rhs),
        }
    }

    pub fn subtract(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match (lhs.constant(), rhs.constant()) {
            (_, Some(0)) => lhs,
            (Some(x), Some(y)) if let Some(rest) = x.checked_sub(y) => self.integer(lhs.ty(), rest),
            _ => self.binary(arith::SubIOp, lhs, rhs),
        }
    }

    pub fn multiply(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match (lhs.constant(), rhs.constant()) {
            (Some(1), _) => rhs,
            (_, Some(1)) => lhs,
            (Some(x), Some(y)) if let Some(product) = x.checked_mul(y) => {
                self.integer(lhs.ty(), product)
            }
            _ => self.binary(arith::MulIOp, lhs, rhs),
        }
    }

    /// The product of some indices.
    pub fn product(self, factors: &[Value<'c>]) -> Value<'c> {
        factors.iter().fold(self.index(1), |product, factor| self.multiply(product, *factor))
    }

    /// Unsigned, as are [`Self::remainder`], [`Self::ceil_div`] and [`Self::umin`].
    pub fn divide(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        if rhs.constant() == Some(1) { lhs } else { self.binary(arith::DivUIOp, lhs, rhs) }
    }

    pub fn remainder(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        self.binary(arith::RemUIOp, lhs, rhs)
    }

    pub fn ceil_div(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match (lhs.constant(), rhs.constant()) {
            (_, Some(1)) => lhs,
            (Some(x @ 0..), Some(y @ 1..)) => {
                self.integer(lhs.ty(), (x as u64).div_ceil(y as u64) as i64)
            }
            _ => self.binary(arith::CeilDivUIOp, lhs, rhs),
        }
    }

    pub fn ceil_div_signed(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match (lhs.constant(), rhs.constant()) {
            (_, Some(1)) | (Some(0..), Some(1..)) => self.ceil_div(lhs, rhs),
            _ => self.binary(arith::CeilDivSIOp, lhs, rhs),
        }
    }

    pub fn umin(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        self.binary(arith::MinUIOp, lhs, rhs)
    }

    /// `value`, or 1 if it is less than that as a signed number.
    pub fn at_least_one(self, value: Value<'c>) -> Value<'c> {
        match value.constant() {
            Some(1..) => value,
            _ => self.binary(arith::MaxSIOp, value, self.integer(value.ty(), 1)),
        }
    }

    pub fn compare(self, lhs: Value<'c>, predicate: CmpI, rhs: Value<'c>) -> Value<'c> {
        let predicate = self.context().integer(predicate as i64);
        let draft = self.op(arith::CmpIOp::with(lhs, rhs)).attribute("predicate", predicate);
        draft.value(shaped_like(lhs.ty(), self.context().int_type(1)))
    }

    /// Whether all of `conditions` hold, unless there are none.
    pub fn all(self, conditions: impl IntoIterator<Item = Value<'c>>) -> Option<Value<'c>> {
        conditions.into_iter().reduce(|one, other| self.binary(arith::AndIOp, one, other))
    }

    pub fn not(self, condition: Value<'c>) -> Value<'c> {
        self.binary(arith::XOrIOp, condition, self.integer(condition.ty(), 1))
    }

    /// Whether an integer of any width is not zero.
    pub fn nonzero(self, flag: Value<'c>) -> Value<'c> {
        self.compare(flag, CmpI::Ne, self.integer(flag.ty(), 0))
    }

    pub fn select(self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        self.op(arith::SelectOp::with(condition, yes, no)).value(yes.ty())
    }

    /// Converts between integer and index types, extending by sign or by zeros.
    pub fn resize(self, value: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
        let [from, into] = [value.ty(), ty].map(|each| each.element_or_self());
        let opcode = match (from.is_index() || into.is_index(), signed) {
            _ if from == into => return value,
            (true, true) => arith::IndexCastOp,
            (true, false) => arith::IndexCastUIOp,
            _ if into.integer_width() < from.integer_width() => arith::TruncIOp,
            (false, true) => arith::ExtSIOp,
            (false, false) => arith::ExtUIOp,
        };
        self.op(opcode).operands(&[value]).value(ty)
    }
}

/// The upper half of an unsigned product.
pub fn mul_high<'c>(b: Builder<'c>, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
    let half = i64::from(lhs.ty().integer_width().unwrap_or(64) / 2);
    let [half, mask] = [half, (1 << half) - 1].map(|number| b.integer(lhs.ty(), number));
    let split =
        |value| (b.binary(arith::ShRUIOp, value, half), b.binary(arith::AndIOp, value, mask));
    let ((x1, x0), (y1, y0)) = (split(lhs), split(rhs));
    let (carry, middle) = split(b.add(b.multiply(x1, y0), split(b.multiply(x0, y0)).0));
    let other_carry = split(b.add(b.multiply(x0, y1), middle)).0;
    b.add(b.multiply(x1, y1), b.add(carry, other_carry))
}
