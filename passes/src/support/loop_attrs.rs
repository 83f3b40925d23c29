//! The attributes by which one loop transformation informs the next. Copies of a loop inherit them.
//!
//! ```text
//! scf.for %i = ... { ... } {loop.id = 2, loop.handled = 1, loop.ivdep, loop.in_block}
//! ```

use pragmata_dialects::prelude::*;

const PREFIX: &str = "loop.";
const ID: &str = "loop.id";
const HANDLED: &str = "loop.handled";

/// How hints refer to a loop, and to all copies that are made of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopId(pub usize);

impl LoopId {
    pub fn of(op: Op<'_>) -> Option<Self> {
        Some(Self(op.attribute(ID)?.as_integer()? as usize))
    }

    pub fn set(self, op: Op<'_>) {
        op.set_attribute(ID, op.context().integer(self.0 as i64));
    }

    pub fn remove(op: Op<'_>) {
        op.remove_attribute(ID);
    }
}

/// The clauses of a loop that have been applied or refused, as a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Handled(i64);

impl Handled {
    pub fn of(op: Op<'_>) -> Self {
        Self(op.attribute(HANDLED).and_then(|bits| bits.as_integer()).unwrap_or(0))
    }

    pub fn has(self, clause: usize) -> bool {
        self.0 >> clause & 1 == 1
    }

    pub fn with(self, clause: usize) -> Self {
        Self(self.0 | 1 << clause)
    }

    pub fn set(self, op: Op<'_>) {
        match self.0 {
            0 => op.remove_attribute(HANDLED),
            bits => op.set_attribute(HANDLED, op.context().integer(bits)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct LoopFlag(&'static str);

impl LoopFlag {
    /// The program promises that no dependence crosses its iterations.
    pub const IVDEP: Self = Self("loop.ivdep");
    /// The program allows its floating-point reductions to be reordered.
    pub const REASSOCIATE: Self = Self("loop.reassociate");
    /// It is the inner loop of a split.
    pub const IN_BLOCK: Self = Self("loop.in_block");
    /// It is the copy of such a loop that runs the last block, which may be incomplete.
    pub const PARTIAL_BLOCK: Self = Self("loop.partial_block");
    /// It is a remainder or a fallback, of which the report says nothing.
    pub const REMAINDER: Self = Self("loop.remainder");
    /// It should use whole vector registers, where LLVM would use half of each.
    pub const FULL_WIDTH: Self = Self("loop.full_width");

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn is_on(self, op: Op<'_>) -> bool {
        op.has_attribute(self.0)
    }

    pub fn set(self, op: Op<'_>) {
        op.set_attribute(self.0, Attribute::unit(op.context()));
    }

    pub fn remove(self, op: Op<'_>) {
        op.remove_attribute(self.0);
    }
}

/// Marks an `scf.if` whose two sides are versions of one nest. The second is right in any case.
pub const VERSIONS: &str = "loop.versions";

/// Marks the `arith.select` that clamps a trip count at zero.
pub const TRIP_COUNT: &str = "loop.trip_count";

/// Marks a store that is aligned to a cache line in the first iteration, and may bypass the caches.
pub const NONTEMPORAL: &str = "loop.nontemporal";

/// Marks a masked access whose inactive lanes nothing reads.
pub const IGNORES_INACTIVE: &str = "loop.ignores_inactive_lanes";

/// Spares LLVM's vectorizer its analysis of the loop `op`, which has vectors already. Unless it `may_unroll`,
/// LLVM does not unroll it for an unknown trip count. A hint of its own overrides both.
pub fn mark_vectorized(op: Op<'_>, may_unroll: bool) {
    let switches = [("vectorize", "disable"), ("unroll", "runtimeDisable")];
    switch_off(op, &switches[..if may_unroll { 1 } else { 2 }]);
}

/// Keeps LLVM from unrolling or vectorizing the loop `op`, which has few trips.
pub fn keep_scalar(op: Op<'_>) {
    switch_off(op, &[("unroll", "disable"), ("vectorize", "disable")]);
}

/// Has LLVM unroll the loop `op` by `count`, and by no more.
pub fn unroll_by(op: Op<'_>, count: i64) {
    let context = op.context();
    annotate(op, [("unroll", "count", context.integer_of(context.int_type(32), count))]);
}

fn switch_off(op: Op<'_>, switches: &[(&'static str, &'static str)]) {
    annotate(op, switches.iter().map(|&(part, name)| (part, name, op.context().boolean(true))));
}

/// Gives `op` an annotation with one field in each of some parts, unless it has one.
fn annotate<'c>(op: Op<'c>, fields: impl IntoIterator<Item = (&'c str, &'c str, Attribute<'c>)>) {
    let context = op.context();
    let part = |(part, name, value)| (part, context.dictionary([(name, value)]));
    if !op.has_attribute("loop_annotation") {
        let parts = context.dictionary(fields.into_iter().map(part));
        op.set_attribute("loop_annotation", context.loop_annotation(parts));
    }
}

/// Those attributes of `op` that this module defines.
pub fn all(op: Op<'_>) -> impl Iterator<Item = (&str, Attribute<'_>)> {
    op.attributes().into_iter().filter(|(name, _)| name.starts_with(PREFIX))
}

pub fn remove_all(op: Op<'_>) {
    all(op).for_each(|(name, _)| op.remove_attribute(name));
}
