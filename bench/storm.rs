//! Whole runs of `examples/storm`, against its twins with OpenMP.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::contenders::Contender;
use crate::fortran::{CONTENDERS, Compiler};
use crate::measure::median;
use crate::{Result, run};

const ROUNDS: usize = 3;

/// The ranks, the threads of each, the cells along an edge, and the steps.
const RUNS: [[u32; 4]; 3] = [[1, 2, 48, 1500], [1, 2, 320, 30], [2, 1, 320, 30]];

/// Returns the program.
fn build(contender: Contender, folder: &Path) -> Result<PathBuf> {
    let compiler = Compiler::of(contender).expect("a compiler of Fortran");
    let (folder, mut flags) = (folder.join(contender.name()), compiler.flags().join(" "));
    for file in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/storm"))?
    {
        compiler.own_version(&file?.path(), &folder)?;
    }
    if compiler.program.ends_with("flang") {
        flags = format!("{flags} -I{}", mpi_for_flang()?);
    }
    let mut make = Command::new("make");
    make.arg(format!("FFLAGS={flags}"))
        .env("OMPI_FC", compiler.program)
        .current_dir(folder.join("own"));
    run(&mut make)?;
    Ok(folder.join("own/storm"))
}

/// The directory in which `pragmata-fc` has adapted Open MPI's module, since flang cannot read that.
fn mpi_for_flang() -> Result<String> {
    let mut wrapper = Command::new("mpif90");
    wrapper
        .env("OMPI_FC", env!("CARGO_BIN_EXE_pragmata-fc"))
        .args(["-###", "-c", "-x", "f95", "-"]);
    let log = String::from_utf8(wrapper.output()?.stderr)?;
    Ok(log.split('"').find(|word| word.contains("/mpi-")).ok_or("no MPI is adapted")?.to_owned())
}

/// The seconds that each program takes, if all print the same.
fn round(programs: &[PathBuf], [ranks, threads, edge, steps]: [u32; 4]) -> Result<Vec<f64>> {
    let mut expected = None;
    let time = |program: &PathBuf| {
        let mut command = Command::new("mpirun");
        command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n"]);
        command.arg(ranks.to_string()).arg(program).args([edge, steps].map(|it| it.to_string()));
        let start = Instant::now();
        let output = run(command.env("OMP_NUM_THREADS", threads.to_string()))?;
        match *expected.get_or_insert_with(|| output.clone()) == output {
            true => Ok(start.elapsed().as_secs_f64()),
            false => Err(format!("{} prints something else:\n{output}", program.display()).into()),
        }
    };
    programs.iter().map(time).collect()
}

pub fn tabulate(folder: &Path) -> Result<()> {
    let heads = String::from_iter(CONTENDERS.map(|each| format!(" {} (s) |", each.name())));
    println!(
        "\n| Ranks × threads | Edge |{heads} Speed |\n|---|--:|{}",
        "--:|".repeat(CONTENDERS.len() + 1)
    );
    let programs = CONTENDERS.iter().map(|it| build(*it, folder)).collect::<Result<Vec<_>>>()?;
    for settings @ [ranks, threads, edge, _] in RUNS {
        let rounds = (0..ROUNDS).map(|_| round(&programs, settings)).collect::<Result<Vec<_>>>()?;
        let time = |side| format!(" {:.2} |", median(rounds.iter().map(|round| round[side])));
        let speed = |side: usize| median(rounds.iter().map(|round| round[side] / round[0]));
        let least = (1..programs.len()).map(speed).fold(f64::INFINITY, f64::min);
        let times = String::from_iter((0..programs.len()).map(time));
        println!("| {ranks} × {threads} | {edge} |{times} {least:.2} |");
    }
    Ok(())
}
