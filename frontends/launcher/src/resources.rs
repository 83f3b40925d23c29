//! The plugins, the headers, the modules and the configuration that clang and flang need as files.
//!
//! `cargo install` installs only executables, so they are part of this one until they are first used.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use pragmata_archive::{ARCHIVE, FINGERPRINT};

type Files = [(&'static str, &'static [u8])];

const CLANG: &str = "\
-D_OPENACC=202211 -D__PRAGMATA__
-fplugin=<CFGDIR>/plugin.so -fpass-plugin=<CFGDIR>/plugin.so
-isystem <CFGDIR>/include -Wno-openacc-var-non-const-array
";

const FLANG: &str = "\
-D_OPENACC=202211 -D__PRAGMATA__
-Xflang -load -Xflang <CFGDIR>/plugin.so -Xflang -plugin -Xflang pragmata
-fpass-plugin=<CFGDIR>/plugin.so -fintrinsic-modules-path <CFGDIR>
";

/// A driver puts what starts with `$` last, and only if it links.
const LINK: &str = concat!(
    "$-Wl,<CFGDIR>/libpragmata.a $-Wl,--push-state,--as-needed $-Wl,",
    env!("PRAGMATA_LLVM_PREFIX"),
    "/lib/libomp.so $-latomic $-Wl,--pop-state\n"
);

const COMMON_FILES: &Files = &[
    ("gomp.c", include_bytes!("../../../backend/src/gomp.c")),
    ("link.cfg", LINK.as_bytes()),
    ("libpragmata.a", ARCHIVE),
];

const CLANG_FILES: &Files = &[
    ("plugin.so", include_bytes!(concat!(env!("OUT_DIR"), "/clang.so"))),
    ("include/openacc.h", include_bytes!("../include/openacc.h")),
    ("include/openacc_host.h", include_bytes!("../include/openacc_host.h")),
    ("include/pragmata.h", include_bytes!("../include/pragmata.h")),
    ("compile.cfg", CLANG.as_bytes()),
];

const FLANG_FILES: &Files = &[
    ("plugin.so", include_bytes!(concat!(env!("OUT_DIR"), "/flang.so"))),
    ("openacc.f90", include_bytes!("../fortran/openacc.f90")),
    ("openacc_lib.h", include_bytes!("../fortran/openacc_lib.h")),
    ("routines.f90", include_bytes!("../fortran/routines.f90")),
    ("compile.cfg", FLANG.as_bytes()),
];

pub fn for_clang() -> io::Result<PathBuf> {
    directory("clang", |draft| write_all(draft, CLANG_FILES))
}

/// It also has the modules, and the routines in `routines.bc`.
pub fn for_flang(flang: &Path) -> io::Result<PathBuf> {
    directory("flang", |draft| {
        write_all(draft, FLANG_FILES)?;
        let flags = ["-c", "-emit-llvm", "-O1", "-fPIC", "-w", "openacc.f90", "routines.f90"];
        run(Command::new(flang).args(flags), draft)
    })
}

fn write_all(draft: &Path, files: &Files) -> io::Result<()> {
    fs::create_dir_all(draft.join("include"))?;
    files
        .iter()
        .chain(COMMON_FILES)
        .try_for_each(|(name, bytes)| fs::write(draft.join(name), bytes))
}

pub fn run(command: &mut Command, directory: &Path) -> io::Result<()> {
    let output = command.current_dir(directory).output()?;
    let complaint = || io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned());
    output.status.success().then_some(()).ok_or_else(complaint)
}

/// That of the running command.
pub fn own_directory() -> Result<PathBuf, String> {
    let path = env::current_exe().map_err(|error| format!("cannot find itself: {error}"))?;
    Ok(path.parent().unwrap_or(Path::new("/")).to_owned())
}

fn cache() -> Option<PathBuf> {
    let home = || Some(PathBuf::from(env::var_os("HOME")?).join(".cache"));
    env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)
}

/// Finds the directory `name` of this build, or has `fill` make it. It is in `../lib` from the
/// commands, or else in the user's cache.
pub fn directory(name: &str, fill: impl Fn(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
    let name = format!("pragmata/{:.8}{FINGERPRINT:.8}/{name}", env!("PRAGMATA_FINGERPRINT"));
    // A program that uses our library is no installation of ours.
    let commands = own_directory().ok().filter(|it| it.join("pragmata-cc").exists());
    let bases = [commands.and_then(|it| Some(it.parent()?.join("lib"))), cache()];
    let places = Vec::from_iter(bases.into_iter().flatten().map(|base| base.join(&name)));
    if let Some(found) = places.iter().find(|place| place.exists()) {
        return Ok(found.clone());
    }
    // Many compilations may start at once, so the directory appears whole or not at all.
    let make = |place: &PathBuf| {
        let parent = place.parent().unwrap_or(place);
        fs::create_dir_all(parent)?;
        let scratch = tempfile::tempdir_in(parent)?;
        let draft = scratch.path().join("draft");
        fs::create_dir(&draft).and_then(|()| fill(&draft))?;
        fs::rename(draft, place).or_else(|error| place.exists().then_some(()).ok_or(error))
    };
    let nowhere = Err(io::Error::other("there is no cache"));
    places.iter().fold(nowhere, |made, place| made.or_else(|_| make(place).map(|()| place.clone())))
}

/// An object for `target` with the calls of LLVM's OpenMP runtime on top of GNU's.
pub fn adapter(
    resources: &Path,
    clang_prefix: &Path,
    target: Option<&str>,
) -> Result<PathBuf, String> {
    let directory = cache().unwrap_or_else(|| resources.to_owned()).join("pragmata");
    let name = format!("gomp-{}-{}.o", env!("PRAGMATA_FINGERPRINT"), target.unwrap_or("host"));
    let object = directory.join(name);
    let compile = || -> io::Result<bool> {
        fs::create_dir_all(&directory)?;
        let mut clang = Command::new(clang_prefix.join("bin/clang"));
        clang.args(target.map(|triple| format!("--target={triple}")));
        clang
            .args(["-c", "-O2", "-fPIC", "-std=c2x", "-ffreestanding"])
            .arg(resources.join("gomp.c"));
        Ok(clang.arg("-o").arg(&object).status()?.success())
    };
    match if object.exists() { Ok(true) } else { compile() } {
        Ok(true) => Ok(object),
        Ok(false) => Err("clang cannot compile the threads' runtime for this target".to_owned()),
        Err(error) => Err(format!("cannot write '{}': {error}", object.display())),
    }
}
