//! The traits and macros behind the generated views.

use std::ops::{Deref, Range};

use melior::ir::attribute::DenseI32ArrayAttribute;

pub(super) use crate::ir::{AttributeExt, Op, Opcode, Region, Value};

pub const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// An operation that is known to be of some kind. It dereferences to the plain [`Op`].
pub trait View<'c>: Copy + Deref<Target = Op<'c>> {
    fn of(op: Op<'c>) -> Option<Self>;
}

impl<'c> Op<'c> {
    pub fn dyn_cast<T: View<'c>>(self) -> Option<T> {
        T::of(self)
    }

    /// For an operation whose opcode has been tested already.
    #[track_caller]
    pub fn cast<T: View<'c>>(self) -> T {
        T::of(self).expect("the operation is of the kind that it is cast to")
    }

    /// The operations of [`Self::walk`] that are `T`s.
    pub fn all<T: View<'c>>(self) -> Vec<T> {
        self.visit().filter_map(T::of).collect()
    }
}

impl<'c> Value<'c> {
    /// The operation that defines it, if that is a `T`.
    pub fn defining_op<T: View<'c>>(self) -> Option<T> {
        T::of(self.definition()?)
    }
}

/// The opcode and the operands of an operation that is about to be built.
pub struct OpSpec<'a, 'c> {
    pub opcode: Opcode<'a>,
    pub operands: Vec<Value<'c>>,
    /// The length of each list of operands, if the operation records them.
    pub segments: Option<Vec<i32>>,
}

impl<'a, T: Into<Opcode<'a>>> From<T> for OpSpec<'a, '_> {
    fn from(opcode: T) -> Self {
        Self { opcode: opcode.into(), operands: Vec::new(), segments: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arity {
    Single,
    Optional,
    Variadic,
}

/// How the named operands of one kind of operation are laid out in its flat list.
pub(super) struct Layout {
    pub arities: &'static [Arity],
    pub has_segments: bool,
}

impl Layout {
    fn sizes(&self, op: Op<'_>) -> Vec<usize> {
        if self.has_segments {
            let sizes = op.attribute(SEGMENT_SIZES).and_then(|sizes| sizes.as_integers());
            return sizes.expect("segment sizes").into_iter().map(|size| size as usize).collect();
        }
        // Without segment sizes, all lists are equally long.
        let singles = self.arities.iter().filter(|arity| **arity == Arity::Single).count();
        let length = (op.operand_count() - singles) / (self.arities.len() - singles).max(1);
        self.arities.iter().map(|arity| if *arity == Arity::Single { 1 } else { length }).collect()
    }

    pub fn range(&self, op: Op<'_>, index: usize) -> Range<usize> {
        if self.arities[..=index].iter().all(|arity| *arity == Arity::Single) {
            return index..index + 1;
        }
        let sizes = self.sizes(op);
        let start = sizes[..index].iter().sum();
        start..start + sizes[index]
    }

    pub fn set<'c>(&self, op: Op<'c>, index: usize, values: &[Value<'c>]) {
        let (mut operands, mut sizes) = (op.operands(), self.sizes(op));
        operands.splice(self.range(op, index), values.iter().copied());
        op.set_operands(&operands);
        if self.has_segments {
            sizes[index] = values.len();
            let sizes = Vec::from_iter(sizes.into_iter().map(|size| size as i32));
            op.set_attribute(
                SEGMENT_SIZES,
                DenseI32ArrayAttribute::new(op.context(), &sizes).into(),
            );
        }
    }

    pub fn spec<'c>(&self, opcode: Opcode<'static>, lists: &[&[Value<'c>]]) -> OpSpec<'static, 'c> {
        let sizes = || lists.iter().map(|list| list.len() as i32).collect();
        OpSpec { opcode, operands: lists.concat(), segments: self.has_segments.then(sizes) }
    }
}

/// Defines the view `$class` of the operations for which `$test` holds.
macro_rules! wrapper {
    ($(#[$doc:meta])* $class:ident, |$op:ident| $test:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $class<'c> {
            pub op: Op<'c>,
        }

        impl<'c> View<'c> for $class<'c> {
            fn of($op: Op<'c>) -> Option<Self> {
                $test.then_some(Self { op: $op })
            }
        }

        impl<'c> std::ops::Deref for $class<'c> {
            type Target = Op<'c>;

            fn deref(&self) -> &Op<'c> {
                &self.op
            }
        }
    };
}

macro_rules! view {
    ($class:ident $name:literal $arities:tt $has_segments:literal) => {
        #[doc = concat!("The opcode `", $name, "`.")]
        pub const $class: Opcode<'static> = Opcode($name.as_bytes());

        wrapper!(
            #[doc = concat!("A view of `", $name, "`.")]
            $class,
            |op| op.is($class)
        );

        impl $class<'_> {
            const LAYOUT: Layout = Layout { arities: &$arities, has_segments: $has_segments };
        }
    };
}

macro_rules! operand {
    (Single $index:literal $get:ident $set:ident) => {
        pub fn $get(self) -> Value<'c> {
            self.op.operand(Self::LAYOUT.range(self.op, $index).start)
        }

        pub fn $set(self, value: Value<'c>) {
            self.op.set_operand(Self::LAYOUT.range(self.op, $index).start, value)
        }
    };
    (Optional $index:literal $get:ident $set:ident) => {
        pub fn $get(self) -> Option<Value<'c>> {
            Self::LAYOUT.range(self.op, $index).next().map(|index| self.op.operand(index))
        }

        pub fn $set(self, value: Option<Value<'c>>) {
            Self::LAYOUT.set(self.op, $index, value.as_slice())
        }
    };
    (Variadic $index:literal $get:ident $set:ident) => {
        pub fn $get(self) -> Vec<Value<'c>> {
            self.op.operands()[Self::LAYOUT.range(self.op, $index)].to_vec()
        }

        pub fn $set(self, values: &[Value<'c>]) {
            Self::LAYOUT.set(self.op, $index, values)
        }
    };
}

macro_rules! constructor {
    (@type Single) => { Value<'c> };
    (@type Optional) => { Option<Value<'c>> };
    (@type Variadic) => { &[Value<'c>] };
    (@list $name:ident Single) => { &[$name] };
    (@list $name:ident Optional) => { $name.as_slice() };
    (@list $name:ident Variadic) => { $name };
    ($class:ident($($name:ident: $arity:ident),*)) => {
        /// What a builder needs to create one with these operands.
        pub fn with($($name: constructor!(@type $arity)),*) -> OpSpec<'static, 'c> {
            Self::LAYOUT.spec($class, &[$(constructor!(@list $name $arity)),*])
        }
    };
}

macro_rules! enumeration {
    ($class:ident $(, $case:ident $spelling:literal = $value:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $class {
            $($case = $value),*
        }

        impl $class {
            pub const ALL: &'static [Self] = &[$(Self::$case),*];

            /// The case that the attribute `name` of `op` holds.
            pub fn of(op: Op<'_>, name: &str) -> Option<Self> {
                let number = op.attribute(name)?.as_integer()?;
                Self::ALL.iter().copied().find(|case| *case as i64 == number)
            }

            /// As it is written in IR.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$case => $spelling),*
                }
            }
        }
    };
}

pub(super) use {constructor, enumeration, operand, view, wrapper};
