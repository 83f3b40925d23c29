//! What a command says about itself: its version, and why it failed.

use std::fmt;
use std::io::{self, Write};

pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (LLVM ", env!("PRAGMATA_LLVM_VERSION"), ")");

/// Why a command stops. The message is empty if the error was printed already.
pub struct Failure {
    pub status: u8,
    pub message: String,
}

impl Failure {
    pub fn input(message: impl ToString) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self { status: 2, message: message.to_string() }
    }
}

/// Writes a line to standard error. If that fails, there is nobody to tell.
pub fn say(line: fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "{line}");
}
