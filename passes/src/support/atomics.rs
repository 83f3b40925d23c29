//! The kinds of atomic update.

use pragmata_dialects::ops::arith::AtomicRMWKind;
use pragmata_dialects::prelude::*;

use super::layout::is_vector_element;

/// The ordering of our atomics. OpenACC asks for no more.
pub const MONOTONIC: i64 = llvm::AtomicOrdering::Monotonic as i64;

/// The kind of `op`, if it is a `memref.atomic_rmw`.
pub fn kind(op: Op<'_>) -> Option<AtomicRMWKind> {
    AtomicRMWKind::of(op, "kind").filter(|_| op.is(memref::AtomicRMWOp))
}

/// The operation that an update of `kind` applies. An assignment applies none.
pub fn combining_op(kind: AtomicRMWKind) -> Option<Opcode<'static>> {
    Some(match kind {
        AtomicRMWKind::Assign => return None,
        AtomicRMWKind::Addf => arith::AddFOp,
        AtomicRMWKind::Addi => arith::AddIOp,
        AtomicRMWKind::Andi => arith::AndIOp,
        AtomicRMWKind::Maximumf => arith::MaximumFOp,
        AtomicRMWKind::Maxnumf => arith::MaxNumFOp,
        AtomicRMWKind::Maxs => arith::MaxSIOp,
        AtomicRMWKind::Maxu => arith::MaxUIOp,
        AtomicRMWKind::Minimumf => arith::MinimumFOp,
        AtomicRMWKind::Minnumf => arith::MinNumFOp,
        AtomicRMWKind::Mins => arith::MinSIOp,
        AtomicRMWKind::Minu => arith::MinUIOp,
        AtomicRMWKind::Mulf => arith::MulFOp,
        AtomicRMWKind::Muli => arith::MulIOp,
        AtomicRMWKind::Ori => arith::OrIOp,
        AtomicRMWKind::Xori => arith::XOrIOp,
    })
}

/// Whether a processor can update a value of type `ty` atomically.
pub fn is_atomic(ty: Type<'_>) -> bool {
    is_vector_element(ty)
}

/// Whether a `memref.generic_atomic_rmw` leaves its element as it was.
pub fn only_reads(op: Op<'_>) -> bool {
    op.body().terminator().operands() == op.body().arguments()
}
