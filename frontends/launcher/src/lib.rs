//! `pragmata-cc`, `pragmata-c++` and `pragmata-fc`, which become clang or flang with Pragmata's plugins loaded.
//!
//! This crate links no LLVM, so a file without directives costs little more than it does under those.
//! For one with directives, the plugins start `pragmata serve`.

mod flags;
mod mpi;
mod offload;
mod resources;
mod spellings;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use self::flags::Flags;
pub use self::offload::{DEFERRED, has_deferred, linker_flag};
use self::resources::own_directory;
pub use self::spellings::ENDINGS as FORTRAN_ENDINGS;

/// The variables by which `pragmata serve` learns of our own flags. The report goes to a file as
/// JSON, or to standard error if its variable is empty.
pub const REPORT: &str = "PRAGMATA_REPORT";
pub const STRICT: &str = "PRAGMATA_STRICT";
pub const OFFLOAD: &str = "PRAGMATA_OFFLOAD";
pub const TUNE: &str = "PRAGMATA_TUNE";

/// Tells the plugins of `--auto`.
const AUTO: &str = "PRAGMATA_AUTO";

/// The `pragmata` that the plugins start. With `-`, they talk to their standard input instead.
pub const SERVER: &str = "PRAGMATA_COMMAND";

/// A compiler spends a tenth of its time in glibc's `malloc`. Longer free lists and huge pages halve that.
const TUNABLES: &str = "GLIBC_TUNABLES";
const FASTER_MALLOC: &str =
    "glibc.malloc.tcache_count=4096:glibc.malloc.top_pad=16777216:glibc.malloc.hugetlb=1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    fn launcher(self) -> &'static str {
        match self {
            Self::C => "pragmata-cc",
            Self::Cxx => "pragmata-c++",
            Self::Fortran => "pragmata-fc",
        }
    }

    /// The directory whose `bin` has its compiler.
    pub fn prefix(self) -> PathBuf {
        let variable =
            if self == Self::Fortran { "PRAGMATA_FLANG_PREFIX" } else { "PRAGMATA_CLANG_PREFIX" };
        env::var_os(variable).unwrap_or_else(|| env!("PRAGMATA_LLVM_PREFIX").into()).into()
    }

    pub fn compiler(self) -> PathBuf {
        self.prefix().join(match self {
            Self::C => "bin/clang",
            Self::Cxx => "bin/clang++",
            Self::Fortran => "bin/flang",
        })
    }

    /// The directory of the files that its compiler needs, if that is installed.
    fn resources(self) -> Result<PathBuf, String> {
        let compiler = self.compiler();
        let (need, name) = match self {
            Self::Fortran => ("Fortran needs", "flang"),
            _ => ("C and C++ need", "clang"),
        };
        if !compiler.exists() {
            return Err(format!(
                "{need} {name} 22, and there is no {}; install {name}-22, or set PRAGMATA_{}_PREFIX to \
                 where it is",
                compiler.display(),
                name.to_uppercase()
            ));
        }
        match self {
            Self::Fortran if cfg!(has_flang) => resources::for_flang(&compiler),
            Self::Fortran => {
                return Err("this Pragmata was built without flang's headers; install \
                            libflang-22-dev, and build it again after 'cargo clean'"
                    .to_owned());
            }
            _ => resources::for_clang(),
        }
        .map_err(|error| {
            format!(
                "cannot write {name}'s plugin anywhere ({error}); set XDG_CACHE_HOME to a writable directory"
            )
        })
    }
}

/// Cargo cannot give a command that name, so the others add it beside themselves.
pub fn add_cxx_command() {
    if let Ok(directory) = own_directory()
        && directory.join("pragmata-cc").exists()
    {
        _ = std::os::unix::fs::symlink("pragmata-cc", directory.join(Language::Cxx.launcher()));
    }
}

/// The `pragmata` beside the running command.
pub fn server() -> Result<PathBuf, String> {
    Ok(own_directory()?.join("pragmata"))
}

/// The run of clang or flang that `arguments` stand for.
pub fn command(language: Language, arguments: Vec<OsString>) -> Result<Command, String> {
    let (resources, is_fortran) = (language.resources()?, language == Language::Fortran);
    let flags = Flags::read(if is_fortran { spellings::translate(arguments) } else { arguments });
    let mut command = Command::new(language.compiler());
    let mut configure = |name: &str| {
        command.arg(OsString::from_iter(["--config=".as_ref(), resources.join(name).as_os_str()]));
    };
    configure("compile.cfg");
    if flags.takes_libraries && !flags.lacks_libomp() {
        configure("link.cfg");
    }
    if let Some(list) = &flags.offload {
        offload::check(list)?;
        if flags.lacks_libomp() {
            return Err("--offload needs a dynamic link for this machine, since drivers are shared libraries".to_owned());
        }
        command.arg("-D__PRAGMATA_OFFLOAD__").env(OFFLOAD, list);
    } else {
        command.env_remove(OFFLOAD);
    }
    let has_deferred = || flags.for_driver.iter().any(|it| has_deferred(it.as_ref()));
    if flags.links && flags.takes_libraries && (flags.offload.is_some() || has_deferred()) {
        command
            .arg(linker_flag()?)
            .arg(format!("-Wl,{}", pragmata_archive::LINKER_FLAGS.join(",")));
    }
    if is_fortran {
        let mpi = mpi::adapt(&flags.includes, &language.compiler())?;
        command.args(mpi.iter().flat_map(|directory| ["-I".as_ref(), directory.as_os_str()]));
        command.env("PRAGMATA_LIBRARY", resources.join("routines.bc"));
        command.envs(flags.is_stdpar.then_some(("PRAGMATA_STDPAR", "1")));
    }
    command.args(&flags.for_driver);
    if flags.takes_libraries && flags.lacks_libomp() && flags.links {
        let adapter =
            resources::adapter(&resources, &Language::C.prefix(), flags.target.as_deref())?;
        command.args(["-x", "none"]).arg(adapter).args(["-lgomp", "-latomic"]);
    }
    command.env_remove(AUTO).envs(flags.is_auto.then_some((AUTO, "1")));
    command.env(SERVER, server()?);
    if env::var_os(TUNABLES).is_none() {
        command.env(TUNABLES, FASTER_MALLOC);
    }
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

/// Becomes the compiler of `language`, and so returns only if it fails to.
pub fn launch(language: Language, arguments: Vec<OsString>) -> ExitCode {
    let message = match command(language, arguments) {
        Ok(mut compiler) => {
            format!("cannot run {}: {}", language.compiler().display(), compiler.exec())
        }
        Err(message) => message,
    };
    eprintln!("{}: error: {message}", language.launcher());
    ExitCode::FAILURE
}

/// Under a name that ends in `++`, the launcher for C is that for C++.
pub fn main(language: Language) -> ExitCode {
    add_cxx_command();
    let mut arguments = env::args_os();
    let is_cxx = arguments.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++"));
    launch(if is_cxx { Language::Cxx } else { language }, arguments.collect())
}
