//! The commands. Only this module opens files or writes to the terminal.

mod arguments;
mod driver;
mod files;
mod job;
mod listing;
mod lsp;
mod opt;
mod render;
mod reproducer;
mod watch;

use std::ffi::{CString, c_char};
use std::fmt;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::ExitCode;

pub use driver::main as pragmata;
pub use lsp::main as pragmata_lsp;
pub use opt::main as pragmata_opt;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::limits;

const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (LLVM ", env!("PRAGMATA_LLVM_VERSION"), ")");

/// Why a command stops. The user has yet to be told, unless the message is empty.
struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    fn input(message: impl ToString) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    fn usage(message: impl ToString) -> Self {
        Self { status: 2, message: message.to_string() }
    }
}

/// Runs a command with logging set up, and makes an exit status of its outcome.
fn start(name: &str, command: fn() -> Result<u8, Failure>) -> ExitCode {
    if let Some(level) =
        std::env::var("PRAGMATA_LOG").ok().and_then(|level| level.parse::<LevelFilter>().ok())
    {
        let logger =
            tracing_subscriber::fmt().with_max_level(level).with_span_events(FmtSpan::CLOSE);
        logger.with_writer(std::io::stderr).init();
    }
    watch::begin();
    ExitCode::from(limits::with_deep_stack(command).unwrap_or_else(
        |Failure { status, message }| {
            if !message.is_empty() {
                say(format_args!("{name}: error: {message}"));
            }
            status
        },
    ))
}

/// Writes a line to standard error. If that fails, there is nobody to tell.
fn say(line: fmt::Arguments<'_>) {
    _ = writeln!(io::stderr(), "{line}");
}

fn has_flag(spellings: &[&str]) -> bool {
    std::env::args_os().any(|each| spellings.iter().any(|flag| each == *flag))
}

/// Prints the version, if that is asked for.
fn answers_version(name: &str) -> Result<bool, Failure> {
    let is_asked = has_flag(&["--version", "-version"]);
    if is_asked {
        files::write(Path::new("-"), format!("{name} {VERSION}\n").as_bytes(), false)?;
    }
    Ok(is_asked)
}

/// LLVM's options go on pointing into the arguments, so these are never freed.
fn c_arguments() -> Vec<*const c_char> {
    let arguments = std::env::args_os().filter_map(|each| CString::new(each.into_vec()).ok());
    arguments.map(|each| each.into_raw().cast_const()).collect()
}
