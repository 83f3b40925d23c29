//! How a running program can tell what its processor is and has.
//!
//! LLVM keeps this as code and not as tables, and the C library's version may be older than the
//! processor. So the numbers here are from the makers' manuals and from Linux's headers.

mod aarch64;
mod riscv;
mod x86;

use crate::{Architecture, Fact};

/// A number that a program can read. It is 0 where it does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// The registers count from `eax`.
    Cpuid { leaf: u32, subleaf: u32, register: usize },
    /// The x86 registers that the system saves.
    Xcr0,
    /// The x86 family times 256, plus the model.
    Model,
    /// An entry of Linux's auxiliary vector.
    Auxv(u64),
    /// Arm's `MIDR_EL1`.
    Midr,
    /// A key of Linux's `riscv_hwprobe`.
    Hwprobe(u64),
}

/// Holds if the bits of `word` under `mask` are from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub word: Word,
    pub mask: u64,
    pub low: u64,
    pub high: u64,
}

/// Holds if all the tests of one of its lists do.
pub type Probe = Vec<Vec<Test>>;

pub const HWCAP: Word = Word::Auxv(16);
const HWCAP2: Word = Word::Auxv(26);

impl Word {
    fn is(self, mask: u64, value: u64) -> Test {
        Test { word: self, mask, low: value, high: value }
    }

    fn has(self, bits: u64) -> Test {
        self.is(bits, bits)
    }

    /// The test for `feature`, if it is in a list like `aes:3 crypto:3,6` of names and their bits.
    fn flag(self, list: &str, feature: &str) -> Option<Test> {
        Some(
            self.has(
                entry(list, feature)?
                    .split(',')
                    .map(|bit| 1 << bit.parse::<u32>().expect("a bit"))
                    .sum(),
            ),
        )
    }
}

/// What follows `name:` in `list`.
fn entry<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    list.split_whitespace().find_map(|entry| entry.strip_prefix(name)?.strip_prefix(':'))
}

fn hexadecimal(text: &str) -> u64 {
    u64::from_str_radix(text, 16).expect("a hexadecimal number")
}

pub fn of(architecture: Architecture, fact: &Fact) -> Option<Probe> {
    match fact {
        Fact::Has(feature) => of_feature(architecture, feature),
        Fact::Is(processor) => of_processor(architecture, processor),
    }
}

pub(crate) fn of_feature(architecture: Architecture, feature: &str) -> Option<Probe> {
    let features = &architecture.table().features;
    let own = match architecture {
        // A hypervisor may hide any one flag, so all that the feature brings along is tested.
        Architecture::X86 => {
            return x86::feature(feature).map(|_| {
                vec![
                    features[feature]
                        .closure
                        .iter()
                        .flat_map(|each| x86::feature(each))
                        .flatten()
                        .collect(),
                ]
            });
        }
        Architecture::Aarch64 => aarch64::feature,
        Architecture::Riscv => riscv::feature,
        _ => return None,
    };
    // An old kernel may not name a feature, and yet name one that implies it.
    let implying = features.iter().filter(|(_, each)| each.closure.contains(feature));
    Some(Vec::from_iter(implying.flat_map(|(name, _)| own(name)).map(|test| vec![test])))
        .filter(|probe| !probe.is_empty())
}

fn of_processor(architecture: Architecture, name: &str) -> Option<Probe> {
    match architecture {
        Architecture::X86 => x86::processor(name),
        Architecture::Aarch64 => aarch64::processor(name),
        Architecture::Riscv => riscv::processor(name),
        _ => None,
    }
}

/// The name under which a processor can be recognised, such as `haswell` for `core-avx2`.
pub(crate) fn usual_name(architecture: Architecture, name: &str) -> &str {
    let (processors, is_known) =
        (&architecture.table().processors, |name: &str| of_processor(architecture, name).is_some());
    let mut alike = processors.iter().filter(|(other, model)| {
        !is_known(name) && processors.get(name) == Some(model) && is_known(other)
    });
    alike.next().map_or(name, |(other, _)| other)
}
