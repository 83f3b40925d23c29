//! Random C programs with OpenACC and loop pragmas.

mod directives;
mod expressions;
mod nest;

use self::nest::Writer;
use crate::sources::{Build, Generator};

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

pub fn programs_print_what_they_print_under_clang() {
    let build = |flags| Build {
        name: "case.c",
        text: file_of,
        plain: "clang",
        ours: format!("pragmata-cc {flags}"),
        is_threaded: true,
    };
    Generator { program: Writer::program, builds: FLAGS.map(build).into() }.compare(
        12,
        &["gangs share", "vectorized with", "is inferred", "tested at run time", "refused"],
    );
}
