//! The flags of gfortran and NVHPC that have a clear meaning, in flang's spelling.

use std::ffi::OsString;
use std::path::Path;

/// Each flag, or with `*` each flag that starts so, and what stands for it. The first match counts.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("-r8", &["-fdefault-real-8", "-fdefault-double-8"]),
    ("-i8", &["-fdefault-integer-8"]),
    ("-module", &["-module-dir"]),
    ("-Minfo*", &["--report"]),
    ("-Mfree", &["-ffree-form"]),
    ("-Mfreeform", &["-ffree-form"]),
    ("-Mfixed", &["-ffixed-form"]),
    ("-Mextend", &["-ffixed-line-length=132"]),
    ("-Mpreprocess", &["-cpp"]),
    ("-Mbackslash", &["-fno-backslash"]),
    ("-Mnobackslash", &["-fbackslash"]),
    ("-Mdclchk", &["-fimplicit-none"]),
    ("-Msave", &["-fno-automatic"]),
    ("-Mbyteswapio", &["-fconvert=swap"]),
    ("-byteswapio", &["-fconvert=swap"]),
    ("-Mnofma", &["-ffp-contract=off"]),
    ("-mp", &["-fopenmp"]),
    ("-mp=multicore", &["-fopenmp"]),
    ("-fast", &["-O3", "-march=native"]),
    ("-tp=native", &["-march=native"]),
    ("-tp=host", &["-march=native"]),
    ("-Og", &["-O1"]),
    ("-Os", &["-O2"]),
    ("-ggdb*", &["-g"]),
    ("-mavx", &["-Xflang", "-target-feature", "-Xflang", "+avx"]),
    ("-mavx2", &["-Xflang", "-target-feature", "-Xflang", "+avx2"]),
    ("-mfma", &["-Xflang", "-target-feature", "-Xflang", "+fma"]),
    (
        "-funsafe-math-optimizations",
        &["-fassociative-math", "-fno-signed-zeros", "-freciprocal-math"],
    ),
];

/// These ask for what flang does anyway, or only for messages.
const NEEDLESS: &[&str] = &[
    "-acc=multicore",
    "-acc=host",
    "-ta=multicore",
    "-ta=host",
    "-foffload=disable",
    "-r4",
    "-i4",
    "-Kieee",
    "-Mrecursive",
    "-traceback",
    "-pipe",
    "-std=f95",
    "-std=f200*",
    "-std=f2023",
    "-std=gnu",
    "-std=legacy",
    "-ffree-line-length-*",
    "-fallow-argument-mismatch",
    "-fallow-invalid-boz",
    "-fall-intrinsics",
    "-fbacktrace",
    "-fcray-pointer",
    "-fdollar-ok",
    "-fmax-errors=*",
    "-fno-math-errno",
    "-fno-range-check",
    "-fno-second-underscore",
    "-fno-unsafe-math-optimizations",
    "-fprotect-parens",
    "-frecord-marker=4",
    "-frecursive",
    "-Wall",
    "-Wextra",
    "-Werror=*",
    "-Wno-error=*",
    "-Waliasing",
    "-Wampersand",
    "-Wcharacter-truncation",
    "-Wconversion*",
    "-Wimplicit-*",
    "-Wintrinsics-std",
    "-Wline-truncation",
    "-Wsurprising",
    "-Wuninitialized",
    "-Wunused",
    "-Wunused-dummy-argument",
    "-Wunused-parameter",
    "-Wno-argument-mismatch",
    "-Wno-compare-reals",
    "-Wno-conversion*",
    "-Wno-maybe-uninitialized",
    "-Wno-tabs",
    "-Wno-uninitialized",
    "-Wno-unused",
    "-Wno-unused-dummy-argument",
    "-Wno-unused-function",
    "-Wno-unused-label",
    "-Wno-unused-parameter",
];

/// The endings of Fortran sources, in lower case. Flang's driver lacks those in [`UNKNOWN`].
pub const ENDINGS: [&str; 11] =
    ["f", "for", "fpp", "ftn", "f77", "f90", "f95", "f03", "f08", "f18", "f23"];
const UNKNOWN: [&str; 4] = ["ftn", "f77", "f18", "f23"];

fn matches(pattern: &str, flag: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == flag, |start| flag.starts_with(start))
}

/// The language of a source whose ending flang's driver does not know.
fn language_of(argument: &OsString) -> Option<&'static str> {
    let ending = Path::new(argument).extension()?.to_str()?;
    let is_plain = ending.starts_with('f');
    let is_unknown = UNKNOWN.contains(&ending.to_lowercase().as_str());
    is_unknown.then_some(if is_plain { "f95" } else { "f95-cpp-input" })
}

pub fn translate(arguments: Vec<OsString>) -> Vec<OsString> {
    let mut all = Vec::new();
    for argument in arguments {
        let flag = argument.to_string_lossy();
        let is_value = all.last().is_some_and(|last: &OsString| {
            ["-o", "-Xflang", "-Xlinker", "-mllvm", "-mmlir"].iter().any(|taker| last == taker)
        });
        let spelling = SPELLINGS.iter().find(|(pattern, _)| matches(pattern, &flag));
        match (spelling, language_of(&argument)) {
            _ if is_value => all.push(argument),
            _ if NEEDLESS.iter().any(|pattern| matches(pattern, &flag)) => {}
            (Some((_, own)), _) => all.extend(own.iter().map(OsString::from)),
            (_, Some(language)) if !flag.starts_with('-') => {
                all.extend(["-x".into(), language.into(), argument, "-x".into(), "none".into()]);
            }
            _ => all.push(argument),
        }
    }
    // Flang warns of one that no file follows.
    if all.ends_with(&["-x".into(), "none".into()]) {
        all.truncate(all.len() - 2);
    }
    all
}
