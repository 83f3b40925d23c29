//! The order in which hints are carried out, and their limits.

use pragmata_dialects::hint::{Factor, Hint};
use pragmata_dialects::prelude::*;

use super::report::{Report, Status};

/// The most copies of a body that a count may ask for. LLVM would try any number.
pub const MAX_COPIES: u32 = 1024;

/// The most trips of a loop that is unrolled fully.
pub const MAX_TRIPS: i64 = 4096;

/// The transformations. The first two are never left to LLVM, and it does the rest in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Distribute,
    Jam,
    Vectorize,
    Unroll,
    Pipeline,
}

impl Stage {
    /// The pass that `hint` sets to work. Switching a pass off has no place in the order.
    pub fn of(hint: Hint) -> Option<Self> {
        match hint {
            Hint::Unroll(Factor::Off) | Hint::Jam(Factor::Off) | Hint::Interleave(1) => None,
            Hint::Distribute => Some(Self::Distribute),
            Hint::Vectorize(_) | Hint::Simd | Hint::Interleave(_) => Some(Self::Vectorize),
            Hint::Jam(_) => Some(Self::Jam),
            Hint::Unroll(_) => Some(Self::Unroll),
            Hint::Pipeline { .. } => Some(Self::Pipeline),
            _ => None,
        }
    }
}

/// Refuses every clause of `op`.
pub fn refuse<'c>(report: &mut Report<'c>, op: Op<'c>, reason: &str) {
    let clauses = if op.is(hint::LoopOp) { hint::read(op).unwrap_or_default() } else { Vec::new() };
    if clauses.is_empty() {
        report.record(op, "", Status::Refused, reason);
    }
    for each in clauses {
        report.record(op, each.clause, Status::Refused, reason);
    }
}
