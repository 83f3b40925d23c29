//! Reading the input and writing the output. `-` is the standard stream.

use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use super::Failure;
use crate::Source;

/// Rust ignores `SIGPIPE`, but neither LLVM's output nor a program under `run` expects that.
#[allow(unsafe_code)]
pub fn end_quietly_on_closed_pipe() {
    // SAFETY: this only restores the signal's default action.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
}

pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn read(path: &Path) -> Result<Source, Failure> {
    let mut bytes = Vec::new();
    let (name, result) = match is_stream(path) {
        true => ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes)),
        false => (path.display().to_string(), fs::read(path)),
    };
    match result {
        Ok(bytes) if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") => {
            Err(Failure::input(format!("cannot read '{name}': it is UTF-16; save it as UTF-8")))
        }
        Ok(bytes) => Ok(Source::new(name, bytes)),
        Err(error) => Err(Failure::input(format!("cannot read '{name}': {error}"))),
    }
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| {
        fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
    };
    !is_stream(one) && identity(one).is_some() && identity(one) == identity(other)
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8], is_executable: bool) -> Result<(), Failure> {
    let result = if is_stream(path) {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        fs::write(path, bytes)
    } else {
        replace(&path.canonicalize().unwrap_or_else(|_| path.to_owned()), bytes, is_executable)
    };
    result.map_err(|error| {
        Failure::input(format!("cannot write '{}': {}", path.display(), cause(&error)))
    })
}

/// What the system said, without the name of our temporary file.
fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" at path ").next().unwrap_or(&text).to_owned()
}

fn replace(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let permissions = Permissions::from_mode(if is_executable { 0o777 } else { 0o666 });
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
