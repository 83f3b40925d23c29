//! The shared libraries of LLVM that a program may need.

use std::path::{Path, PathBuf};

use crate::error::Error;

/// The OpenMP runtime, conversions for 16-bit floats, and helpers like `rtclock` and
/// `printMemrefF32` for programs that were written for `mlir-runner`.
const NAMES: [&str; 4] = [
    "libomp.so",
    "libmlir_float16_utils.so",
    "libmlir_c_runner_utils.so",
    "libmlir_runner_utils.so",
];

pub fn dir() -> PathBuf {
    Path::new(env!("PRAGMATA_LLVM_PREFIX")).join("lib")
}

/// Those that are installed, cheapest to load first.
pub fn installed() -> Vec<PathBuf> {
    NAMES.iter().map(|name| dir().join(name)).filter(|path| path.exists()).collect()
}

/// The error for `symbols`, which no library defines.
pub fn undefined(symbols: Vec<String>) -> Error {
    let advice = "threads need LLVM's OpenMP runtime; install libomp-22-dev";
    match symbols.iter().any(|symbol| symbol.starts_with("__kmpc_")) {
        true => Error::library(&dir().join(NAMES[0]), advice),
        false => Error::Undefined(symbols),
    }
}
