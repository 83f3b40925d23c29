//! Reads what a SPIR-V module needs, and takes out the hints that a device would not understand.

use std::collections::HashSet;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

const EXTENSION: u32 = 10;
const ENTRY_POINT: u32 = 15;
const CAPABILITY: u32 = 17;
const VARIABLE: u32 = 59;
const DECORATE: u32 = 71;
const LOOP_MERGE: u32 = 246;

const INPUT: u32 = 1;
const SUBGROUP_ARITHMETIC: u32 = 63;
const CACHE_CONTROLS: u32 = 6441;
const CACHE_DECORATIONS: [u32; 2] = [6442, 6443];
/// The loop controls `Unroll` and `DontUnroll`, which every version has.
const PLAIN_CONTROLS: u32 = 3;

/// A SPIR-V capability that some devices lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Float16 = 9,
    Float64 = 10,
    Int64Atomics = 12,
    Int16 = 22,
    Int8 = 39,
}

impl Capability {
    pub const ALL: [Self; 5] =
        [Self::Float16, Self::Float64, Self::Int64Atomics, Self::Int16, Self::Int8];

    /// As feature predicates name it.
    pub fn feature(self) -> &'static str {
        match self {
            Self::Float16 => "fp16",
            Self::Float64 => "fp64",
            Self::Int64Atomics => "int64-atomics",
            Self::Int16 => "int16",
            Self::Int8 => "int8",
        }
    }

    pub fn declared_in(code: &[u8]) -> impl Iterator<Item = Self> {
        let declared = capabilities(code);
        Self::ALL.into_iter().filter(move |each| declared.contains(&(*each as u32)))
    }
}

/// None if `code` is no SPIR-V.
fn capabilities(code: &[u8]) -> Vec<u32> {
    let module = Some(words(code)).filter(|all| all.first() == Some(&MAGIC)).unwrap_or_default();
    let declarations = instructions(&module).take_while(|(opcode, _)| *opcode == CAPABILITY);
    declarations.map(|(_, operands)| operands[0]).collect()
}

pub fn uses_subgroups(code: &[u8]) -> bool {
    capabilities(code).contains(&SUBGROUP_ARITHMETIC)
}

pub fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// Each opcode with its operands.
fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (first, operands) = rest.split_off(..(rest.first()? >> 16) as usize)?.split_first()?;
        Some((first & 0xffff, operands))
    })
}

/// An OpenCL `module` for a device that takes versions up to 1.`minor`.
pub fn adapt(module: &[u32], minor: u32, has_cache_controls: bool) -> Vec<u32> {
    let mut all = module[..HEADER_WORDS].to_vec();
    all[1] = all[1].min(1 << 16 | minor << 8);
    let is_older = all[1] < module[1];
    let variables = instructions(module).filter(|(opcode, _)| *opcode == VARIABLE);
    let inputs =
        HashSet::<_>::from_iter(variables.filter(|(_, it)| it[2] == INPUT).map(|it| it.1[1]));
    for (opcode, operands) in instructions(module) {
        let operands = match (opcode, operands) {
            // Our modules for OpenCL have no other extension.
            (EXTENSION, _) | (CAPABILITY, [CACHE_CONTROLS]) if !has_cache_controls => continue,
            (DECORATE, [_, kind, ..])
                if !has_cache_controls && CACHE_DECORATIONS.contains(kind) =>
            {
                continue;
            }
            (LOOP_MERGE, &[merge, latch, controls, ..]) if is_older => {
                vec![merge, latch, controls & PLAIN_CONTROLS]
            }
            // Before 1.4, only inputs follow the name.
            (ENTRY_POINT, [_, _, name @ ..]) if is_older && minor < 4 => {
                let length = name.iter().take_while(|word| *word >> 24 != 0).count() + 1;
                let (head, listed) = operands.split_at(2 + length);
                head.iter().chain(listed.iter().filter(|id| inputs.contains(id))).copied().collect()
            }
            _ => operands.to_vec(),
        };
        all.push((operands.len() as u32 + 1) << 16 | opcode);
        all.extend(operands);
    }
    all
}

#[cfg(test)]
mod tests {
    use crate::drivers::spirv::*;

    fn module(minor: u32, all: &[(u32, &[u32])]) -> Vec<u32> {
        let encode = |(opcode, rest): &(u32, &[u32])| {
            [&[(rest.len() as u32 + 1) << 16 | opcode], *rest].concat()
        };
        let header = [MAGIC, 1 << 16 | minor << 8, 0, 99, 0];
        header.into_iter().chain(all.iter().flat_map(encode)).collect()
    }

    #[test]
    fn a_module_loses_only_what_its_device_lacks() {
        let variables = [(VARIABLE, &[1, 7, INPUT][..]), (VARIABLE, &[2, 8, 4])];
        let new = [
            (CAPABILITY, &[CACHE_CONTROLS][..]),
            (EXTENSION, &[0]),
            (ENTRY_POINT, &[6, 5, 0x6b, 7, 8]),
            (DECORATE, &[9, 6442, 0, 1]),
            (LOOP_MERGE, &[3, 4, 0x100, 4]),
        ];
        let old = [(ENTRY_POINT, &[6, 5, 0x6b, 7][..]), (LOOP_MERGE, &[3, 4, 0])];
        let whole = module(4, &[&new[..], &variables].concat());
        assert_eq!(adapt(&whole, 6, true), whole);
        assert_eq!(adapt(&whole, 2, false), module(2, &[&old[..], &variables].concat()));
    }
}
