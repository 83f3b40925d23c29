//! Finds the LLVM that `mlir-sys` will link, or says what to install. Having no dependencies, this
//! runs before the crates that would fail with less to say.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";

/// One file from each package that the build needs, relative to LLVM's prefix.
const REQUIRED: [(&str, &str); 5] = [
    ("include/llvm/IR/Module.h", "llvm-22-dev"),
    ("include/mlir/IR/OpBase.td", "libmlir-22-dev"),
    ("bin/mlir-tblgen", "mlir-22-tools"),
    ("bin/clang++", "clang-22"),
    ("lib/libPolly.a", "libpolly-22-dev"),
];

fn main() {
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let config = env::var_os(PREFIX_VARIABLE)
        .map_or("llvm-config".into(), |prefix| Path::new(&prefix).join("bin/llvm-config"));
    let ask = |flag| match Command::new(&config).arg(flag).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        Err(error) => give_up(&format!("cannot run {}: {error}", config.display())),
    };
    let version = ask("--version");
    if !version.starts_with("22.") {
        give_up(&format!("{} is LLVM {version}", config.display()));
    }
    let prefix = PathBuf::from(ask("--prefix"));
    for (file, package) in REQUIRED {
        if !prefix.join(file).exists() {
            let prefix = prefix.display();
            give_up(&format!("{prefix} has no {file} (Debian's {package})"));
        }
    }
    println!("cargo::rustc-env=PRAGMATA_LLVM_VERSION={version}");
    println!("cargo::rustc-env=PRAGMATA_LLVM_PREFIX={}", prefix.display());
}

fn give_up(reason: &str) -> ! {
    eprintln!(
        "Pragmata needs LLVM and MLIR 22, but {reason}.\n\
         On Debian, `./dev setup` installs them. Elsewhere, install LLVM, MLIR, Clang, Polly and \
         OpenMP 22 with their static libraries, and set {PREFIX_VARIABLE} and TABLEGEN_220_PREFIX \
         to the output of `llvm-config --prefix`."
    );
    exit(1)
}
