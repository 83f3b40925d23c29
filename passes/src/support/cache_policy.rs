//! Cache policies, which travel as marks on the locations of accesses.

use melior::Context;
use pragmata_dialects::cache::{Control, policies_for};
use pragmata_dialects::prelude::*;

const MARK: &str = "cache";

/// The decorations of SPV_INTEL_cache_controls for loads and for stores.
const DECORATIONS: [u32; 2] = [6442, 6443];

/// What one directive asks of one cache level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Policy {
    /// The directive's row in the report.
    pub id: i64,
    /// Which operand of a call it is for.
    pub operand: usize,
    pub writes: bool,
    pub level: u32,
    /// As the SPIR-V extension numbers the controls of loads, or of stores.
    pub number: u32,
}

impl Policy {
    pub fn new(id: i64, Control { access, level, policy }: Control<'_>) -> Self {
        let number = policies_for(access.writes)
            .iter()
            .position(|known| *known == policy)
            .expect("a verified policy");
        Self { id, operand: access.operand, writes: access.writes, level, number: number as u32 }
    }

    pub fn name(self) -> &'static str {
        policies_for(self.writes)[self.number as usize]
    }

    /// The number of its SPIR-V decoration, and the operands.
    pub fn decoration(self) -> [u32; 3] {
        [DECORATIONS[usize::from(self.writes)], self.level, self.number]
    }

    pub fn mark<'c>(self, context: &'c Context, location: Location<'c>) -> Location<'c> {
        let fields = [
            self.id,
            self.operand as i64,
            self.writes.into(),
            self.level.into(),
            self.number.into(),
        ];
        location.with_mark(context, MARK, context.array(fields.map(|field| context.integer(field))))
    }

    fn decode(mark: Attribute<'_>) -> Option<Self> {
        let fields: Option<Vec<_>> = mark.as_array()?.iter().map(|it| it.as_integer()).collect();
        let [id, operand, writes, level, number] = fields?[..] else { return None };
        let (operand, writes) = (operand as usize, writes != 0);
        let policy = Self { id, operand, writes, level: level as u32, number: number as u32 };
        ((number as usize) < policies_for(writes).len()).then_some(policy)
    }
}

/// The policies that `location` is marked with, in written order.
pub fn policies(location: Location<'_>) -> Vec<Policy> {
    location.marks(MARK).into_iter().rev().filter_map(Policy::decode).collect()
}

pub fn is_controlled(op: Op<'_>) -> bool {
    !policies(op.location()).is_empty()
}

pub fn bypasses(policy: &Policy) -> bool {
    matches!(policy.name(), "uncached" | "streaming")
}

/// LLVM's locality for a prefetch: 3 keeps the data in the closest cache, and 0 in none.
pub fn locality(policies: &[Policy]) -> i64 {
    let closest =
        policies.iter().filter(|policy| !bypasses(policy)).map(|policy| policy.level).min();
    closest.map_or(if policies.is_empty() { 3 } else { 0 }, |level| 3 - i64::from(level.min(2)))
}
