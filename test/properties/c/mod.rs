//! Random C programs with directives must print what they print under plain clang.

mod directives;
mod expressions;
mod nest;

use std::path::Path;
use std::time::{Duration, Instant};

use self::nest::Writer;
use crate::choices::{Choices, shrink};
use crate::{campaign, shell};

/// So many programs share a file, since starting the compilers takes longer than compiling one.
const PROGRAMS: u64 = 10;

/// The longest that one failure is shrunk.
const SHRINKING: Duration = Duration::from_secs(40);

const FLAGS: [&str; 7] = [
    "-O2 -march=native",
    "-O0",
    "-O3 -march=native -g",
    "-O2",
    "-O0 -g",
    "-O1 -fwrapv -fno-strict-aliasing",
    "-O3 -march=native -xc++",
];

fn file_of(programs: &[String]) -> String {
    let mut text = include_str!("prelude.h").to_owned();
    let mut calls = String::new();
    for (number, program) in programs.iter().enumerate() {
        text += &format!("\nPROGRAM(program{number}) {{\n{program}}}\n");
        calls += &format!("  run(program{number});\n");
    }
    text + &format!("\nint main(void) {{\n{calls}}}\n")
}

/// Returns the report.
fn attempt(programs: &[String], flags: &str, folder: &Path) -> Result<String, String> {
    std::fs::write(folder.join("case.c"), file_of(programs)).expect("room for a file");
    // A thread that sleeps wakes too late to take part in a race.
    let command = format!(
        "clang -w case.c -o plain && ./plain > expected
         pragmata-cc -w {flags} --report case.c -o ours 2>&1
         OMP_WAIT_POLICY=active OMP_NUM_THREADS=2 timeout 20 ./ours | diff expected - >&2
         OMP_WAIT_POLICY=passive OMP_NUM_THREADS=7 timeout 20 ./ours | diff expected - >&2"
    );
    shell::run(&command, folder)
}

fn write(mut choices: Choices) -> (String, Vec<u64>) {
    (Writer::program(&mut choices), choices.into_tape())
}

pub fn programs_print_what_they_print_under_clang() {
    let mut reports = String::new();
    campaign::run(12, |seed| {
        let written = (0..PROGRAMS).map(|number| write(Choices::seeded(seed * PROGRAMS + number)));
        let (programs, tapes): (Vec<_>, Vec<_>) = written.unzip();
        let (flags, folder) = (FLAGS[seed as usize % FLAGS.len()], tempfile::tempdir().unwrap());
        let outcome = attempt(&programs, flags, folder.path());
        let report =
            outcome.map_err(|first| explain(programs, tapes, flags, &folder.keep(), &first))?;
        if reports.len() < 1 << 20 {
            reports += &report;
        }
        Ok(())
    });
    for effect in ["gangs share", "vectorized with", "is inferred", "tested at run time", "refused"]
    {
        assert!(reports.contains(effect), "no program's report says '{effect}'");
    }
}

/// Leaves in `folder` the smallest file that is found to fail, and tells how it does.
fn explain(
    mut programs: Vec<String>,
    tapes: Vec<Vec<u64>>,
    flags: &str,
    folder: &Path,
    first: &str,
) -> String {
    let fails = |program: &String| attempt(std::slice::from_ref(program), flags, folder).is_err();
    if let Some(culprit) = programs.iter().position(fails) {
        let (mut best, deadline) = (programs.swap_remove(culprit), Instant::now() + SHRINKING);
        shrink(tapes[culprit].clone(), |tape| {
            let (program, tape) = write(Choices::replaying(tape));
            let improves =
                program.len() < best.len() && Instant::now() < deadline && fails(&program);
            improves.then(|| best = program).map(|()| tape)
        });
        programs = vec![best];
    }
    let again = attempt(&programs, flags, folder).err();
    let failure = again.unwrap_or_else(|| format!("it fails only at times, such as:\n{first}"));
    format!("{}/case.c under {flags}:\n{}\n{failure}", folder.display(), programs.concat())
}
