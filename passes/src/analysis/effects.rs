//! The memory effects of a whole loop body.

use pragmata_dialects::prelude::*;

use super::accesses::{Callees, MemoryAccess, accesses_of, is_local};

pub struct MemoryEffects<'c> {
    pub accesses: Vec<MemoryAccess<'c>>,
    /// The operations whose effects are not known.
    pub opaque: Vec<Op<'c>>,
}

impl<'c> MemoryEffects<'c> {
    /// Those within `scope`, except on the variables that it allocates.
    pub fn of(scope: Op<'c>) -> Self {
        let mut effects = Self::with_locals(scope);
        effects.accesses.retain(|access| !is_local(access.root(), scope));
        effects
    }

    pub fn with_locals(scope: Op<'c>) -> Self {
        let (mut accesses, mut opaque) = (Vec::new(), Vec::new());
        for op in scope.visit().skip(1) {
            match accesses_of(op, &mut Callees::new()) {
                Some(own) => accesses.extend(own),
                None => opaque.push(op),
            }
        }
        Self { accesses, opaque }
    }

    pub fn writes(&self) -> impl Iterator<Item = &MemoryAccess<'c>> {
        self.accesses.iter().filter(|access| access.writes)
    }

    /// An opaque operation that may read or write the program's memory.
    pub fn unknown_side_effect(&self) -> Option<Op<'c>> {
        self.opaque.iter().copied().find(|op| !only_prints(*op))
    }
}

pub fn only_prints(op: Op<'_>) -> bool {
    matches!(op.opcode(), vector::PrintOp | cf::AssertOp)
}
