//! Checks the crates whose `src` directories are named on the command line. `./dev lint` runs it.

mod rules;
mod source;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use source::Module;

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.expect("an entry").path())).collect(),
        Err(_) => vec![path],
    }
}

fn check(directory: &str) -> Vec<String> {
    let parse = |path: PathBuf| {
        let name = path.strip_prefix(directory).expect("a file within the directory");
        Module::parse(&name.to_string_lossy(), &fs::read_to_string(&path).expect("source text"))
    };
    let sources = files(directory.into()).into_iter();
    let modules =
        Vec::from_iter(sources.filter(|path| path.extension() == Some("rs".as_ref())).map(parse));
    let mut faults = rules::cycles(&modules);
    let is = |name| Path::new(directory).ends_with(Path::new(name).join("src"));
    if is("passes") {
        faults.extend([rules::layers(&modules), rules::pure_analyses(&modules)].concat());
    }
    if is("passes") || is("tools") {
        faults.extend(rules::typed_operations(&modules));
    }
    faults.sort();
    faults.into_iter().map(|fault| format!("{directory}/{fault}")).collect()
}

fn main() -> ExitCode {
    let faults = Vec::from_iter(env::args().skip(1).flat_map(|directory| check(&directory)));
    faults.iter().for_each(|fault| eprintln!("{fault}"));
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
