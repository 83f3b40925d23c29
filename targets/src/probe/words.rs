//! The words in which a processor describes itself, and tests of their bits.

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
pub const HWCAP2: Word = Word::Auxv(26);

impl Word {
    pub(super) fn is(self, mask: u64, value: u64) -> Test {
        Test { word: self, mask, low: value, high: value }
    }

    pub(super) fn has(self, bits: u64) -> Test {
        self.is(bits, bits)
    }

    /// The test for `feature`, if it is in a list like `aes:3 crypto:3,6` of names and their bits.
    pub(super) fn flag(self, list: &str, feature: &str) -> Option<Test> {
        let bits = entry(list, feature)?.split(',');
        Some(self.has(bits.map(|bit| 1 << bit.parse::<u32>().expect("a bit")).sum()))
    }
}

/// What follows `name:` in `list`.
pub fn entry<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    list.split_whitespace().find_map(|entry| entry.strip_prefix(name)?.strip_prefix(':'))
}

pub fn hexadecimal(text: &str) -> u64 {
    u64::from_str_radix(text, 16).expect("a hexadecimal number")
}
