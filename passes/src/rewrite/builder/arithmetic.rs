//! Arithmetic. Adding 0 and multiplying by 1 make no operation, which keeps plain loops plain, and
//! sizes that are constants stay constants.

use melior::ir::attribute::FloatAttribute;
use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::ir::{ContextExt, TypeExt, UpstreamExt, Value};

use super::insertion::Builder;

/// The predicates of `arith.cmpi`, in its own numbering.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compare {
    Equal = 0,
    NotEqual = 1,
    Less = 2,
    LessOrEqual = 3,
    UnsignedLess = 6,
}

impl Compare {
    pub const NAMES: [&str; 10] =
        ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
}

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
        self.op("arith.constant").attribute("value", value).value(ty)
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
        if value.ty() == ty {
            value
        } else {
            self.op("vector.broadcast").operands(&[value]).value(ty)
        }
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
        if value.ty() == ty { value } else { self.op("arith.bitcast").operands(&[value]).value(ty) }
    }

    pub fn index(self, value: i64) -> Value<'c> {
        self.integer(self.context().index_type(), value)
    }

    /// An operation whose operands and result have one type.
    pub fn binary(self, name: &str, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.op(name).operands(&[left, right]).value(left.ty())
    }

    pub fn add(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (Some(0), _) => right,
            (_, Some(0)) => left,
            (Some(a), Some(b)) if let Some(sum) = a.checked_add(b) => self.integer(left.ty(), sum),
            _ => self.binary("arith.addi", left, right),
        }
    }

    pub fn subtract(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(0)) => left,
            (Some(a), Some(b)) if let Some(rest) = a.checked_sub(b) => {
                self.integer(left.ty(), rest)
            }
            _ => self.binary("arith.subi", left, right),
        }
    }

    pub fn multiply(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (Some(1), _) => right,
            (_, Some(1)) => left,
            (Some(a), Some(b)) if let Some(product) = a.checked_mul(b) => {
                self.integer(left.ty(), product)
            }
            _ => self.binary("arith.muli", left, right),
        }
    }

    /// The product of some indices.
    pub fn product(self, factors: &[Value<'c>]) -> Value<'c> {
        factors.iter().fold(self.index(1), |product, factor| self.multiply(product, *factor))
    }

    /// Unsigned, as are [`Self::remainder`], [`Self::divide_up`] and [`Self::least`].
    pub fn divide(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if right.constant() == Some(1) { left } else { self.binary("arith.divui", left, right) }
    }

    pub fn remainder(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.remui", left, right)
    }

    pub fn divide_up(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(1)) => left,
            (Some(a @ 0..), Some(b @ 1..)) => {
                self.integer(left.ty(), (a as u64).div_ceil(b as u64) as i64)
            }
            _ => self.binary("arith.ceildivui", left, right),
        }
    }

    pub fn divide_up_signed(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match (left.constant(), right.constant()) {
            (_, Some(1)) | (Some(0..), Some(1..)) => self.divide_up(left, right),
            _ => self.binary("arith.ceildivsi", left, right),
        }
    }

    pub fn least(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.binary("arith.minui", left, right)
    }

    /// `value`, or 1 if it is less than that as a signed number.
    pub fn at_least_one(self, value: Value<'c>) -> Value<'c> {
        match value.constant() {
            Some(1..) => value,
            _ => self.binary("arith.maxsi", value, self.integer(value.ty(), 1)),
        }
    }

    pub fn compare(self, left: Value<'c>, how: Compare, right: Value<'c>) -> Value<'c> {
        let predicate = self.context().integer(how as i64);
        let draft =
            self.op("arith.cmpi").operands(&[left, right]).attribute("predicate", predicate);
        draft.value(shaped_like(left.ty(), self.context().int_type(1)))
    }

    /// Whether all of `conditions` hold, unless there are none.
    pub fn all(self, conditions: impl IntoIterator<Item = Value<'c>>) -> Option<Value<'c>> {
        conditions.into_iter().reduce(|one, other| self.binary("arith.andi", one, other))
    }

    pub fn not(self, condition: Value<'c>) -> Value<'c> {
        self.binary("arith.xori", condition, self.integer(condition.ty(), 1))
    }

    /// Whether an integer of any width is not zero.
    pub fn truth(self, flag: Value<'c>) -> Value<'c> {
        self.compare(flag, Compare::NotEqual, self.integer(flag.ty(), 0))
    }

    pub fn select(self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        self.op("arith.select").operands(&[condition, yes, no]).value(yes.ty())
    }

    /// Converts between integer and index types, extending by sign or by zeros.
    pub fn resize(self, value: Value<'c>, ty: Type<'c>, signed: bool) -> Value<'c> {
        let [from, into] = [value.ty(), ty].map(|each| each.element_or_self());
        let name = match (from.is_index() || into.is_index(), signed) {
            _ if from == into => return value,
            (true, true) => "arith.index_cast",
            (true, false) => "arith.index_castui",
            _ if into.integer_width() < from.integer_width() => "arith.trunci",
            (false, true) => "arith.extsi",
            (false, false) => "arith.extui",
        };
        self.op(name).operands(&[value]).value(ty)
    }
}

/// The upper half of an unsigned product.
pub fn high_product<'c>(place: Builder<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
    let half = i64::from(left.ty().integer_width().unwrap_or(64) / 2);
    let [half, mask] = [half, (1 << half) - 1].map(|number| place.integer(left.ty(), number));
    let split =
        |value| (place.binary("arith.shrui", value, half), place.binary("arith.andi", value, mask));
    let ((a, b), (c, d)) = (split(left), split(right));
    let (carry, middle) = split(place.add(place.multiply(a, d), split(place.multiply(b, d)).0));
    let other_carry = split(place.add(place.multiply(b, c), middle)).0;
    place.add(place.multiply(a, c), place.add(carry, other_carry))
}
