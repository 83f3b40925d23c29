//! Reading the input and writing the output. `-` is the standard stream.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use pragmata_backend::Scratch;

use super::messages::Failure;
use super::reproducer;
use crate::limits::MAX_BYTES;
use crate::source::Source;

const STAGED: &str = "draft";
const STDIN: &str = "<stdin>";

pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads no more than it takes to see that a source is too large.
pub fn read(path: &Path) -> Result<Source, Failure> {
    let (name, stream): (_, io::Result<Box<dyn Read>>) = match is_stream(path) {
        true => (STDIN.to_owned(), Ok(Box::new(io::stdin()))),
        false => (path.display().to_string(), File::open(path).map(|file| Box::new(file) as _)),
    };
    let mut bytes = Vec::new();
    (stream.and_then(|stream| stream.take(MAX_BYTES as u64 + 4).read_to_end(&mut bytes)))
        .map_err(|error| Failure::input(format!("cannot read '{name}': {error}")))?;
    let source = Source::new(name, bytes);
    reproducer::remember(path, &source);
    Ok(source)
}

/// Where `source` was read, since standard input may be a file too.
pub fn path_of(source: &Source) -> PathBuf {
    PathBuf::from(if source.name() == STDIN { "/dev/stdin" } else { source.name() })
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path| {
        fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
    };
    !is_stream(one) && identity(one).is_some() && identity(one) == identity(other)
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, bytes: &[u8], is_executable: bool) -> Result<(), Failure> {
    write_together(&[(path, bytes)], is_executable)
}

/// Replaces no file until all are ready.
pub fn write_together(files: &[(&Path, &[u8])], is_executable: bool) -> Result<(), Failure> {
    let mut staged = Vec::new();
    for (path, bytes) in files {
        if is_stream(path) {
            io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
        } else if is_special(path) {
            fs::write(path, bytes)
        } else {
            let target = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
            stage(&target, bytes, is_executable).map(|dir| staged.push((dir, target)))
        }
        .map_err(|error| cannot_write(path, error))?;
    }
    Scratch::atomically(|| {
        staged.iter().try_for_each(|(dir, target)| {
            fs::rename(dir.path().join(STAGED), target).map_err(|error| cannot_write(target, error))
        })
    })
}

pub fn cannot_write(path: &Path, error: io::Error) -> Failure {
    Failure::input(format!("cannot write '{}': {error}", path.display()))
}

/// Whether it is a stream, a device or a pipe, and cannot be replaced.
pub fn is_special(path: &Path) -> bool {
    is_stream(path) || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// A directory beside `path`, with a file of `bytes`.
fn stage(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<Scratch> {
    let dir = Scratch::within(Path::new(".").join(path).parent().unwrap_or(Path::new(".")))?;
    let mode = if is_executable { 0o777 } else { 0o666 };
    let mut file =
        File::options().write(true).create_new(true).mode(mode).open(dir.path().join(STAGED))?;
    file.write_all(bytes).map(|()| dir)
}

pub fn temp_dir() -> Result<Scratch, Failure> {
    Scratch::new()
        .map_err(|error| Failure::input(format!("cannot make a temporary directory: {error}")))
}
