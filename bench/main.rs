//! Times each kernel against its twins in C, Fortran and OpenCL C. See docs/performance.md.
//!
//! Arguments select kernels by name, and tables.

mod arrays;
mod chart;
mod compiling;
mod contenders;
mod fortran;
mod kernels;
mod measure;
mod opencl;
mod pinning;
mod storm;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use contenders::Contender::{
    self, Auto, Clang, Clones, Gcc, Mlir, OpenBlas, OpenBlasParallel, Polly, PollyParallel,
    Pragmata, PragmataCc, Undirected,
};
use kernels::{DIRECTIVES, FORTRAN, Kernel, NESTS, PRODUCTS, SET_ASIDE, TUNED};
use measure::{Comparison, compare, median};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TABLES: &[&str] = &[
    "cpu",
    "auto",
    "plain",
    "plain-threads",
    "tiny",
    "tiny-threads",
    "blas",
    "blas-threads",
    "clones",
    "c",
    "c-mlir",
    "opencl",
    "fortran",
    "storm",
    "models",
    "compiling",
    "compiling-c",
    "compiling-fortran",
];
const COMPILERS: &[Contender] = &[Pragmata, Clang, Polly, Gcc, Mlir];

fn main() -> Result<()> {
    let mut names = Vec::from_iter(env::args().skip(1).filter(|argument| argument != "--bench"));
    let tables = Vec::from_iter(names.extract_if(.., |name| TABLES.contains(&name.as_str())));
    let all = [&DIRECTIVES[..], &NESTS, &TUNED, &SET_ASIDE, &PRODUCTS, &FORTRAN].concat();
    if let Some(name) = names.iter().find(|name| all.iter().all(|kernel| kernel.name != *name)) {
        return Err(format!("no kernel is called {name}").into());
    }
    let is_among =
        |chosen: &[String], name: &str| chosen.is_empty() || chosen.iter().any(|each| each == name);

    let folder = tempfile::tempdir()?;
    let with_twins = Vec::from_iter(DIRECTIVES.into_iter().chain(NESTS));
    let tiny = Vec::from_iter(
        TUNED.into_iter().chain(SET_ASIDE).map(|it| Kernel { sizes: &[7, 25], ..it }),
    );
    let comparisons: [(_, &[Kernel], _); 15] = [
        ("cpu", &DIRECTIVES, COMPILERS),
        ("auto", &NESTS, COMPILERS),
        ("plain", &TUNED, &[PragmataCc, Clang, Polly, Gcc]),
        ("plain", &SET_ASIDE, &[PragmataCc, Clang, Polly, Gcc]),
        ("plain-threads", &TUNED, &[Auto, Clang, Polly, PollyParallel, Gcc]),
        ("plain-threads", &SET_ASIDE, &[Auto, Clang, Polly, PollyParallel, Gcc]),
        ("tiny-threads", &tiny, &[Auto, Undirected]),
        ("blas-threads", &PRODUCTS[1..], &[Auto, Pragmata, OpenBlasParallel, OpenBlas]),
        ("tiny", &tiny, &[PragmataCc, Undirected]),
        ("blas", &PRODUCTS, &[Pragmata, OpenBlas]),
        ("clones", &DIRECTIVES, &[Clones, Pragmata]),
        ("c", &DIRECTIVES, &[PragmataCc, Clang, Gcc]),
        ("c", &NESTS, &[PragmataCc, Clang, Gcc]),
        ("c-mlir", &with_twins, &[PragmataCc, Pragmata]),
        ("fortran", &FORTRAN, &fortran::CONTENDERS),
    ];
    let mut in_source = Vec::new();
    for (table, kernels, contenders) in
        comparisons.into_iter().filter(|(table, ..)| is_among(&tables, table))
    {
        let chosen = Vec::from_iter(kernels.iter().filter(|kernel| is_among(&names, kernel.name)));
        if chosen.is_empty() {
            continue;
        }
        println!("\n{table}:");
        let speeds = tabulate(&chosen, contenders, folder.path())?;
        if table == "fortran" || table == "c" && kernels[0].name == DIRECTIVES[0].name {
            in_source.extend(speeds);
        }
    }
    if names.is_empty() && is_among(&tables, "c") && is_among(&tables, "fortran") {
        println!("\nOpenACC in C and in Fortran together: {}", summary(&in_source));
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed.svg");
        std::fs::write(file, chart::draw(&in_source))?;
    }
    if is_among(&tables, "opencl") {
        println!("\n| Kernel | n | Pragmata (µs) | OpenCL C (µs) | Speed |\n|---|--:|--:|--:|--:|");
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
    if is_among(&tables, "storm") && names.is_empty() {
        storm::tabulate(folder.path())?;
    }
    if is_among(&tables, "models") && names.is_empty() {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/models.py");
        print!("{}", run(Command::new("python3").arg(script).arg(contenders::PRAGMATA))?);
    }
    if is_among(&tables, "compiling") && names.is_empty() {
        compiling::against_stock_tools(folder.path())?;
        compiling::as_programs_grow(folder.path())?;
    }
    if is_among(&tables, "compiling-c") && names.is_empty() {
        compiling::against_clang(folder.path())?;
    }
    if is_among(&tables, "compiling-fortran") && names.is_empty() {
        compiling::against_flang(folder.path())?;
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
/// Returns those speeds.
fn tabulate(
    kernels: &[&Kernel],
    contenders: &[Contender],
    folder: &Path,
) -> Result<Vec<(String, f64)>> {
    let mut speeds = Vec::new();
    let heads = String::from_iter(contenders.iter().map(|each| format!(" {} (µs) |", each.name())));
    println!("\n| Kernel | n |{heads} Speed |\n|---|--:|{}--:|", "--:|".repeat(contenders.len()));
    for kernel in kernels {
        for size in kernel.sizes {
            let is_static = kernel.can_be_static && *size == kernel.sizes[0];
            let Comparison { seconds, speed } =
                compare(kernel, *size, is_static, contenders, folder)?;
            let times =
                String::from_iter(seconds.iter().map(|seconds| {
                    format!(" {:.1$} |", seconds * 1e6, usize::from(*seconds < 1e-4))
                }));
            let size = format!("{size}{}", if is_static { ", static" } else { "" });
            println!("| {} | {size} |{times} {speed:.2} |", kernel.name);
            speeds.push((format!("{}, n = {size}", kernel.name), speed));
        }
    }
    println!("\n{}", summary(&speeds));
    Ok(speeds)
}

fn summary(speeds: &[(String, f64)]) -> String {
    let mean =
        (speeds.iter().map(|(_, speed)| speed.ln()).sum::<f64>() / speeds.len() as f64).exp();
    let middle = median(speeds.iter().map(|(_, speed)| *speed));
    let (row, lowest) =
        speeds.iter().min_by(|one, other| one.1.total_cmp(&other.1)).expect("a row");
    format!(
        "The geometric mean is {mean:.2}, the median {middle:.2} and the lowest speed {lowest:.2} ({row})."
    )
}
