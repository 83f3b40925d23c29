//! Random C programs with OpenACC and loop pragmas.

mod directives;
mod expressions;
mod nest;

use self::nest::Writer;
use crate::sources::{Build, Generator, c_file};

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
    c_file(include_str!("prelude.h"), programs)
}

pub fn programs_print_what_they_print_under_clang() {
    let build = |flags| Build {
        name: "case.c",
        text: file_of,
        plain: "clang".to_owned(),
        ours: format!("pragmata-cc {flags}"),
        is_threaded: true,
    };
    Generator { program: Writer::program, builds: FLAGS.map(build).into() }.compare(
        12,
        &["gangs share", "vectorized with", "is inferred", "tested at run time", "refused"],
    );
}

/// The arrays that are reached through pointers.
const DATA: &str = "#pragma acc data copy(words, reals)
#pragma acc data copyin(rows[0 : SIDE][0 : SIDE], h[0 : 1], h->p[0 : 1], h->q[0 : 1])
";

pub fn loops_agree_on_a_device(device: &str) {
    let program = |choices: &mut _| loop {
        let mut text = Writer::program(choices);
        // A construct that runs on the host would not see that data.
        if let Some(start) = text.find("#pragma acc").filter(|_| !text.contains("if(m > 3)")) {
            text.insert_str(start, DATA);
            return text.replace("places[step : m]", "places");
        }
    };
    Generator::for_device(device, "case.c", file_of, program).compare(1, &["on a device"]);
}
