//! `pragmata`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use super::arguments::{Command, Device, Format, Input, Kind};
use super::{Failure, files, render, start};
use crate::{Error, LoweredModule, Program, Source};

pub fn main() -> ExitCode {
    start("pragmata", || match Command::parse() {
        Command::Run { input, device: Device::Cpu, libraries } => run(&input, &libraries),
        Command::Build { input, output, emit, libraries } => {
            let kind = emit.unwrap_or_else(|| Kind::suggested_by(&output));
            build(&input, &output, kind, &libraries).map(|()| 0)
        }
        Command::Explain { input, format } => explain(&input, format).map(|()| 0),
    })
}

/// Shows the diagnostics of an error against `source`.
fn failure(source: &Source) -> impl Fn(Error) -> Failure {
    |error| match error {
        Error::Input(diagnostics) => {
            render::show(&diagnostics, source);
            Failure::input("")
        }
        Error::Target(_) | Error::ForeignTarget(_) => Failure::usage(error),
        _ => Failure::input(error),
    }
}

fn run(input: &Input, libraries: &[PathBuf]) -> Result<u8, Failure> {
    let source = files::read(&input.file)?;
    let program = Program::compile(&source, &input.options(true)).map_err(failure(&source))?;
    render::show(program.warnings(), &source);
    Ok(program.run(libraries).map_err(failure(&source))? as u8)
}

fn build(input: &Input, output: &Path, kind: Kind, libraries: &[PathBuf]) -> Result<(), Failure> {
    let is_linked = matches!(kind, Kind::Shared | Kind::Exe);
    if files::is_same_file(&input.file, output) {
        return Err(Failure::usage(format!(
            "'{}' is the input; name another output",
            output.display()
        )));
    }
    if files::is_stream(output)
        && (is_linked || matches!(kind, Kind::Obj))
        && std::io::stdout().is_terminal()
    {
        return Err(Failure::usage(
            "machine code is not for a terminal; choose a kind of text with --emit",
        ));
    }
    let (source, options) = (files::read(&input.file)?, input.options(false));
    let bytes = match kind.artifact() {
        Some(artifact) => Program::compile(&source, &options).and_then(|program| {
            render::show(program.warnings(), &source);
            program.emit(artifact, libraries)
        }),
        None => LoweredModule::compile(&source, &options).map(|module| {
            render::show(&module.warnings, &source);
            module.text.into_bytes()
        }),
    };
    files::write(output, &bytes.map_err(failure(&source))?, is_linked)
}

/// The report is what was asked for, so a refusal is no warning here. It does fail `--strict`.
fn explain(input: &Input, format: Format) -> Result<(), Failure> {
    let (source, mut options) = (files::read(&input.file)?, input.options(true));
    let is_strict = std::mem::take(&mut options.strict);
    let program = Program::compile(&source, &options).map_err(failure(&source))?;
    let (refusals, others): (Vec<_>, Vec<_>) = program
        .warnings()
        .iter()
        .cloned()
        .partition(|each| each.message.ends_with("[directive-refused]"));
    render::show(&others, &source);
    let text = match format {
        Format::Text => render::report(program.report(), &source),
        Format::Json => {
            serde_json::to_string_pretty(program.report()).map_err(Failure::input)? + "\n"
        }
    };
    files::write(Path::new("-"), text.as_bytes(), false)?;
    match is_strict && !refusals.is_empty() {
        true => Err(Failure::input("a directive was refused, and --strict forbids that")),
        false => Ok(()),
    }
}
