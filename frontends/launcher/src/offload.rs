//! What a link needs for programs with kernels: the runtime, and the constructs that wait for their routines.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::resources::directory;

pub const APIS: [&str; 3] = ["vulkan", "opencl", "cuda"];

/// A construct that calls a routine of another file is compiled when the program is linked. Until then
/// it is an undefined function whose name starts so.
pub const DEFERRED: &str = "pragmata_link_with_offload.";

/// Every name under which a driver may look for its linker.
const LINKERS: [&str; 5] = ["ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"];

const WRAPPER: &str = "#!/bin/sh\nexec \"$PRAGMATA_COMMAND\" link -- \"${0##*/}\" \"$@\"\n";

pub fn check(list: &str) -> Result<(), String> {
    match list.split(',').find(|name| !APIS.contains(name)) {
        Some(name) => {
            Err(format!("--offload does not know '{name}'; list some of {}", APIS.join(", ")))
        }
        None => Ok(()),
    }
}

/// Whether `path` is an object or an archive with such a construct.
pub fn has_deferred(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "o" || it == "a")
        && fs::read(path)
            .is_ok_and(|bytes| memchr::memmem::find(&bytes, DEFERRED.as_bytes()).is_some())
}

/// The flag by which a compiler runs `pragmata link` in place of its linker.
pub fn linker_flag() -> Result<OsString, String> {
    let write = |path: PathBuf| -> io::Result<()> {
        fs::write(&path, WRAPPER)
            .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(0o755)))
    };
    let place =
        directory("linkers", |draft| LINKERS.iter().try_for_each(|name| write(draft.join(name))));
    let place = place.map_err(|error| {
        format!("cannot write anywhere ({error}); set XDG_CACHE_HOME to a writable directory")
    })?;
    Ok(OsString::from_iter(["-B".as_ref(), place.as_os_str(), "/".as_ref()]))
}
