//! Random C and Fortran programs with directives must print what they print under the plain compiler.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::choices::{Choices, shrink};
use crate::{campaign, shell};

/// So many programs share a file, since starting the compilers takes longer than compiling one.
const PROGRAMS: u64 = 10;

/// The longest that one failure is shrunk.
const SHRINKING: Duration = Duration::from_secs(40);

/// A C file that runs each of `programs`. The `prelude` defines `PROGRAM` and `run`.
pub fn c_file(prelude: &str, programs: &[String]) -> String {
    let (mut text, mut calls) = (prelude.to_owned(), String::new());
    for (number, program) in programs.iter().enumerate() {
        text += &format!("\nPROGRAM(program{number}) {{\n{program}}}\n");
        calls += &format!("  run(program{number});\n");
    }
    text + &format!("\nint main(void) {{\n{calls}}}\n")
}

/// One way to build a file of programs.
pub struct Build {
    pub name: &'static str,
    pub text: fn(&[String]) -> String,
    /// The compiler that gives the right answers, and ours with its flags.
    pub plain: String,
    pub ours: String,
    /// Whether to try two numbers of threads.
    pub is_threaded: bool,
}

impl Build {
    /// Returns the report.
    fn attempt(&self, programs: &[String], folder: &Path) -> Result<String, String> {
        let Self { name, text, plain, ours, is_threaded } = self;
        std::fs::write(folder.join(name), text(programs)).expect("room for a file");
        // A thread that sleeps wakes too late to take part in a race.
        let command = format!(
            "{plain} -w {name} -o plain && ./plain > expected
             {ours} -w --report {name} -o ours 2>&1
             OMP_WAIT_POLICY=active OMP_NUM_THREADS=2 timeout 20 ./ours | diff expected - >&2
             {is_threaded} || exit 0
             OMP_WAIT_POLICY=passive OMP_NUM_THREADS=7 timeout 20 ./ours | diff expected - >&2"
        );
        shell::run(&command, folder)
    }
}

type Written = (String, Vec<u64>);

pub struct Generator {
    pub program: fn(&mut Choices) -> String,
    /// The seeds take turns with these.
    pub builds: Vec<Build>,
}

impl Generator {
    /// Its programs must print on `device` what they print on the CPU.
    pub fn for_device(
        device: &str,
        name: &'static str,
        text: fn(&[String]) -> String,
        program: fn(&mut Choices) -> String,
    ) -> Self {
        let plain = if name.ends_with(".c") { "pragmata-cc" } else { "pragmata-fc" };
        let build = |flags| Build {
            name,
            text,
            plain: plain.to_owned(),
            ours: format!("source use-device {device}; {plain} --offload={device} {flags}"),
            is_threaded: false,
        };
        Self { program, builds: ["-O2", "-O0 -g", "-O3 -march=native"].map(build).into() }
    }

    /// Tries `files` files, whose reports must name each of `effects`.
    pub fn compare(&self, files: u64, effects: &[&str]) {
        let mut reports = String::new();
        campaign::run(files, |seed| {
            let seeds = (0..PROGRAMS).map(|number| Choices::seeded(seed * PROGRAMS + number));
            let (programs, tapes): (Vec<_>, Vec<_>) = seeds.map(|it| self.write(it)).unzip();
            let build = &self.builds[seed as usize % self.builds.len()];
            let folder = tempfile::tempdir().unwrap();
            let report = build
                .attempt(&programs, folder.path())
                .map_err(|first| self.explain(build, programs, tapes, &folder.keep(), &first))?;
            if reports.len() < 1 << 20 {
                reports += &report;
            }
            Ok(())
        });
        for effect in effects {
            assert!(reports.contains(effect), "no program's report says '{effect}'");
        }
    }

    fn write(&self, mut choices: Choices) -> Written {
        ((self.program)(&mut choices), choices.into_tape())
    }

    /// Leaves in `folder` the smallest file that is found to fail, and tells how it does.
    fn explain(
        &self,
        build: &Build,
        mut programs: Vec<String>,
        tapes: Vec<Vec<u64>>,
        folder: &Path,
        first: &str,
    ) -> String {
        let fails = |it: &String| build.attempt(std::slice::from_ref(it), folder).is_err();
        if let Some(culprit) = programs.iter().position(fails) {
            let (mut best, deadline) = (programs.swap_remove(culprit), Instant::now() + SHRINKING);
            shrink(tapes[culprit].clone(), |tape| {
                let (program, tape) = self.write(Choices::replaying(tape));
                let improves =
                    program.len() < best.len() && Instant::now() < deadline && fails(&program);
                improves.then(|| best = program).map(|()| tape)
            });
            programs = vec![best];
        }
        let again = build.attempt(&programs, folder).err();
        let failure = again.unwrap_or_else(|| format!("it fails only at times, such as:\n{first}"));
        let file = folder.join(build.name);
        format!("{} under {}:\n{}\n{failure}", file.display(), build.ours, programs.concat())
    }
}
