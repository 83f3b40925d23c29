//! The stages in which hints are applied, and the limits on their counts.

use pragmata_dialects::hint::{Factor, Hint};

/// The most copies of a body that a count may ask for. LLVM would try any number.
pub const MAX_COPIES: u32 = 1024;

/// The transformations. Those up to `Jam` are never left to LLVM, and it does the rest in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Fuse,
    Distribute,
    Skew,
    Jam,
    Vectorize,
    Unroll,
    Pipeline,
}

impl Stage {
    /// The transformation that `hint` requests. A hint that disables one has no stage.
    pub fn of(hint: Hint) -> Option<Self> {
        match hint {
            Hint::Unroll(Factor::Off) | Hint::Jam(Factor::Off) | Hint::Interleave(1) => None,
            Hint::Fuse => Some(Self::Fuse),
            Hint::Skew(_) => Some(Self::Skew),
            Hint::Distribute => Some(Self::Distribute),
            Hint::Vectorize(_) | Hint::Simd | Hint::Interleave(_) => Some(Self::Vectorize),
            Hint::Jam(_) => Some(Self::Jam),
            Hint::Unroll(_) => Some(Self::Unroll),
            Hint::Pipeline { .. } => Some(Self::Pipeline),
            _ => None,
        }
    }
}
