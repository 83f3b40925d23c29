//! The start-up that all commands share.

use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::ExitCode;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;

use super::messages::{Failure, VERSION, say};
use super::{abort, files};
use crate::limits;

/// Runs a command with logging set up, and makes an exit status of its outcome.
pub fn start(name: &str, command: fn() -> Result<u8, Failure>) -> ExitCode {
    if let Some(level) =
        std::env::var("PRAGMATA_LOG").ok().and_then(|level| level.parse::<LevelFilter>().ok())
    {
        let logger =
            tracing_subscriber::fmt().with_max_level(level).with_span_events(FmtSpan::CLOSE);
        logger.with_writer(std::io::stderr).init();
    }
    abort::install_handlers();
    ExitCode::from(limits::with_deep_stack(command).unwrap_or_else(
        |Failure { status, message }| {
            if !message.is_empty() {
                say(format_args!("{name}: error: {message}"));
            }
            status
        },
    ))
}

pub fn has_flag(spellings: &[&str]) -> bool {
    std::env::args_os().any(|each| spellings.iter().any(|flag| each == *flag))
}

/// Prints the version, if that is asked for.
pub fn answers_version(name: &str) -> Result<bool, Failure> {
    let is_asked = has_flag(&["--version", "-version"]);
    if is_asked {
        files::write(Path::new("-"), format!("{name} {VERSION}\n").as_bytes(), false)?;
    }
    Ok(is_asked)
}

/// LLVM's options go on pointing into the arguments, so these are never freed.
pub fn c_arguments() -> Vec<*const c_char> {
    let arguments = std::env::args_os().filter_map(|each| CString::new(each.into_vec()).ok());
    arguments.map(|each| each.into_raw().cast_const()).collect()
}
