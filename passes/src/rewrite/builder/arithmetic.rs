//! Arithmetic. Adding 0 and multiplying by 1 make no operation, which keeps plain loops plain, and
//! sizes that are constants stay constants.

use melior::ir::attribute::FloatAttribute;
use pragmata_dialects::prelude::*;

use super::insertion::Builder;

/// `element`, or a vector of those if `like` is one.
pub fn shaped_like<'c>(like: Type<'c>, element: Type<'c>) -> Type<'c> {
    match like.shape().filter(|_| like.is_vector()) {
        Some(shape) => Type::vector(
            &Vec::from_iter(shape.into_iter().flatten().map(|size| size as u64)),
            element,
        ),
        None => element,
    }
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
        self.splat(
            self.constant(number, FloatAttribute::new(self.context(), number, value).into()),
            ty,
        )
    }

    /// `value` in every lane of `ty`, if that is a vector.
    pub fn splat(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        if value.ty() == ty { value } else { self.op(vector::BroadcastOp::with(value)).value(ty) }
    }

    pub fn zero(self, ty: Type<'c>) -> Value<'c> {
        if ty.element_or_self().is_float() { self.float(ty, 0.0) } else { self.integer(ty, 0) }
    }

    /// An `i64`, which is what an index is in a kernel.
    pub fn wide(self, value: i64) -> Value<'c> {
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
        left: Value<'c>,
        right: Value<'c>,
    ) -> Value<'c> {
        self.op(opcode.into()).operands(&[left, right]).value(left.ty())
    }

    pub fn add(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (Some(0), _) => right,
            (_, Some(0)) => left,
            (Some(a), Some(b)) if let Some(sum) = a.checked_add(b) => self.integer(left.ty(), sum),
            _ => self.binary(arith::AddIOp, left, right),
        }
    }

    pub fn subtract(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(0)) => left,
            (Some(a), Some(b)) if let Some(rest) = a.checked_sub(b) => {
                self.integer(left.ty(), rest)
            }
            _ => self.binary(arith::SubIOp, left, right),
        }
    }

    pub fn multiply(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (Some(1), _) => right,
            (_, Some(1)) => left,
            (Some(a), Some(b)) if let Some(product) = a.checked_mul(b) => {
                self.integer(left.ty(), product)
            }
            _ => self.binary(arith::MulIOp, left, right),
        }
    }

    /// The product of some indices.
    pub fn product(self, factors: &[Value<'c>]) -> Value<'c> {
        factors.iter().fold(self.index(1), |product, factor| self.multiply(product, *factor))
    }

    /// Unsigned, as are [`Self::remainder`], [`Self::divide_up`] and [`Self::least`].
    pub fn divide(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if right.constant() == Some(1) { left } else { self.binary(arith::DivUIOp, left, right) }
    }

    pub fn remainder(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary(arith::RemUIOp, left, right)
    }

    pub fn divide_up(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(1)) => left,
            (Some(a @ 0..), Some(b @ 1..)) => {
                self.integer(left.ty(), (a as u64).div_ceil(b as u64) as i64)
            }
            _ => self.binary(arith::CeilDivUIOp, left, right),
        }
    }

    pub fn divide_up_signed(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(1)) | (Some(0..), Some(1..)) => self.divide_up(left, right),
            _ => self.binary(arith::CeilDivSIOp, left, right),
        }
    }

    pub fn least(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary(arith::MinUIOp, left, right)
    }

    /// `value`, or 1 if it is less than that as a signed number.
    pub fn at_least_one(self, value: Value<'c>) -> Value<'c> {
        match value.constant() {
            Some(1..) => value,
            _ => self.binary(arith::MaxSIOp, value, self.integer(value.ty(), 1)),
        }
    }

    pub fn compare(self, left: Value<'c>, how: CmpI, right: Value<'c>) -> Value<'c> {
        let predicate = self.context().integer(how as i64);
        let draft = self.op(arith::CmpIOp::with(left, right)).attribute("predicate", predicate);
        draft.value(shaped_like(left.ty(), self.context().int_type(1)))
    }

    /// Whether all of `conditions` hold, unless there are none.
    pub fn all(self, conditions: impl IntoIterator<Item = Value<'c>>) -> Option<Value<'c>> {
        conditions.into_iter().reduce(|one, other| self.binary(arith::AndIOp, one, other))
    }

    pub fn not(self, condition: Value<'c>) -> Value<'c> {
        self.binary(arith::XOrIOp, condition, self.integer(condition.ty(), 1))
    }

    /// Whether an integer of any width is not zero.
    pub fn truth(self, flag: Value<'c>) -> Value<'c> {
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
pub fn high_product<'y1>(b: Builder<'y1>, left: Value<'y1>, right: Value<'y1>) -> Value<'y1> {
    let half = i64::from(left.ty().integer_width().unwrap_or(64) / 2);
    let [half, mask] = [half, (1 << half) - 1].map(|number| b.integer(left.ty(), number));
    let split =
        |value| (b.binary(arith::ShRUIOp, value, half), b.binary(arith::AndIOp, value, mask));
    let ((x1, x0), (y1, y0)) = (split(left), split(right));
    let (carry, middle) = split(b.add(b.multiply(x1, y0), split(b.multiply(x0, y0)).0));
    let other_carry = split(b.add(b.multiply(x0, y1), middle)).0;
    b.add(b.multiply(x1, y1), b.add(carry, other_carry))
}
