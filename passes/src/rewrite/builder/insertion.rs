//! The insertion point, and copying or moving operations to it.

use melior::Context;
use pragmata_dialects::prelude::*;

use crate::analysis::calls::{function_around, is_function};

/// An insertion point and a location for new operations, like MLIR's `OpBuilder`.
#[derive(Clone, Copy)]
pub struct Builder<'c> {
    pub(super) block: Block<'c>,
    pub(super) before: Option<Op<'c>>,
    pub location: Location<'c>,
}

impl<'c> Builder<'c> {
    pub fn before(op: Op<'c>) -> Self {
        Self { block: op.block(), before: Some(op), location: op.location() }
    }

    pub fn after(op: Op<'c>) -> Self {
        Self { before: op.next(), ..Self::before(op) }
    }

    pub fn at_start(block: Block<'c>, location: Location<'c>) -> Self {
        Self { block, before: block.first(), location }
    }

    pub fn at_end(block: Block<'c>, location: Location<'c>) -> Self {
        Self { block, before: None, location }
    }

    pub fn block(self) -> Block<'c> {
        self.block
    }

    /// The start of the enclosing function.
    pub fn function_entry(self) -> Self {
        let owner = self.block.owner();
        let function = if is_function(owner) { Some(owner) } else { function_around(owner) };
        function.map_or(self, |function| Self::at_start(function.body(), self.location))
    }

    /// The same insertion point with another location.
    pub fn located(self, location: Location<'c>) -> Self {
        Self { location, ..self }
    }

    /// Adds a block to `region`, and returns its end and its arguments.
    pub fn enter(self, region: Region<'c>, arguments: &[Type<'c>]) -> (Self, Vec<Value<'c>>) {
        let block = region.add_block(arguments, self.location);
        (Self { block, before: None, ..self }, block.arguments())
    }

    pub fn context(self) -> &'c Context {
        self.block.context()
    }

    /// Makes a deep copy of `op` here.
    pub fn copy(self, op: Op<'c>) -> Op<'c> {
        op.copy_to(self.block, self.before)
    }

    pub fn move_here(self, op: Op<'c>) {
        match self.before {
            Some(next) => op.move_before(next),
            None => op.move_to_end(self.block),
        }
    }
}
