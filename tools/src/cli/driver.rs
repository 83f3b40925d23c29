//! `pragmata`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use pragmata_targets::Target;

use super::arguments::{Command, Device, Format, Input, Kind};
use super::{Failure, files, listing, render, start};
use crate::{Description, Error, LoweredModule, Options, Program, Source};

pub fn main() -> ExitCode {
    start("pragmata", || match Command::parse() {
        Command::Run { input, device, libraries } => run(&input, &device, &libraries),
        Command::Build { input, device, output, emit, libraries } => {
            build(&input, &device, &output, emit, &libraries).map(|()| 0)
        }
        Command::Explain { input, device, format } => explain(&input, &device, format).map(|()| 0),
        Command::Targets { target, cpu } => {
            let text =
                target.map_or(Ok(listing::everything()), |target| listing::target(target, cpu));
            files::write(Path::new("-"), text.map_err(Failure::usage)?.as_bytes(), false)
                .map(|()| 0)
        }
    })
}

/// Shows the diagnostics of an error against `source`.
fn failure(source: &Source) -> impl Fn(Error) -> Failure {
    |error| match error {
        Error::Input(diagnostics) => {
            render::show(&diagnostics, source);
            Failure::input("")
        }
        Error::Target(_) | Error::ForeignTarget(_) | Error::Artifact { .. } => {
            Failure::usage(error)
        }
        _ => Failure::input(error),
    }
}

fn run(input: &Input, device: &Device, libraries: &[PathBuf]) -> Result<u8, Failure> {
    let source = files::read(&input.file)?;
    let options = Options {
        device: device.request,
        is_exact: input.options(true).clones.is_empty(),
        ..input.options(true)
    };
    let program = Program::compile(&source, &options).map_err(failure(&source))?;
    render::show(program.warnings(), &source);
    Ok(program.run(libraries).map_err(failure(&source))? as u8)
}

fn build(
    input: &Input,
    device: &Device,
    output: &Path,
    kind: Option<Kind>,
    libraries: &[PathBuf],
) -> Result<(), Failure> {
    let mut options = Options { device: device.request, ..input.options(false) };
    let kind = kind.or(options.device.map(|_| Kind::Spirv));
    let kind = kind.unwrap_or_else(|| Kind::suggested_by(output, &options.target));
    if options.device.is_some() && kind != Kind::Spirv {
        return Err(Failure::usage(
            "for a --device, only the spirv of the kernels can be built; 'run' does the rest",
        ));
    } else if options.device.is_none() && matches!(kind, Kind::Spirv | Kind::SpirvDialect) {
        options.target.triple.get_or_insert_with(|| "spirv-opencl".to_owned());
    }
    let is_linked = matches!(kind, Kind::Shared | Kind::Exe);
    if files::is_same_file(&input.file, output) {
        return Err(Failure::usage(format!(
            "'{}' is the input; name another output",
            output.display()
        )));
    }
    if files::is_stream(output)
        && (is_linked || matches!(kind, Kind::Obj | Kind::Spirv))
        && std::io::stdout().is_terminal()
    {
        return Err(Failure::usage(
            "machine code is not for a terminal; choose a kind of text with --emit",
        ));
    }
    let source = files::read(&input.file)?;
    let (bytes, description) =
        compile(&source, &options, kind, libraries).map_err(failure(&source))?;
    files::write(output, &bytes, is_linked)?;
    match description.filter(|_| !files::is_stream(output) && output.is_file()) {
        Some(description) => {
            let text = serde_json::to_string_pretty(&description).map_err(Failure::input)? + "\n";
            files::write(&output.with_added_extension("json"), text.as_bytes(), false)
        }
        None => Ok(()),
    }
}

/// The bytes of `kind`, and the description that goes beside them.
fn compile(
    source: &Source,
    options: &Options,
    kind: Kind,
    libraries: &[PathBuf],
) -> Result<(Vec<u8>, Option<Description>), Error> {
    let Some(artifact) = kind.artifact() else {
        let target = Target::resolve(&options.target)?;
        if target.family().is_spirv_dialect() != (kind == Kind::SpirvDialect) {
            return Err(Error::artifact(&target));
        }
        let module = LoweredModule::compile(source, options)?;
        render::show(&module.warnings, source);
        return Ok((module.text.into_bytes(), None));
    };
    let program = Program::compile(source, options)?;
    render::show(program.warnings(), source);
    let description = program.description().cloned();
    Ok((program.emit(artifact, libraries)?, description))
}

/// The report is what was asked for, so a refusal is no warning here. It does fail `--strict`.
fn explain(input: &Input, device: &Device, format: Format) -> Result<(), Failure> {
    let (source, mut options) =
        (files::read(&input.file)?, Options { device: device.request, ..input.options(true) });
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
