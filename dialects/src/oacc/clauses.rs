//! What OpenACC's clauses mean.

use super::operator::Operator;
use crate::clause::{Clause, Term};
use crate::ir::Value;

/// A level of parallelism. Coarser levels are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Vector,
    Worker,
    /// Gangs along dimension 1, 2 or 3.
    Gang(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Seq,
    Independent,
    Auto,
}

/// A count, a length or a chunk size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size<'c> {
    /// `*`: the compiler chooses.
    Any,
    Constant(i64),
    Value(Value<'c>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gang<'c> {
    pub num: Option<Size<'c>>,
    pub dim: Option<u8>,
    /// The argument `static`.
    pub chunk: Option<Size<'c>>,
}

/// A variable of which a construct makes copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable<'c> {
    pub value: Value<'c>,
    pub role: Role<'c>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'c> {
    Private,
    FirstPrivate,
    Reduction(Operator),
    /// A reduction by two functions: `@init(copy, original)` and `@combine(into, from)`.
    Recipe {
        init: &'c str,
        combine: &'c str,
    },
}

/// The values that a counter of a sealed loop takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter<'c> {
    pub from: Value<'c>,
    pub comparison: Comparison,
    pub bound: Value<'c>,
    pub step: Value<'c>,
}

/// How a counter meets its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Signed, heading where the step leads, and stopping short of the bound.
    To,
    /// The same, but including the bound.
    Through,
    /// Unsigned, heading up, and stopping short of the bound.
    Below,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OaccClause<'c> {
    Gang(Gang<'c>),
    Worker(Option<Size<'c>>),
    Vector(Option<Size<'c>>),
    Mode(Mode),
    Collapse {
        count: usize,
        force: bool,
    },
    /// The first size is the innermost loop's.
    Tile(Vec<Size<'c>>),
    DeviceType(Vec<&'c str>),
    NumGangs(Vec<Size<'c>>),
    NumWorkers(Size<'c>),
    VectorLength(Size<'c>),
    If(Value<'c>),
    /// `self`, with its condition if it has one.
    OnHost(Option<Value<'c>>),
    Default(&'c str),
    /// `async` or `wait`.
    Queue,
    /// `finalize` or `if_present`.
    Flag,
    /// `copy` and the other data clauses. Those of `declare` name symbols, and so have no values.
    Data(Vec<Value<'c>>),
    /// `private`, `firstprivate` or `reduction`.
    Copies(Vec<Variable<'c>>),
    /// Sealed: which compute construct a launch is.
    Compute(Compute),
    /// Sealed: a counter that the loop owns.
    Counter(Counter<'c>),
    /// Sealed: the first value of something that the loop carries.
    Carry(Value<'c>),
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vector => "vector",
            Self::Worker => "worker",
            Self::Gang(_) => "gang",
        }
    }
}

impl<'c> Size<'c> {
    /// Its value, if that is known now.
    pub fn constant(self) -> Option<i64> {
        match self {
            Self::Any => None,
            Self::Constant(size) => Some(size),
            Self::Value(value) => value.constant(),
        }
    }
}

impl Gang<'_> {
    pub fn level(self) -> Level {
        Level::Gang(self.dim.unwrap_or(1))
    }
}

impl Role<'_> {
    pub fn is_reduction(self) -> bool {
        matches!(self, Self::Reduction(_) | Self::Recipe { .. })
    }
}

impl Comparison {
    pub(super) const TAGS: [(&str, Self); 3] =
        [("to", Self::To), ("through", Self::Through), ("below", Self::Below)];
}

impl<'c> Counter<'c> {
    pub fn to_clause(self) -> Clause<'c> {
        Clause::new("counter")
            .with("from", Term::Value(self.from))
            .with(Comparison::TAGS[self.comparison as usize].0, Term::Value(self.bound))
            .with("step", Term::Value(self.step))
    }
}

/// What `device_type` may name.
pub const DEVICE_TYPES: [&str; 6] = ["*", "default", "host", "multicore", "nvidia", "radeon"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compute {
    Parallel,
    Serial,
    Kernels,
}

impl Compute {
    pub fn name(self) -> &'static str {
        match self {
            Self::Parallel => "parallel",
            Self::Serial => "serial",
            Self::Kernels => "kernels",
        }
    }
}
