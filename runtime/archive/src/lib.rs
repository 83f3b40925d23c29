//! The runtime as a static library for this machine. `cargo install` installs only executables, so the
//! commands carry it until a program needs it.

/// It has one object, whose only global symbols are the C interface. So a linker takes all of it or
/// nothing, and the first copy in a process serves all of its libraries.
pub const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpragmata.a"));

/// It differs between any two versions of the archive.
pub const FINGERPRINT: &str = env!("PRAGMATA_ARCHIVE_FINGERPRINT");

/// What a program that has it needs of its linker. A library that it loads later then finds the same runtime.
pub const LINKER_FLAGS: [&str; 2] =
    ["--export-dynamic-symbol=pragmata_*", "--export-dynamic-symbol=acc_*"];
