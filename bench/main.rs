//! Times each kernel against its C twin under clang and gcc. See docs/performance.md.
//!
//! Arguments select kernels by name.

mod kernels;
mod measure;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use kernels::{KERNELS, Kernel};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PEER_FLAGS: [&str; 6] =
    ["-O3", "-march=native", "-fno-math-errno", "-fopenmp", "-shared", "-fPIC"];

/// How often the compilers take turns, so that a slow spell of the machine hits them alike.
const ROUNDS: usize = 15;

/// How far results may differ. Reductions run in different orders.
const TOLERANCE: f64 = 1e-10;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    if let [flag, name, size, library, results] = &arguments[..]
        && flag == "--measure"
    {
        let kernel = KERNELS.iter().find(|kernel| kernel.name == name).ok_or("no such kernel")?;
        println!(
            "{}",
            measure::best_time(kernel, size.parse()?, library.as_ref(), results.as_ref())?
        );
        return Ok(());
    }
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
            let [ours, clang, gcc] =
                compare(kernel, size, &libraries)?.map(|seconds| seconds * 1e6);
            let ratio = clang.min(gcc) / ours;
            println!(
                "| {} | {size} | {ours:.1} | {clang:.1} | {gcc:.1} | {ratio:.2} |",
                kernel.name
            );
        }
    }
    Ok(())
}

fn output_of(command: &mut Command) -> Result<String> {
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
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/kernels").join(kernel.name);
    let libraries = ["pragmata", "clang", "gcc"].map(|name| folder.join(format!("{name}.so")));
    let mut ours = Command::new(env!("CARGO_BIN_EXE_pragmata"));
    ours.args(["build", "--cpu", "native", "--strict"]).arg(source.with_extension("mlir"));
    let peers = [concat!(env!("PRAGMATA_LLVM_PREFIX"), "/bin/clang"), "gcc"].map(|compiler| {
        let mut command = Command::new(compiler);
        command.args(PEER_FLAGS).arg(source.with_extension("c"));
        command
    });
    for (mut command, library) in [ours].into_iter().chain(peers).zip(&libraries) {
        output_of(command.arg("-o").arg(library))?;
    }
    Ok(libraries)
}

/// The best time of each library, once their results are seen to agree. Each runs in a process
/// of its own, since the idle threads of one OpenMP runtime would slow another.
fn compare(kernel: &Kernel, size: usize, libraries: &[PathBuf; 3]) -> Result<[f64; 3]> {
    let results = libraries.clone().map(|library| library.with_extension("results"));
    let mut times = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        for ((library, results), best) in libraries.iter().zip(&results).zip(&mut times) {
            let mut command = Command::new(env::current_exe()?);
            command.args(["--measure", kernel.name, &size.to_string()]).args([library, results]);
            *best = best.min(output_of(command.env("OMP_PROC_BIND", "true"))?.trim().parse()?);
        }
    }

    let read = |path| -> Result<Vec<f64>> {
        Ok(fs::read(path)?.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes)).collect())
    };
    let ours = read(&results[0])?;
    for peer in &results[1..] {
        let agree = |(ours, theirs): (&f64, f64)| (ours - theirs).abs() <= TOLERANCE * theirs.abs();
        if !ours.iter().zip(read(peer)?).all(agree) || ours.iter().all(|value| *value == 0.0) {
            return Err(
                format!("{} at n = {size} disagrees with {}", kernel.name, peer.display()).into()
            );
        }
    }
    Ok(times)
}
