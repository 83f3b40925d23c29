//! The few flags that the launcher reads. The driver of clang or flang interprets all the others.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::offload::APIS;

/// With one of these, a driver stops short of linking.
const NOT_LINKING: [&str; 7] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile"];

const TAKES_HEADER: [&str; 4] = ["-include", "--include", "-imacros", "-Xclang"];

/// Whether `argument` names a header, or the language of one.
fn is_header(argument: &str) -> bool {
    argument.ends_with("c-header")
        || argument.ends_with("c++-header")
        || !argument.starts_with('-')
            && [".h", ".hh", ".hpp", ".hxx"].iter().any(|it| argument.ends_with(it))
}

#[derive(Default)]
pub struct Flags {
    pub for_driver: Vec<OsString>,
    /// The directories of `-I`.
    pub includes: Vec<PathBuf>,
    /// Whether every DO CONCURRENT is to run on threads.
    pub is_stdpar: bool,
    /// Whether each nest with no directive is to be scheduled and parallelized.
    pub is_auto: bool,
    /// The file of `--report`, which is empty for standard error.
    pub report: Option<OsString>,
    pub is_strict: bool,
    /// The APIs of `--offload`.
    pub offload: Option<String>,
    /// A value of `-mtune` that has directives.
    pub tune: Option<OsString>,
    pub target: Option<String>,
    pub links: bool,
    pub takes_libraries: bool,
    is_static: bool,
}

impl Flags {
    pub fn read(arguments: Vec<OsString>) -> Self {
        let mut flags = Self { links: true, takes_libraries: true, ..Self::default() };
        for mut argument in arguments {
            let previous = flags
                .for_driver
                .last()
                .map(|it| it.to_string_lossy().into_owned())
                .unwrap_or_default();
            let text = argument.to_string_lossy().into_owned();
            match text
                .split_once('=')
                .map_or((&text[..], None), |(name, value)| (name, Some(value)))
            {
                _ if previous == "-target" => flags.target = Some(text),
                _ if previous == "-I" => flags.includes.push(argument.clone().into()),
                _ if text.len() > 2 && text.starts_with("-I") => {
                    flags.includes.push(OsStr::from_bytes(&argument.as_bytes()[2..]).into());
                }
                ("-stdpar", None | Some("multicore")) => {
                    flags.is_stdpar = true;
                    continue;
                }
                ("--report", value) => {
                    let start = argument.len().min("--report=".len());
                    let path = OsStr::from_bytes(&argument.as_bytes()[start..]);
                    flags.report = Some(value.map(|_| path.to_owned()).unwrap_or_default());
                    continue;
                }
                _ if previous == "--offload" => {
                    flags.for_driver.pop();
                    flags.offload = Some(text);
                    continue;
                }
                ("--offload", Some(list)) => {
                    flags.offload = Some(list.to_owned());
                    continue;
                }
                ("-acc", Some("gpu" | "gpu,host" | "gpu,multicore")) => {
                    flags.offload = Some(APIS.join(","));
                    continue;
                }
                ("--auto", None) => {
                    flags.is_auto = true;
                    continue;
                }
                ("--strict", None) => {
                    flags.is_strict = true;
                    continue;
                }
                // The plugin turns it on. With the flag, a driver would warn.
                ("-fopenacc" | "-acc", None) => continue,
                ("-mtune", Some(value)) => {
                    let directed = value.split_once(':');
                    flags.tune = directed.map(|_| value.into());
                    argument = directed.map_or(argument, |(cpu, _)| format!("-mtune={cpu}").into());
                }
                ("--target", Some(triple)) => flags.target = Some(triple.to_owned()),
                ("-static" | "-static-pie", None) => flags.is_static = true,
                ("-r" | "-nostdlib" | "-nodefaultlibs" | "-m32", None) => {
                    flags.takes_libraries = false
                }
                // A header is precompiled, which links nothing.
                (name, None) if is_header(name) && !TAKES_HEADER.contains(&previous.as_str()) => {
                    flags.takes_libraries = false;
                }
                (name, None) => flags.links &= !NOT_LINKING.contains(&name),
                _ => {}
            }
            flags.for_driver.push(argument);
        }
        flags
    }

    /// LLVM's OpenMP runtime is installed only for this machine, and only as a shared library.
    pub fn lacks_libomp(&self) -> bool {
        self.is_static
            || self.target.as_ref().is_some_and(|it| !it.starts_with(std::env::consts::ARCH))
    }
}
