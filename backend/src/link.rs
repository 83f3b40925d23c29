//! The one step that leaves the process: the system's C compiler links.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Error, Format, LlvmModule, libraries};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Executable,
    Shared,
}

/// Links `module` with the files `extra`, and returns the result. It finds every shared library
/// by an absolute path, so it runs without any environment variable.
pub fn link(module: LlvmModule, linkage: Linkage, extra: &[PathBuf]) -> Result<Vec<u8>, Error> {
    let externals = module.externals();
    let code = module.emit(Format::Object)?;
    let failed = |error: std::io::Error| Error::Link(error.to_string());
    let folder = tempfile::tempdir().map_err(failed)?;
    let (object, output) = (folder.path().join("program.o"), folder.path().join("program"));
    fs::write(&object, code).map_err(failed)?;

    let driver = env::var_os("CC").unwrap_or_else(|| OsString::from("cc"));
    let mut command = Command::new(&driver);
    command.env("LC_ALL", "C").arg(&object).arg("-o").arg(&output);
    command.args((linkage == Linkage::Shared).then_some("-shared"));
    let mut search_in =
        |folder: &Path| _ = command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
    let absolute = |path: &PathBuf| {
        fs::canonicalize(path).map_err(|error| Error::Library {
            name: path.display().to_string(),
            reason: error.to_string(),
        })
    };
    let extra = extra.iter().map(absolute).collect::<Result<Vec<_>, _>>()?;
    extra.iter().filter_map(|path| path.parent()).for_each(&mut search_in);
    search_in(&libraries::folder());
    command.args(&extra).arg("-Wl,--as-needed").args(libraries::installed()).arg("-lm");

    tracing::debug!(?command, "linking");
    let result = command.output().map_err(|error| {
        Error::Link(format!(
            "cannot run {}: {error}; install gcc, or name a C compiler in CC",
            driver.display()
        ))
    })?;
    if result.status.success() {
        return fs::read(&output).map_err(failed);
    }
    let complaint = String::from_utf8_lossy(&result.stderr);
    let is_missing = |name: &String| {
        [format!("undefined reference to `{name}'"), format!("undefined symbol: {name}\n")]
            .iter()
            .any(|phrase| complaint.contains(phrase))
    };
    let missing = Vec::from_iter(externals.into_iter().filter(is_missing));
    Err(if missing.is_empty() {
        Error::Link(complaint.trim().to_owned())
    } else {
        libraries::undefined(missing)
    })
}
