//! The functions by which the host part of a program drives a device.
//!
//! Their arguments are all 64-bit integers, and a list is the address and the number of its words.

/// `(site, list)` starts a data region. For each variable the list has its [`Motion`], the address
/// and the size of its first element, its rank, and a size and a stride in bytes for each dimension.
pub const ENTER: &str = "pragmata.enter";

/// `()` ends the innermost data region.
pub const EXIT: &str = "pragmata.exit";

/// `(kernel, gangs, list)` starts a kernel after those before it. The list has a word for each argument: the
/// bits of a scalar, the host address of a buffer's first element or of a memref's base, or the
/// bytes of scratch for one gang.
pub const LAUNCH: &str = "pragmata.launch";

/// `()` waits for every kernel and every copy.
pub const WAIT: &str = "pragmata.wait";

/// What a data region does with the elements of a variable that are not on the device already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Motion {
    pub copies_in: bool,
    pub copies_out: bool,
    pub zeroes: bool,
    /// There must be no such elements.
    pub is_present: bool,
}

impl Motion {
    pub fn to_word(self) -> i64 {
        let flags = [self.copies_in, self.copies_out, self.zeroes, self.is_present];
        flags.into_iter().rev().fold(0, |word, flag| word << 1 | i64::from(flag))
    }

    pub fn from_word(word: i64) -> Self {
        let [copies_in, copies_out, zeroes, is_present] = [1, 2, 4, 8].map(|bit| word & bit != 0);
        Self { copies_in, copies_out, zeroes, is_present }
    }
}
