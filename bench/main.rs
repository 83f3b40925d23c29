//! Times each kernel against its twins in C and in OpenCL C. See docs/performance.md.
//!
//! Arguments select kernels by name, and tables.

mod contenders;
mod kernels;
mod measure;
mod opencl;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use contenders::Contender;
use kernels::{KERNELS, Kernel};
use measure::{Comparison, compare};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TABLES: [&str; 3] = ["cpu", "clones", "opencl"];

fn main() -> Result<()> {
    let mut names = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    let tables = Vec::from_iter(names.extract_if(.., |name| TABLES.contains(&name.as_str())));
    if let Some(name) = names.iter().find(|name| KERNELS.iter().all(|kernel| kernel.name != *name))
    {
        return Err(format!("no kernel is called {name}").into());
    }
    let is_among =
        |chosen: &[String], name: &str| chosen.is_empty() || chosen.iter().any(|each| each == name);

    let folder = tempfile::tempdir()?;
    let kernels = Vec::from_iter(KERNELS.iter().filter(|kernel| is_among(&names, kernel.name)));
    if is_among(&tables, "cpu") {
        let contenders = [Contender::NATIVE, Contender::CLANG, Contender::GCC];
        tabulate(&kernels, &contenders, "the better peer", folder.path())?;
    }
    if is_among(&tables, "clones") {
        tabulate(
            &kernels,
            &[Contender::CLONES, Contender::NATIVE],
            "`--cpu native`",
            folder.path(),
        )?;
    }
    if is_among(&tables, "opencl") {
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

/// Prints the time of each contender, and the speed of the first against the best of the others.
fn tabulate(
    kernels: &[&Kernel],
    contenders: &[Contender],
    against: &str,
    folder: &Path,
) -> Result<()> {
    let heads = String::from_iter(contenders.iter().map(|each| format!(" {} (µs) |", each.name)));
    println!("\n| Kernel | n |{heads} Speed against {against} |");
    println!("|---|--:|{}--:|", "--:|".repeat(contenders.len()));
    for kernel in kernels {
        let libraries =
            contenders.iter().map(|each| each.build(kernel, folder)).collect::<Result<Vec<_>>>()?;
        for size in kernel.sizes {
            let Comparison { seconds, speed } = compare(kernel, size, &libraries)?;
            let times =
                String::from_iter(seconds.iter().map(|seconds| format!(" {:.1} |", seconds * 1e6)));
            println!("| {} | {size} |{times} {speed:.2} |", kernel.name);
        }
    }
    Ok(())
}
