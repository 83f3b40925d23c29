//! The kinds of atomic update.

use melior::ir::{Type, TypeLike};
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt};

/// The kinds of `memref.atomic_rmw`, in its own numbering, by the operations that they apply.
pub const KINDS: [&str; 16] = [
    "arith.addf",
    "arith.addi",
    "arith.andi",
    "assign",
    "arith.maximumf",
    "arith.maxnumf",
    "arith.maxsi",
    "arith.maxui",
    "arith.minimumf",
    "arith.minnumf",
    "arith.minsi",
    "arith.minui",
    "arith.mulf",
    "arith.muli",
    "arith.ori",
    "arith.xori",
];

/// LLVM's ordering `monotonic`. OpenACC asks no more of an atomic.
pub const MONOTONIC: i64 = 2;

/// The operation that the `memref.atomic_rmw` `op` applies.
pub fn kind(op: Op<'_>) -> Option<&'static str> {
    let number = op.is("memref.atomic_rmw").then(|| op.attribute("kind")?.as_integer())??;
    KINDS.get(number as usize).copied()
}

/// Whether a processor can update a value of type `ty` atomically.
pub fn is_atomic(ty: Type<'_>) -> bool {
    let width = if ty.is_float() { Some(ty.float_width()) } else { ty.integer_width() };
    matches!(width, Some(8 | 16 | 32 | 64))
}

/// Whether a `memref.generic_atomic_rmw` leaves its element as it was.
pub fn only_reads(op: Op<'_>) -> bool {
    op.body().terminator().operands() == op.body().arguments()
}
