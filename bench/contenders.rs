//! The ways in which a kernel is built.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::kernels::Kernel;
use crate::{Result, run, source_of};

const PRAGMATA: &str = env!("CARGO_BIN_EXE_pragmata");
const PEER_FLAGS: &[&str] =
    &["-O3", "-march=native", "-fno-math-errno", "-fopenmp", "-shared", "-fPIC"];

pub struct Contender {
    pub name: &'static str,
    program: &'static str,
    flags: &'static [&'static str],
    /// That of the file which it compiles.
    ending: &'static str,
}

impl Contender {
    pub const NATIVE: Self = Self {
        name: "Pragmata",
        program: PRAGMATA,
        flags: &["build", "--strict", "--cpu", "native"],
        ending: "mlir",
    };
    pub const CLONES: Self = Self {
        name: "With clones",
        flags: &["build", "--strict", "--cpu", "x86-64", "--clones", "x86-64-v3,x86-64-v4"],
        ..Self::NATIVE
    };
    pub const CLANG: Self = Self {
        name: "clang",
        program: concat!(env!("PRAGMATA_LLVM_PREFIX"), "/bin/clang"),
        flags: PEER_FLAGS,
        ending: "c",
    };
    pub const GCC: Self = Self { name: "gcc", program: "gcc", ..Self::CLANG };

    /// Leaves `kernel` as a shared library in `folder`.
    pub fn build(&self, kernel: &Kernel, folder: &Path) -> Result<PathBuf> {
        let library = folder.join(format!("{}-{}.so", kernel.name, self.name));
        let source = source_of(kernel.name).with_extension(self.ending);
        run(Command::new(self.program).args(self.flags).arg(source).arg("-o").arg(&library))?;
        Ok(library)
    }
}
