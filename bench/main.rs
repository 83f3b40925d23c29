//! Times each kernel against its twins in C and in OpenCL C. See docs/performance.md.
//!
//! Arguments select kernels by name, and `cpu` or `opencl`.

mod kernels;
mod measure;
mod opencl;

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
    let mut names = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    let devices = Vec::from_iter(names.extract_if(.., |name| name == "cpu" || name == "opencl"));
    if let Some(name) = names.iter().find(|name| KERNELS.iter().all(|kernel| kernel.name != *name))
    {
        return Err(format!("no kernel is called {name}").into());
    }
    let is_among =
        |chosen: &[String], name: &str| chosen.is_empty() || chosen.iter().any(|each| each == name);

    let folder = tempfile::tempdir()?;
    if is_among(&devices, "cpu") {
        println!(
            "| Kernel | n | Pragmata (µs) | clang (µs) | gcc (µs) | Speed against the better peer |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        for kernel in KERNELS.iter().filter(|kernel| is_among(&names, kernel.name)) {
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
    }
    if is_among(&devices, "opencl") {
        println!("\n| Kernel | n | Pragmata (µs) | OpenCL C (µs) | Speed against OpenCL C |");
        println!("|---|--:|--:|--:|--:|");
        for (name, shape, sizes) in
            opencl::KERNELS.into_iter().filter(|(name, ..)| is_among(&names, name))
        {
            for size in sizes {
                let [ours, theirs, speed] = opencl::compare(name, shape, size, folder.path())?;
                println!(
                    "| {name} | {size} | {:.0} | {:.0} | {speed:.2} |",
                    ours * 1e6,
                    theirs * 1e6
                );
            }
        }
    }
    Ok(())
}

/// The files of the kernel `name`, without their endings.
fn source_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/kernels").join(name)
}

/// Returns what `command` prints.
fn run(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(
            format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The kernel as a shared library from Pragmata, from clang and from gcc.
fn build(kernel: &Kernel, folder: &Path) -> Result<[PathBuf; 3]> {
    let source = source_of(kernel.name);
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
