//! Designators: the source variables that a front end attaches to addresses by `hint.element`.

use pragmata_dialects::prelude::*;

use super::affine::AffineExpr;

pub const PATH: &str = "path";
pub const VAGUE: &str = "vague";
pub const ALIASED: &str = "aliased";

/// Marks an operation that accesses no memory which the program can write.
pub const INERT: &str = "oacc.inert";

/// A variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Designator {
    path: Vec<i64>,
    is_aliased: bool,
    /// Whether the access may be anywhere within what the path and the subscripts name.
    pub is_vague: bool,
}

impl Designator {
    /// The designator of `address`, and its subscripts.
    pub fn of(address: Value<'_>) -> Option<(Self, Vec<Option<AffineExpr<'_>>>)> {
        let op = address.defining_op::<hint::ElementOp>()?;
        let path =
            op.attribute(PATH)?.as_array()?.iter().filter_map(|part| part.as_integer()).collect();
        let subscripts = op.subscripts().into_iter().map(|each| Some(AffineExpr::of(each)));
        let [is_aliased, is_vague] = [ALIASED, VAGUE].map(|name| op.has_attribute(name));
        Some((Self { path, is_aliased, is_vague }, subscripts.collect()))
    }

    /// Whether one is the other, or a part of it.
    pub fn is_related_to(&self, other: &Self) -> bool {
        self.path.iter().zip(&other.path).all(|(one, other)| one == other)
    }

    /// Whether they may be the same memory under different names.
    pub fn may_alias(&self, other: &Self) -> bool {
        self.is_aliased && other.is_aliased && self.path != other.path
    }
}
