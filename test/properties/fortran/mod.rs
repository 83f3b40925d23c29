//! Random Fortran programs with OpenACC, hints, DO CONCURRENT and array syntax.

mod arrays;
mod directives;
mod expressions;
mod forms;
mod nest;
mod statements;

use self::nest::Writer;
use crate::sources::{Build, Generator};

const FLAGS: [&str; 8] = [
    "-O2 -march=native",
    "-O0",
    "-O3 -march=native -g",
    "-O2",
    "-O0 -g",
    "-O1 -fstack-arrays",
    "-O3 -march=native -stdpar",
    "-O2 -march=native --auto",
];

fn file_of(programs: &[String]) -> String {
    let (mut procedures, mut calls) = (String::new(), String::new());
    for (number, program) in programs.iter().enumerate() {
        procedures += &format!(
            "subroutine program{number}(a, b, x, y, p, q, h, m, n, step, result, bias, extra)\n\
             {}{program}end subroutine\n",
            include_str!("declarations.inc")
        );
        calls += &format!("call run(program{number})\n");
    }
    let prelude =
        include_str!("prelude.inc").replace("ARGUMENTS\n", include_str!("declarations.inc"));
    format!(
        "{prelude}module programs\nuse shared\nimplicit none\ncontains\n{procedures}end module\n\
         use programs\n{calls}end\n"
    )
}

pub fn programs_print_what_they_print_under_flang() {
    let build = |turn: usize| {
        let ours = format!("pragmata-fc {}", FLAGS[turn % FLAGS.len()]);
        match turn % 3 {
            2 => Build {
                name: "case.f",
                text: |it| forms::fixed(&file_of(it)),
                plain: "flang".to_owned(),
                ours,
                is_threaded: true,
            },
            _ => Build {
                name: "case.f90",
                text: |it| forms::free(&file_of(it)),
                plain: "flang".to_owned(),
                ours,
                is_threaded: true,
            },
        }
    };
    Generator { program: Writer::program, builds: (0..3 * FLAGS.len()).map(build).collect() }
        .compare(9, &["gangs share", "vectorized with", "is inferred", "runs in order", "refused"]);
}

/// What needs flang's runtime library, or allocates.
const HOST_ONLY: [&str; 4] = ["repeat(", "iparity(", "spare =", "mod(work("];

pub fn loops_agree_on_a_device(device: &str) {
    let program = |choices: &mut _| loop {
        let text = Writer::program(choices);
        if text.contains("!$acc") && !HOST_ONLY.iter().any(|it| text.contains(it)) {
            let text = text.replace("b(:, 0:m)", "b").replacen(
                "associate (",
                "!$acc data copyin(y(:, 0:last))\nassociate (",
                1,
            );
            return text.replace("\nresult =", "\n!$acc wait\n!$acc end data\nresult =");
        }
    };
    Generator::for_device(device, "case.f90", |it| forms::free(&file_of(it)), program)
        .compare(1, &["on a device"]);
}
