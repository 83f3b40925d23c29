//! `pragmata build` with flags that only a Fortran compiler has, as a Makefile gives them. It is then
//! `pragmata-fc`, with the defaults of `build`.

use std::ffi::OsString;
use std::path::Path;

use pragmata_launcher::Language;

use super::clang::CSource;
use crate::options::fast_math_flags;

/// Our options whose value is the next argument.
const TAKE_VALUES: [&str; 15] = [
    "-o",
    "-I",
    "-D",
    "-J",
    "-l",
    "-L",
    "--target",
    "--cpu",
    "--features",
    "--tune",
    "--clones",
    "--link",
    "--emit",
    "--device",
    "--offload",
];

fn is_foreign(flag: &str) -> bool {
    let is_level = matches!(flag.as_bytes(), [b'-', b'O', b'0'..=b'3']);
    let is_ours = is_level
        || ["-", "-c", "-g", "-h", "-cpp"].contains(&flag)
        || ["--", "-o", "-I", "-D", "-J", "-l", "-L", "-f"]
            .iter()
            .any(|start| flag.starts_with(start));
    flag.starts_with('-') && !is_ours
        || ["--version", "--report", "-fsyntax-only", "-flto", "-fast", "-fuse-ld"]
            .iter()
            .any(|name| flag.split('=').next() == Some(name))
}

/// The arguments of `pragmata-fc` that those of `pragmata` stand for, if they need it.
pub fn arguments_for(arguments: &[OsString]) -> Option<Vec<OsString>> {
    let (_, rest) = arguments.split_first().filter(|(subcommand, _)| *subcommand == "build")?;
    let mut all = Vec::from(["-O3", "-ffp-contract=off", "-fPIC"].map(OsString::from));
    let (mut rest, mut is_needed) = (rest.iter().peekable(), false);
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let is_level = text == "-O" && rest.peek().is_some_and(|it| it.len() == 1);
        let value = rest.next_if(|_| is_level || TAKE_VALUES.contains(&&*text));
        let is_other_source = CSource::at(argument.as_ref()).is_some()
            || Path::new(argument).extension().is_some_and(|it| it == "mlir" || it == "mlirbc");
        if text == "--" || is_other_source && !text.starts_with('-') {
            return None;
        }
        is_needed |= !is_level && is_foreign(&text);
        let joined = text.split_once('=').filter(|_| text.starts_with("--"));
        let (name, given) =
            joined.map_or((&*text, value.cloned()), |(name, it)| (name, Some(it.into())));
        let prefixed =
            |start: &str| OsString::from_iter([start.into(), given.clone().unwrap_or_default()]);
        match name {
            "--cpu" if cfg!(target_arch = "x86_64") => all.push(prefixed("-march=")),
            "--cpu" => all.push(prefixed("-mcpu=")),
            "--tune" => all.push(prefixed("-mtune=")),
            "--target" => all.push(prefixed("--target=")),
            "--link" => all.push(prefixed("")),
            "-O" => all.push(prefixed("-O")),
            "--fast-math" => all.extend(fast_math_flags(Language::Fortran).map(OsString::from)),
            _ => all.extend([argument].into_iter().chain(value).cloned()),
        }
    }
    is_needed.then_some(all)
}
