//! The few flags that the launcher reads. Clang's driver interprets all the others.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// With one of these, clang stops short of linking.
const NOT_LINKING: [&str; 7] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile"];

#[derive(Default)]
pub struct Flags {
    pub for_clang: Vec<OsString>,
    /// The file of `--report`, which is empty for standard error.
    pub report: Option<OsString>,
    pub is_strict: bool,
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
        let mut names_target = false;
        for mut argument in arguments {
            let text = argument.to_string_lossy().into_owned();
            match text
                .split_once('=')
                .map_or((&text[..], None), |(name, value)| (name, Some(value)))
            {
                _ if std::mem::take(&mut names_target) => flags.target = Some(text),
                ("--report", value) => {
                    let start = argument.len().min("--report=".len());
                    let path = OsStr::from_bytes(&argument.as_bytes()[start..]);
                    flags.report = Some(value.map(|_| path.to_owned()).unwrap_or_default());
                    continue;
                }
                ("--strict", None) => {
                    flags.is_strict = true;
                    continue;
                }
                // The plugin turns it on. With the flag, clang would warn that it does nothing.
                ("-fopenacc" | "-acc", None) => continue,
                ("-mtune", Some(value)) => {
                    let directed = value.split_once(':');
                    flags.tune = directed.map(|_| value.into());
                    argument = directed.map_or(argument, |(cpu, _)| format!("-mtune={cpu}").into());
                }
                ("--target", Some(triple)) => flags.target = Some(triple.to_owned()),
                ("-target", None) => names_target = true,
                ("-static" | "-static-pie", None) => flags.is_static = true,
                ("-r" | "-nostdlib" | "-nodefaultlibs" | "-m32", None) => {
                    flags.takes_libraries = false
                }
                (name, None) => flags.links &= !NOT_LINKING.contains(&name),
                _ => {}
            }
            flags.for_clang.push(argument);
        }
        flags
    }

    /// LLVM's OpenMP runtime is installed only for this machine, and only as a shared library.
    pub fn lacks_libomp(&self) -> bool {
        self.is_static
            || self.target.as_ref().is_some_and(|it| !it.starts_with(std::env::consts::ARCH))
    }
}
