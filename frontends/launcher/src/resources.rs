//! The plugin, the headers and the configuration that clang needs as files.
//!
//! `cargo install` installs only executables, so they are part of this one until they are first used.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const COMPILE: &str = "\
-D_OPENACC=202211 -D__PRAGMATA__
-fplugin=<CFGDIR>/plugin.so -fpass-plugin=<CFGDIR>/plugin.so
-isystem <CFGDIR>/include -Wno-openacc-var-non-const-array
";

/// Clang puts what starts with `$` last, and only if it links.
const LINK: &str = concat!(
    "$-Wl,--push-state,--as-needed $-Wl,",
    env!("PRAGMATA_LLVM_PREFIX"),
    "/lib/libomp.so $-latomic $-Wl,--pop-state\n"
);

const FILES: [(&str, &[u8]); 6] = [
    ("plugin.so", include_bytes!(concat!(env!("OUT_DIR"), "/plugin.so"))),
    ("include/openacc.h", include_bytes!("../include/openacc.h")),
    ("include/pragmata.h", include_bytes!("../include/pragmata.h")),
    ("gomp.c", include_bytes!("../../../backend/src/gomp.c")),
    ("compile.cfg", COMPILE.as_bytes()),
    ("link.cfg", LINK.as_bytes()),
];

fn cache() -> Option<PathBuf> {
    let home = || Some(PathBuf::from(env::var_os("HOME")?).join(".cache"));
    env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)
}

/// Returns their directory: in `../lib` from the `commands`, or else in the user's cache.
pub fn unpack(commands: &Path) -> Result<PathBuf, String> {
    let name = format!("pragmata/{}", env!("PRAGMATA_FINGERPRINT"));
    let bases = [commands.parent().map(|prefix| prefix.join("lib")), cache()];
    let places = Vec::from_iter(bases.into_iter().flatten().map(|base| base.join(&name)));
    let found = places.iter().find(|place| place.exists());
    let made = || places.iter().find(|place| write_all(place).is_ok() || place.exists());
    found.or_else(made).cloned().ok_or_else(|| {
        "cannot write clang's plugin anywhere; set XDG_CACHE_HOME to a writable directory"
            .to_owned()
    })
}

/// Many compilations may start at once, so the directory appears whole or not at all.
fn write_all(place: &Path) -> io::Result<()> {
    let parent = place.parent().unwrap_or(place);
    fs::create_dir_all(parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    let draft = scratch.path().join("draft");
    fs::create_dir_all(draft.join("include"))?;
    FILES.iter().try_for_each(|(name, bytes)| fs::write(draft.join(name), bytes))?;
    fs::rename(draft, place)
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
