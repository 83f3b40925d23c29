//! Blocks and regions.

use std::iter::successors;

use melior::ir::{Location, Type, TypeLike};
use mlir_sys::*;

use super::ffi;
use super::handles::{Block, Op, Region, Value};

impl<'c> Block<'c> {
    /// The operation whose region holds it.
    pub fn owner(self) -> Op<'c> {
        Op::wrap(self.context, unsafe { mlirBlockGetParentOperation(self.raw) })
            .expect("the block stands in an operation")
    }

    pub fn first(self) -> Option<Op<'c>> {
        Op::wrap(self.context, unsafe { mlirBlockGetFirstOperation(self.raw) })
    }

    /// Its last operation.
    pub fn terminator(self) -> Op<'c> {
        Op::wrap(self.context, unsafe { ffi::pragmataGetLastOperation(self.raw) })
            .expect("the block is finished")
    }

    pub fn ops(self) -> Vec<Op<'c>> {
        successors(self.first(), |op| op.next()).collect()
    }

    /// Its operations, less the terminator.
    pub fn statements(self) -> Vec<Op<'c>> {
        let mut ops = self.ops();
        ops.pop();
        ops
    }

    /// Moves it to the end of `region`.
    pub fn move_to(self, region: Region<'c>) {
        unsafe {
            mlirBlockDetach(self.raw);
            mlirRegionAppendOwnedBlock(region.raw, self.raw);
        }
    }

    pub fn arguments(self) -> Vec<Value<'c>> {
        let count = unsafe { mlirBlockGetNumArguments(self.raw) };
        let argument = |index| unsafe { mlirBlockGetArgument(self.raw, index) };
        (0..count).filter_map(|index| Value::wrap(self.context, argument(index))).collect()
    }

    pub fn argument(self, index: usize) -> Value<'c> {
        self.arguments()[index]
    }

    pub fn add_argument(self, ty: Type<'c>, location: Location<'c>) -> Value<'c> {
        let raw = unsafe { mlirBlockAddArgument(self.raw, ty.to_raw(), location.to_raw()) };
        Value::wrap(self.context, raw).expect("an argument was added")
    }

    /// Removes all but the first `count`. The others have no uses.
    pub fn keep_arguments(self, count: usize) {
        self.arguments().into_iter().skip(count).rev().for_each(|each| self.erase_argument(each));
    }

    /// Removes one of its arguments, which has no uses.
    pub fn erase_argument(self, argument: Value<'c>) {
        assert!(argument.is_unused() && argument.block() == self);
        unsafe { mlirBlockEraseArgument(self.raw, argument.position() as u32) }
    }

    /// Gives the users of its arguments `values` instead, and removes the arguments.
    pub fn replace_arguments(self, values: &[Value<'c>]) {
        let arguments = self.arguments();
        assert_eq!(arguments.len(), values.len());
        arguments.into_iter().zip(values).for_each(|(old, new)| old.replace_with(*new));
        self.keep_arguments(0);
    }
}

impl<'c> Region<'c> {
    pub fn entry(self) -> Option<Block<'c>> {
        Block::wrap(self.context, unsafe { mlirRegionGetFirstBlock(self.raw) })
    }

    pub fn blocks(self) -> Vec<Block<'c>> {
        let next = |block: &Block| unsafe { mlirBlockGetNextInRegion(block.raw) };
        successors(self.entry(), |block| Block::wrap(self.context, next(block))).collect()
    }

    pub fn add_block(self, arguments: &[Type<'c>], location: Location<'c>) -> Block<'c> {
        let types: Vec<_> = arguments.iter().map(Type::to_raw).collect();
        let locations = vec![location.to_raw(); types.len()];
        let raw =
            unsafe { mlirBlockCreate(types.len() as isize, types.as_ptr(), locations.as_ptr()) };
        unsafe { mlirRegionAppendOwnedBlock(self.raw, raw) };
        Block::wrap(self.context, raw).expect("a block was made")
    }

    /// Moves the blocks of `source` into this region, which is empty.
    pub fn take_blocks(self, source: Self) {
        assert!(self.entry().is_none());
        unsafe { mlirRegionTakeBody(self.raw, source.raw) }
    }
}
