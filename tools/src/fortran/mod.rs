//! Fortran in the library: flang compiles it with our plugins, which talk to this process.

mod messages;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use pragmata_backend::Scratch;
use pragmata_launcher::{Language, SERVER};
use pragmata_passes::Row;
use pragmata_targets::{Family, Target};

use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::options::Options;
use crate::serve::Service;
use crate::source::Source;

pub struct Compiled {
    /// Optimized.
    pub bitcode: Vec<u8>,
    pub report: Vec<Row>,
    pub warnings: Vec<Diagnostic>,
}

/// Flang's runtime library for `target`, if that is installed.
pub fn runtime(target: &Target) -> Option<PathBuf> {
    let all = fs::read_dir(Language::Fortran.prefix().join("lib/clang/22/lib")).ok()?.flatten();
    let architecture = target.triple().split('-').next()?;
    let mut own = all.filter(|it| it.file_name().to_string_lossy().starts_with(architecture));
    own.find_map(|it| it.path().join("libflang_rt.runtime.a").canonicalize().ok())
}

fn failure(error: io::Error) -> Error {
    Error::Flang(format!("it cannot be run: {error}"))
}

/// A file with the text of `source`, which is that very file if it has been saved.
fn file_of(source: &Source, scratch: &Path) -> io::Result<PathBuf> {
    let name = Path::new(source.name());
    if fs::read(name).is_ok_and(|saved| Source::new("", saved).bytes() == source.bytes()) {
        return Ok(Path::new(".").join(name));
    }
    let path = scratch.join(name.file_name().unwrap_or_default());
    fs::write(
        &path,
        [format!("#line 1 {:?}\n", source.name()).as_bytes(), source.bytes()].concat(),
    )?;
    Ok(path)
}

pub fn compile(source: &Source, options: &Options, target: &Target) -> Result<Compiled, Error> {
    if options.device.is_some() || target.family() != Family::Cpu {
        return Err(Error::FortranOnGpu);
    } else if !Language::Fortran.compiler().exists() {
        return Err(Error::NoFlang(Language::Fortran.compiler()));
    }
    let scratch = Scratch::new().map_err(failure)?;
    let (output, log) = (scratch.path().join("output.bc"), scratch.path().join("messages"));
    let beside = Path::new(".").join(Path::new(source.name()).parent().unwrap_or(Path::new("")));
    let modules = options.fortran.module_folder.as_deref().unwrap_or(scratch.path());
    let mut arguments = options.driver_flags(target, Language::Fortran);
    arguments.extend(["-c", "-emit-llvm"].map(OsString::from));
    for (flag, path) in [("-I", &*beside), ("-module-dir", modules), ("-o", &output)] {
        arguments.extend([flag.into(), path.into()]);
    }
    arguments.push(file_of(source, scratch.path()).map_err(failure)?.into());

    let mut flang =
        pragmata_launcher::command(Language::Fortran, arguments).map_err(Error::Flang)?;
    let (ours, theirs) = UnixStream::pair().map_err(failure)?;
    flang
        .env(SERVER, "-")
        .stdin(OwnedFd::from(theirs))
        .stderr(File::create(&log).map_err(failure)?);
    let _span = tracing::debug_span!("flang", ?flang).entered();
    let mut child = flang.spawn().map_err(failure)?;
    // With it goes our copy of flang's end, which would keep the socket open.
    drop(flang);
    let mut report = Vec::new();
    let keep = &mut |rows| {
        report = rows;
        Ok(())
    };
    let served = Service { options: options.clone(), warns: true, publish: keep }.serve(ours);
    let status = child.wait().map_err(failure)?;
    served?;

    let text = String::from_utf8_lossy(&fs::read(log).map_err(failure)?).into_owned();
    let warnings = messages::parse(&text, source.name());
    match status.success() {
        true => Ok(Compiled { bitcode: fs::read(output).map_err(failure)?, report, warnings }),
        false if messages::has_error(&warnings) => Err(Error::Input(warnings)),
        false => {
            let cause = text.lines().find(|line| !line.trim().is_empty());
            let cause = cause.map_or(status.to_string(), str::to_owned);
            Err(Error::Flang(format!("{}: {cause}", source.name())))
        }
    }
}
