//! `pragmata link`, which stands in for the linker, and first compiles the constructs that call routines
//! of other files.
//!
//! Objects carry those constructs and all routines as bitcode, which `Separate.cpp` has put there. A trial
//! link gathers it from just the objects that the program takes from its archives.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use pragmata_backend::link_bitcode;
use pragmata_launcher::{DEFERRED, Language, REPORT};

use super::files::temp_dir;
use super::messages::Failure;

/// It starts each record. A line follows with the size of the bitcode, and for constructs, their flags.
const MAGIC: &[u8] = b"\x7fPRAGMATA BITCODE ";

struct Record<'a> {
    flags: Vec<&'a str>,
    bitcode: &'a [u8],
}

fn records(program: &[u8]) -> Vec<Record<'_>> {
    let read = |at: usize| {
        let rest = &program[at + MAGIC.len()..];
        let (line, rest) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
        let mut words = str::from_utf8(line).ok()?.split_whitespace();
        Some(Record { bitcode: rest.get(1..=words.next()?.parse().ok()?)?, flags: words.collect() })
    };
    memchr::memmem::find_iter(program, MAGIC).filter_map(read).collect()
}

fn run(command: &mut Command) -> Result<bool, Failure> {
    let name = command.get_program().display().to_string();
    command
        .status()
        .map(|it| it.success())
        .map_err(|error| Failure::input(format!("cannot run {name}: {error}")))
}

/// Compiles the constructs among `records`, if there are any, into `object`.
fn supplement(records: &mut [Record<'_>], object: &Path) -> Result<bool, Failure> {
    records.sort_by_key(|it| it.flags.is_empty());
    let Some(first) = records.first().filter(|it| !it.flags.is_empty()) else { return Ok(false) };
    let (parts, source) =
        (Vec::from_iter(records.iter().map(|it| it.bitcode)), object.with_extension("bc"));
    fs::write(&source, link_bitcode(&parts, DEFERRED).map_err(Failure::input)?)
        .map_err(Failure::input)?;
    let flags = first.flags.iter().chain(&["-w", "-fPIC", "-c", "-o"]).map(OsString::from);
    let arguments = flags.chain([object.into(), source.into()]).collect();
    let mut clang = pragmata_launcher::command(Language::C, arguments).map_err(Failure::input)?;
    run(clang.env("PRAGMATA_IS_LINKING", "1").env_remove(REPORT))?
        .then_some(true)
        .ok_or(Failure::input(""))
}

pub fn link(name: &OsStr, arguments: &[OsString]) -> Result<u8, Failure> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places =
        env::split_paths(&path).chain([Language::C.prefix().join("bin")]).map(|it| it.join(name));
    let linker = places.find(|it| it.exists()).unwrap_or(name.into());
    let scratch = temp_dir()?;
    let (trial, object) = (scratch.path().join("trial"), scratch.path().join("constructs.o"));
    let mut command = Command::new(&linker);
    command
        .args(arguments)
        .args(["--unresolved-symbols=ignore-all", "--no-gc-sections", "-o"])
        .arg(&trial);
    run(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
    let is_needed = supplement(&mut records(&fs::read(trial).unwrap_or_default()), &object)?;
    // It comes before the libraries that it needs, and after the options that choose the machine.
    let output = arguments.iter().position(|it| it == "-o").unwrap_or(0);
    let (head, tail) = arguments.split_at(output);
    Ok((!run(Command::new(linker).args(head).args(is_needed.then_some(&object)).args(tail))?)
        .into())
}
