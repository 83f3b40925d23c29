//! Links with the system's C compiler.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use pragmata_targets::Target;

use crate::error::Error;
use crate::libraries;
use crate::module::{Format, LlvmModule};
use crate::scratch::Scratch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Executable,
    Shared,
}

/// Links `module` with the files `extra` and a C compiler's `flags` and environment `variables`. The result finds shared
/// libraries by absolute paths, so it needs no environment variable.
pub fn link(
    module: Option<LlvmModule>,
    target: &Target,
    linkage: Linkage,
    extra: &[PathBuf],
    flags: &[OsString],
    variables: &[(&str, PathBuf)],
) -> Result<Vec<u8>, Error> {
    let externals = module.as_ref().map(LlvmModule::externals).unwrap_or_default();
    let code = module.map(|module| module.emit(Format::Object)).transpose()?;
    let failed = |error: std::io::Error| Error::Link(error.to_string());
    let dir = Scratch::new().map_err(failed)?;
    let (object, output) = (dir.path().join("program.o"), dir.path().join("program"));
    let object =
        code.map(|code| fs::write(&object, code).map(|()| object)).transpose().map_err(failed)?;

    // LLVM's libraries here are only for this machine.
    let (driver, installed) = match target.is_host() {
        true => (env::var_os("CC").unwrap_or("cc".into()), libraries::installed()),
        false => (env::var_os("CROSS_CC").unwrap_or(cross_compiler(target)), Vec::new()),
    };
    let mut command = Command::new(&driver);
    command.env("LC_ALL", "C").env("TMPDIR", dir.path()).envs(variables.iter().cloned());
    command.args(&object).arg("-o").arg(&output);
    command.args((linkage == Linkage::Shared).then_some("-shared"));
    let absolute =
        |path: &PathBuf| fs::canonicalize(path).map_err(|error| Error::library(path, error));
    let extra = extra.iter().map(absolute).collect::<Result<Vec<_>, _>>()?;
    let is_static = |path: &PathBuf| path.extension().is_some_and(|it| it == "o" || it == "a");
    let shared = extra.iter().filter(|path| !is_static(path)).chain(installed.first());
    for dir in shared.filter_map(|path| path.parent()) {
        command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(dir);
    }
    command.args(&extra).args(flags).arg("-Wl,--as-needed").args(installed).arg("-lm");
    let is_libomp = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libomp."))
    };
    let has_threads = extra.iter().any(is_static)
        || externals.iter().any(|name| name.starts_with("__kmpc_") || name.starts_with("omp_"));
    if has_threads && !target.is_host() && !extra.iter().any(is_libomp) {
        let adapter = dir.path().join("gomp.c");
        fs::write(&adapter, include_str!("gomp.c")).map_err(failed)?;
        command.args(["-O2", "-fPIC", "-std=c2x"]).arg(adapter).arg("-lgomp");
    }

    tracing::debug!(?command, "linking");
    let result = command.output().map_err(|error| {
        Error::Link(format!(
            "cannot run {}: {error}; install it, or name a C compiler in {}",
            driver.display(),
            if target.is_host() { "CC" } else { "CROSS_CC" }
        ))
    })?;
    if result.status.success() {
        return fs::read(&output).map_err(failed);
    }
    let stderr = String::from_utf8_lossy(&result.stderr);
    let is_missing = |name: &String| {
        [format!("undefined reference to `{name}'"), format!("undefined symbol: {name}\n")]
            .iter()
            .any(|phrase| stderr.contains(phrase))
    };
    let missing = Vec::from_iter(externals.into_iter().filter(is_missing));
    Err(if stderr.contains("relocation truncated to fit") {
        let remedy = "make the largest arrays allocatable, or compile with -mcmodel=medium";
        Error::Link(format!("the program has more than 2 GiB of static data; {remedy}"))
    } else if missing.is_empty() {
        Error::Link(stderr.trim().to_owned())
    } else if !target.is_host() && missing.iter().any(|name| name.starts_with("__kmpc_")) {
        Error::Link(format!(
            "this program needs LLVM's OpenMP runtime for {}; name its libomp.so with --link",
            target.triple()
        ))
    } else {
        libraries::undefined(missing)
    })
}

/// Debian's name for it, such as `aarch64-linux-gnu-gcc`.
fn cross_compiler(target: &Target) -> OsString {
    format!("{}-gcc", target.triple().replace("-unknown-", "-")).into()
}
