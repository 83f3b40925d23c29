//! Serializes a `spirv.module` to its binary form.

use pragmata_dialects::prelude::*;

use super::module::PARTIAL_COUNTS;

const HEADER_WORDS: usize = 5;
const LOOP_MERGE: u32 = 246;
const PARTIAL_COUNT: u32 = 0x100;

/// The `spirv.module` in `root`, or no words if there is none.
pub fn serialize(root: Op<'_>) -> Result<Vec<u32>, Reported> {
    let Some(module) = root.find_all(spirv::ModuleOp).pop() else { return Ok(Vec::new()) };
    let common = module.serialize_spirv().ok_or(Reported)?;
    let counts =
        module.attribute(PARTIAL_COUNTS).and_then(|list| list.as_array()).unwrap_or_default();
    let mut counts = counts.into_iter().filter_map(|count| count.as_integer());

    // Upstream writes `PartialCount` without its number, which no driver survives.
    let (header, mut rest) = common.split_at(HEADER_WORDS);
    let mut whole = header.to_vec();
    while let Some(first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at((first >> 16) as usize);
        let count = (first & 0xffff == LOOP_MERGE && instruction[3] & PARTIAL_COUNT != 0)
            .then(|| counts.next().unwrap_or(1) as u32);
        whole.push(first + (u32::from(count.is_some()) << 16));
        whole.extend(instruction[1..].iter().copied().chain(count));
    }
    Ok(whole)
}
