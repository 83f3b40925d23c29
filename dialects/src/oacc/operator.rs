//! Reduction operators.

use melior::ir::{Type, TypeLike};

use crate::ir::TypeExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Mul,
    Max,
    Min,
    UMax,
    UMin,
    And,
    Or,
    Xor,
    LAnd,
    LOr,
    Eqv,
    Neqv,
}

impl Operator {
    pub(super) const NAMES: [(&str, Self); 13] = [
        ("add", Self::Add),
        ("mul", Self::Mul),
        ("max", Self::Max),
        ("min", Self::Min),
        ("umax", Self::UMax),
        ("umin", Self::UMin),
        ("and", Self::And),
        ("or", Self::Or),
        ("xor", Self::Xor),
        ("land", Self::LAnd),
        ("lor", Self::LOr),
        ("eqv", Self::Eqv),
        ("neqv", Self::Neqv),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, operator)| *operator)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// Whether it reduces truth values: zero is false and all else is true.
    pub fn is_logical(self) -> bool {
        matches!(self, Self::LAnd | Self::LOr | Self::Eqv | Self::Neqv)
    }

    /// Whether it can combine two numbers of type `ty`.
    pub fn suits(self, ty: Type) -> bool {
        match self {
            _ if ty.integer_width().is_some() => true,
            Self::Add | Self::Mul => ty.is_float() || ty.is_complex(),
            Self::Max | Self::Min | Self::LAnd | Self::LOr => ty.is_float(),
            _ => false,
        }
    }
}
