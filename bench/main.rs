//! Times each kernel against its C twin under clang and gcc. See docs/performance.md.
//!
//! Arguments select kernels by name.

mod kernels;
mod measure;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use kernels::{KERNELS, Kernel};
use measure::{Comparison, compare};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PEER_FLAGS: [&str; 6] =
    ["-O3", "-march=native", "-fno-math-errno", "-fopenmp", "-shared", "-fPIC"];

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    if let Some(name) =
        arguments.iter().find(|name| KERNELS.iter().all(|kernel| kernel.name != *name))
    {
        return Err(format!("no kernel is called {name}").into());
    }

    let folder = tempfile::tempdir()?;
    println!(
        "| Kernel | n | Pragmata (µs) | clang (µs) | gcc (µs) | Speed against the better peer |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for kernel in
        KERNELS.iter().filter(|k| arguments.is_empty() || arguments.iter().any(|a| a == k.name))
    {
        let libraries = build(kernel, folder.path())?;
        for size in kernel.sizes {
            let Comparison { seconds, speed } = compare(kernel, size, &libraries)?;
            let [ours, clang, gcc] = seconds.map(|seconds| seconds * 1e6);
            println!(
                "| {} | {size} | {ours:.1} | {clang:.1} | {gcc:.1} | {speed:.2} |",
                kernel.name
            );
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(
            format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(())
}

/// The kernel as a shared library from Pragmata, from clang and from gcc.
fn build(kernel: &Kernel, folder: &Path) -> Result<[PathBuf; 3]> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/kernels").join(kernel.name);
    let libraries =
        ["pragmata", "clang", "gcc"].map(|name| folder.join(format!("{}-{name}.so", kernel.name)));
    let mut ours = Command::new(env!("CARGO_BIN_EXE_pragmata"));
    ours.args(["build", "--cpu", "native", "--strict"]).arg(source.with_extension("mlir"));
    let peers = [concat!(env!("PRAGMATA_LLVM_PREFIX"), "/bin/clang"), "gcc"].map(|compiler| {
        let mut command = Command::new(compiler);
        command.args(PEER_FLAGS).arg(source.with_extension("c"));
        command
    });
    for (mut command, library) in [ours].into_iter().chain(peers).zip(&libraries) {
        run(command.arg("-o").arg(library))?;
    }
    Ok(libraries)
}
