//! A directory from which a failed command can be run again: its sources, and a script.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};

use super::messages::VERSION;
use crate::source::Source;

/// Each with the argument that named it.
static SOURCES: Mutex<Vec<(PathBuf, Source)>> = Mutex::new(Vec::new());

pub fn remember(path: &Path, source: &Source) {
    SOURCES.lock().unwrap_or_else(PoisonError::into_inner).push((path.to_owned(), source.clone()));
}

/// Returns the path of the script.
pub fn write() -> io::Result<PathBuf> {
    if env::args_os().nth(1).is_some_and(|subcommand| subcommand == "serve") {
        return Err(io::Error::other(
            "report it with the flags, and with what -E makes of the source",
        ));
    }
    let dir = tempfile::Builder::new().prefix("pragmata-bug-").tempdir()?.keep();
    let mut arguments = Vec::from_iter(env::args_os().map(PathBuf::from));
    arguments.iter_mut().take(1).for_each(|it| *it = it.file_name().unwrap_or_default().into());
    for (number, (path, source)) in
        SOURCES.lock().unwrap_or_else(PoisonError::into_inner).iter().enumerate()
    {
        let copy = PathBuf::from(format!("input-{number}"))
            .with_extension(path.extension().unwrap_or_default());
        fs::write(dir.join(&copy), source.bytes())?;
        if let Some(argument) = arguments.iter_mut().find(|each| *each == path) {
            *argument = copy;
        }
    }
    // The output stays in the directory too.
    if let Some(output) = arguments.iter_mut().skip_while(|each| *each != Path::new("-o")).nth(1) {
        *output = Path::new("output").with_extension(output.extension().unwrap_or_default());
    }
    let quote = |word: &PathBuf| format!("'{}'", word.display().to_string().replace('\'', r"'\''"));
    let command = Vec::from_iter(arguments.iter().map(quote)).join(" ");
    let script = dir.join("again.sh");
    fs::write(&script, format!("# Pragmata {VERSION}\ncd \"$(dirname \"$0\")\" && {command}\n"))?;
    Ok(script)
}
