//! SSA values and their uses.

use melior::ir::{Location, Type, TypeLike, ValueLike};
use mlir_sys::*;

use super::ffi::{self, text_of};
use super::handles::{Block, Op, Value};
use super::op::Opcode;

/// One operand of one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use<'c> {
    pub user: Op<'c>,
    pub index: usize,
}

impl<'c> Value<'c> {
    pub fn from_melior(context: &'c melior::Context, value: melior::ir::Value<'c, '_>) -> Self {
        Self { raw: value.to_raw(), context }
    }

    pub fn to_melior<'a>(self) -> melior::ir::Value<'c, 'a> {
        unsafe { melior::ir::Value::from_raw(self.raw) }
    }

    pub fn ty(self) -> Type<'c> {
        unsafe { Type::from_raw(mlirValueGetType(self.raw)) }
    }

    pub fn location(self) -> Location<'c> {
        unsafe { Location::from_raw(mlirValueGetLocation(self.raw)) }
    }

    /// For a block argument. A result has the location of its operation.
    pub fn set_location(self, location: Location<'c>) {
        assert!(self.definition().is_none());
        unsafe { mlirBlockArgumentSetLocation(self.raw, location.to_raw()) }
    }

    /// What the program calls it, if its location says.
    pub fn name(self) -> Option<&'c str> {
        let location = unsafe { mlirValueGetLocation(self.raw) };
        let is_named = unsafe { mlirLocationIsAName(location) };
        is_named
            .then(|| unsafe { text_of(mlirIdentifierStr(mlirLocationNameGetName(location))) })?
    }

    pub fn set_type(self, ty: Type<'c>) {
        unsafe { mlirValueSetType(self.raw, ty.to_raw()) }
    }

    /// The operation that makes it, unless it is a block argument.
    pub fn definition(self) -> Option<Op<'c>> {
        let is_result = unsafe { mlirValueIsAOpResult(self.raw) };
        is_result.then(|| Op::wrap(self.context, unsafe { mlirOpResultGetOwner(self.raw) }))?
    }

    /// The operation that defines it, if that has `opcode`.
    pub fn defined_by<'a>(self, opcode: impl Into<Opcode<'a>>) -> Option<Op<'c>> {
        self.definition().filter(|op| op.is(opcode))
    }

    /// The block in which it is defined.
    pub fn block(self) -> Block<'c> {
        match self.definition() {
            Some(op) => op.block(),
            None => Block::wrap(self.context, unsafe { mlirBlockArgumentGetOwner(self.raw) })
                .expect("an argument has a block"),
        }
    }

    /// Its place among the results of its operation or the arguments of its block.
    pub fn position(self) -> usize {
        (match self.definition() {
            Some(_) => unsafe { mlirOpResultGetResultNumber(self.raw) },
            None => unsafe { mlirBlockArgumentGetArgNumber(self.raw) },
        }) as usize
    }

    /// Whether it is defined within a region of `op`.
    pub fn is_within(self, op: Op<'c>) -> bool {
        op.contains(self.block().owner())
    }

    pub fn is_unused(self) -> bool {
        unsafe { mlirOpOperandIsNull(mlirValueGetFirstUse(self.raw)) }
    }

    pub fn uses(self) -> Vec<Use<'c>> {
        let mut uses = Vec::new();
        let mut operand = unsafe { mlirValueGetFirstUse(self.raw) };
        while !unsafe { mlirOpOperandIsNull(operand) } {
            let user = Op::wrap(self.context, unsafe { mlirOpOperandGetOwner(operand) });
            let index = unsafe { mlirOpOperandGetOperandNumber(operand) } as usize;
            uses.extend(user.map(|user| Use { user, index }));
            operand = unsafe { mlirOpOperandGetNextUse(operand) };
        }
        // MLIR keeps the newest use first.
        uses.reverse();
        uses
    }

    pub fn users(self) -> impl Iterator<Item = Op<'c>> {
        self.uses().into_iter().map(|each| each.user)
    }

    pub fn replace_with(self, other: Self) {
        if self != other {
            unsafe { mlirValueReplaceAllUsesOfWith(self.raw, other.raw) }
        }
    }

    /// Replaces the uses within the regions of `op`.
    pub fn replace_within(self, op: Op<'c>, other: Self) {
        // A value may have far more uses than `op` has operations.
        for user in op.visit().skip(1) {
            let uses = (0..user.operand_count()).filter(|index| user.operand(*index) == self);
            uses.for_each(|index| user.set_operand(index, other));
        }
    }

    /// The integer that it always holds.
    pub fn constant(self) -> Option<i64> {
        let mut integer = 0;
        unsafe { ffi::pragmataGetConstantInteger(self.raw, &mut integer) }.then_some(integer)
    }

    /// The memory of which it is a cast or a view.
    pub fn view_source(self) -> Option<Self> {
        Self::wrap(self.context, unsafe { ffi::pragmataGetViewSource(self.raw) })
    }
}

pub fn types_of<'c>(values: &[Value<'c>]) -> Vec<Type<'c>> {
    values.iter().map(|value| value.ty()).collect()
}
