//! The Fortran examples, against their OpenMP twins under flang and against gfortran's OpenACC.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::contenders::PRAGMATA;
use crate::measure::median;
use crate::{Result, run};

const FLANG: &str = concat!(env!("PRAGMATA_LLVM_PREFIX"), "/bin/flang");
const ROUNDS: usize = 9;

/// Each example, with its points along an edge and its steps: in the caches, and then beyond them.
const EXAMPLES: [(&str, [[u32; 2]; 2]); 2] =
    [("jacobi", [[200, 8000], [3000, 40]]), ("conjugate-gradient", [[250, 400], [1500, 60]])];

/// OpenACC's words, and OpenMP's for the same.
const SPELLINGS: [(&str, &str); 3] = [
    ("!$acc parallel loop gang vector", "!$omp parallel do simd"),
    ("!$acc parallel loop gang", "!$omp parallel do"),
    ("!$acc loop vector", "!$omp simd"),
];

/// Data directives stay, and are comments to OpenMP.
fn twin(source: &str) -> String {
    let line = |line: &str| {
        let line = line.split(" present(").next().unwrap_or(line).to_owned();
        SPELLINGS.iter().fold(line, |line, (ours, theirs)| line.replace(ours, theirs)) + "\n"
    };
    source.lines().map(line).collect()
}

fn build(name: &str, folder: &Path) -> Result<[PathBuf; 3]> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../examples/{name}.f90"));
    let translated = folder.join("twin.f90");
    std::fs::write(&translated, twin(&std::fs::read_to_string(&source)?))?;
    let library = concat!("-Wl,-rpath,", env!("PRAGMATA_LLVM_PREFIX"), "/lib");
    let builds = [
        (PRAGMATA, &["build", "--strict", "--cpu", "native", "-ffp-contract=fast"][..], &source),
        (FLANG, &["-O3", "-march=native", "-fopenmp", library], &translated),
        ("gfortran", &["-O3", "-march=native", "-fopenacc"], &source),
    ];
    let programs = ["ours", "flang", "gfortran"].map(|name| folder.join(name));
    for ((compiler, flags, source), program) in builds.into_iter().zip(&programs) {
        run(Command::new(compiler)
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(program)
            .current_dir(folder))?;
    }
    Ok(programs)
}

/// The seconds that each program takes, if all print the same.
fn round(programs: &[PathBuf], arguments: [u32; 2]) -> Result<Vec<f64>> {
    let mut expected = None;
    let time = |program: &PathBuf| {
        let start = Instant::now();
        let output = run(Command::new(program).args(arguments.map(|number| number.to_string())))?;
        match *expected.get_or_insert_with(|| output.clone()) == output {
            true => Ok(start.elapsed().as_secs_f64()),
            false => Err(format!("{} prints something else:\n{output}", program.display()).into()),
        }
    };
    programs.iter().map(time).collect()
}

pub fn tabulate(folder: &Path) -> Result<()> {
    println!(
        "\n| Example | n | Pragmata (ms) | flang (ms) | gfortran (ms) | Against flang | Against gfortran |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (name, sizes) in EXAMPLES {
        let programs = build(name, folder)?;
        for arguments in sizes {
            let rounds =
                (0..ROUNDS).map(|_| round(&programs, arguments)).collect::<Result<Vec<_>>>()?;
            let [ours, flang, gfortran] =
                [0, 1, 2].map(|side| 1e3 * median(rounds.iter().map(|round| round[side])));
            let [first, second] =
                [1, 2].map(|side| median(rounds.iter().map(|round| round[side] / round[0])));
            println!(
                "| {name} | {} | {ours:.0} | {flang:.0} | {gfortran:.0} | {first:.2} | {second:.2} |",
                arguments[0]
            );
        }
    }
    Ok(())
}
