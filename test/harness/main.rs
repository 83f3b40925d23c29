//! Makes a test case of each source file in `test/` and `examples/`, and one more for each device
//! where it has DEVICE lines.

mod devices;
mod script;
mod shell;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

const ENDINGS: [&str; 4] = ["mlir", "f90", "F90", "f"];

/// These are tests only in a directory named `c`. Elsewhere, tests link with them.
const C_ENDINGS: [&str; 2] = ["c", "cpp"];

/// The sources in these folders make one program, which a test in `test/` builds.
const APPLICATIONS: [&str; 1] = ["examples/storm"];

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("a folder of tests");
    let mut paths = Vec::from_iter(entries.map(|entry| entry.expect("a readable folder").path()));
    paths.sort();
    let within = |path: PathBuf| if path.is_dir() { files(&path) } else { vec![path] };
    paths
        .into_iter()
        .filter(|path| !APPLICATIONS.iter().any(|folder| path.ends_with(folder)))
        .flat_map(within)
        .filter(|path| {
            let is_for_c = path.parent().is_some_and(|parent| parent.ends_with("c"));
            let endings = if is_for_c { &C_ENDINGS[..] } else { &ENDINGS };
            path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
        })
        .collect()
}

fn main() {
    let (root, mut trials) = (shell::repository(), Vec::new());
    for path in ["test", "examples"].into_iter().flat_map(|folder| files(&root.join(folder))) {
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        let text = fs::read_to_string(&path).expect("a test is text");
        for device in devices::ALL.into_iter().filter(|device| script::is_for(&text, device)) {
            let (path, text) = (path.clone(), text.clone());
            trials.push(devices::trial(&name, device, move || {
                Ok(script::run(&path, &text, Some(device))?)
            }));
        }
        trials.push(Trial::test(name, move || Ok(script::run(&path, &text, None)?)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
