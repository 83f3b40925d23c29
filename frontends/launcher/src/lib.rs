//! `pragmata-cc` and `pragmata-c++`, which become clang with Pragmata's plugins loaded.
//!
//! This crate links no LLVM, so a file without directives costs little more than it does under clang.
//! For one with directives, the plugins start `pragmata serve`.

mod flags;
mod resources;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use self::flags::Flags;

/// The variables by which `pragmata serve` learns of our own flags. The report goes to a file as
/// JSON, or to standard error if its variable is empty.
pub const REPORT: &str = "PRAGMATA_REPORT";
pub const STRICT: &str = "PRAGMATA_STRICT";
pub const TUNE: &str = "PRAGMATA_TUNE";

const CXX_NAME: &str = "pragmata-c++";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

fn prefix() -> PathBuf {
    let own = env::var_os("PRAGMATA_CLANG_PREFIX");
    own.unwrap_or_else(|| env!("PRAGMATA_LLVM_PREFIX").into()).into()
}

fn own_directory() -> Result<PathBuf, String> {
    let path = env::current_exe().map_err(|error| format!("cannot find itself: {error}"))?;
    Ok(path.parent().unwrap_or(Path::new("/")).to_owned())
}

/// Cargo cannot give a command that name, so the others add it beside themselves.
pub fn add_cxx_command() {
    if let Ok(directory) = own_directory()
        && directory.join("pragmata-cc").exists()
    {
        _ = std::os::unix::fs::symlink("pragmata-cc", directory.join(CXX_NAME));
    }
}

/// The run of clang that `arguments` stand for.
pub fn command(language: Language, arguments: Vec<OsString>) -> Result<Command, String> {
    let clang = prefix().join(if language == Language::C { "bin/clang" } else { "bin/clang++" });
    if !clang.exists() {
        return Err(format!(
            "C and C++ need clang 22, and there is no {}; install clang-22, or set \
             PRAGMATA_CLANG_PREFIX to where it is",
            clang.display()
        ));
    }
    let (flags, own) = (Flags::read(arguments), own_directory()?);
    let resources = resources::unpack(&own)?;
    let mut command = Command::new(clang);
    let mut configure = |name: &str| {
        command.arg(OsString::from_iter(["--config=".as_ref(), resources.join(name).as_os_str()]));
    };
    configure("compile.cfg");
    if flags.takes_libraries && !flags.lacks_libomp() {
        configure("link.cfg");
    }
    command.args(&flags.for_clang);
    if flags.takes_libraries && flags.lacks_libomp() && flags.links {
        let adapter = resources::adapter(&resources, &prefix(), flags.target.as_deref())?;
        command.args(["-x", "none"]).arg(adapter).args(["-lgomp", "-latomic"]);
    }
    command.env("PRAGMATA_COMMAND", own.join("pragmata"));
    if let Some(report) = flags.report {
        if !report.is_empty() {
            let failed = |error: io::Error| format!("cannot write '{}': {error}", report.display());
            fs::write(&report, "[]\n").map_err(failed)?;
        }
        command.env(REPORT, report);
    }
    command.envs(flags.is_strict.then_some((STRICT, "1"))).envs(flags.tune.map(|it| (TUNE, it)));
    Ok(command)
}

pub fn main() -> ExitCode {
    add_cxx_command();
    let mut arguments = env::args_os();
    let is_cxx = arguments.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++"));
    let (language, name) =
        if is_cxx { (Language::Cxx, CXX_NAME) } else { (Language::C, "pragmata-cc") };
    let message = match command(language, arguments.collect()) {
        Ok(mut clang) => format!("cannot run clang: {}", clang.exec()),
        Err(message) => message,
    };
    eprintln!("{name}: error: {message}");
    ExitCode::FAILURE
}
