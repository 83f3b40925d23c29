//! Linking several objects, and running the result.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use pragmata_archive::{ARCHIVE, LINKER_FLAGS};
use pragmata_backend::{self as backend, Linkage, LlvmModule, Scratch};
use pragmata_launcher::{DEFERRED, SERVER, has_deferred, linker_flag, server};
use pragmata_targets::{Family, Target, TargetRequest};

use crate::error::Error;
use crate::fortran;
use crate::options::{Artifact, DeviceRequest};

/// What goes to the linker. The runtimes of OpenMP, of Fortran and of devices are added where they are needed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Link {
    /// Objects, archives and shared libraries.
    pub files: Vec<PathBuf>,
    /// Flags of a C compiler, such as `-lblas` and `-L.`.
    pub flags: Vec<OsString>,
}

pub(crate) fn linkage(artifact: Artifact, target: &Target) -> Result<Linkage, Error> {
    match (artifact, target.family()) {
        (Artifact::Executable, Family::Cpu) => Ok(Linkage::Executable),
        (Artifact::SharedLibrary, Family::Cpu) => Ok(Linkage::Shared),
        _ => Err(Error::artifact(target)),
    }
}

impl Link {
    /// The bytes of an executable or a shared library, of just these files.
    pub fn emit(&self, artifact: Artifact, target: &TargetRequest) -> Result<Vec<u8>, Error> {
        let target = Target::resolve(target)?;
        Ok(self.complete(None, &target, linkage(artifact, &target)?)?)
    }

    pub(crate) fn may_have_main(&self) -> bool {
        self.files.iter().any(|file| file.extension().is_some_and(|it| it == "o" || it == "a"))
    }

    pub(crate) fn complete(
        &self,
        module: Option<LlvmModule>,
        target: &Target,
        linkage: Linkage,
    ) -> Result<Vec<u8>, backend::Error> {
        // The linker takes nothing from an archive that no object asks for.
        let runtime = fortran::runtime(target).map(OsString::from).into_iter();
        let runtime =
            runtime.flat_map(|archive| [archive, "-Wl,--as-needed".into(), "-latomic".into()]);
        let mut flags = Vec::from_iter(self.flags.iter().cloned().chain(runtime));
        let failed = |error: io::Error| backend::Error::Link(error.to_string());
        let (dir, files, mut variables) =
            (Scratch::new().map_err(failed)?, &self.files, Vec::new());
        let externals = module.iter().flat_map(LlvmModule::externals).collect::<Vec<_>>();
        let has_calls =
            externals.iter().any(|it| it.starts_with("pragmata_") || it.starts_with("acc_"));
        if target.is_host() && (has_calls || self.may_have_main()) {
            let archive = dir.path().join("libpragmata.a");
            fs::write(&archive, ARCHIVE).map_err(failed)?;
            flags.extend([archive.into(), format!("-Wl,{}", LINKER_FLAGS.join(",")).into()]);
        }
        if externals.iter().any(|it| it.starts_with(DEFERRED))
            || files.iter().any(|it| has_deferred(it))
        {
            flags.push(linker_flag().map_err(backend::Error::Link)?);
            variables.push((SERVER, server().map_err(backend::Error::Link)?));
        }
        backend::link(module, target, linkage, files, &flags, &variables)
    }
}

/// Runs the program whose bytes are `executable`, and returns its status as a shell would.
pub(crate) fn execute(
    executable: &[u8],
    arguments: &[OsString],
    device: Option<DeviceRequest>,
) -> Result<i32, Error> {
    let start = || -> io::Result<_> {
        let dir = Scratch::new()?;
        let path = dir.path().join("program");
        fs::write(&path, executable)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700))?;
        // The directory is gone as soon as the program has started, however that ends.
        let mut command = Command::new(path);
        if let Some(DeviceRequest { api, index }) = device {
            command
                .env("ACC_DEVICE_TYPE", api.name())
                .envs(index.map(|it| ("ACC_DEVICE_NUM", it.to_string())));
        }
        command.args(arguments).spawn()
    };
    let status = start().and_then(|mut child| child.wait());
    let status =
        status.map_err(|error| Error::Backend(format!("cannot run the program: {error}")))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}
