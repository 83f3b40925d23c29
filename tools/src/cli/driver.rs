//! The subcommands of `pragmata`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use pragmata_interface::Description;
use pragmata_passes::Status;
use pragmata_targets::{Target, TargetRequest};

use super::arguments::{Command, Device, Format, Input, Kind, Linking};
use super::job::{Job, failure};
use super::messages::Failure;
use super::serve::serve;
use super::start::start;
use super::{abort, deferred, files, flang, listing, render};
use crate::compile::{LoweredModule, Program};
use crate::error::Error;
use crate::header::Header;
use crate::link::execute;
use crate::options::{Artifact, Options};
use crate::source::Source;

pub fn main() -> ExitCode {
    pragmata_launcher::add_cxx_command();
    if let Some(arguments) = flang::arguments_for(&Vec::from_iter(std::env::args_os().skip(1))) {
        return pragmata_launcher::launch(pragmata_launcher::Language::Fortran, arguments);
    }
    start("pragmata", || match command()? {
        Command::Run { input, device, linking, arguments } => {
            run(&input, &device, &linking, &arguments)
        }
        Command::Build { input, device, output, only_objects, emit, linking } => {
            let job = Job::new(&input, &device, false)?;
            match output {
                Some(output) => {
                    build(job, &output, emit.or(only_objects.then_some(Kind::Obj)), &linking)
                }
                None => job
                    .split()
                    .try_for_each(|(job, object)| build(job, &object, Some(Kind::Obj), &linking)),
            }
            .map(|()| 0)
        }
        Command::Explain { input, device, format } => explain(&input, &device, format).map(|()| 0),
        Command::Link { linker, arguments } => deferred::link(&linker, &arguments),
        Command::Serve => serve().map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "pragmata", &mut script);
            files::write(Path::new("-"), &script, false).map(|()| 0)
        }
        Command::Targets { target, cpu } => {
            let text =
                target.map_or(Ok(listing::everything()), |target| listing::target(target, cpu));
            files::write(Path::new("-"), text.map_err(Failure::usage)?.as_bytes(), false)
                .map(|()| 0)
        }
    })
}

/// Prints the help or a usage error, if the arguments call for one.
fn command() -> Result<Command, Failure> {
    Command::from_arguments().map_err(|answer| {
        match answer.print().and_then(|()| io::stdout().flush()) {
            Err(error) if !answer.use_stderr() => files::cannot_write(Path::new("-"), error),
            _ => Failure { status: answer.exit_code() as u8, message: String::new() },
        }
    })
}

fn run(
    input: &Input,
    device: &Device,
    linking: &Linking,
    arguments: &[OsString],
) -> Result<u8, Failure> {
    let mut job = Job::new(input, device, true)?;
    job.options.is_exact = job.options.clones.is_empty();
    let link = linking.after([]);
    let status = match &job.sources[..] {
        [source]
            if job.is_one_module()
                && job.options.offload.is_empty()
                && link.flags.is_empty()
                && arguments.is_empty() =>
        {
            job.compile(source)?
                .run_after(&link.files, abort::remove_handlers)
                .map_err(failure(source))?
        }
        _ if !job.options.target.is_host() => {
            job.sources.iter().try_for_each(|source| job.compile(source).map(drop))?;
            return Err(Failure::usage(Error::ForeignTarget(
                job.options.target.triple.unwrap_or_default(),
            )));
        }
        _ => {
            let device = job.make_portable();
            execute(&job.link(Artifact::Executable, linking)?, arguments, device)
                .map_err(Failure::input)?
        }
    };
    Ok(status as u8)
}

fn build(
    mut job: Job,
    output: &Path,
    kind: Option<Kind>,
    linking: &Linking,
) -> Result<(), Failure> {
    let options = &mut job.options;
    let triple = options.device.map(|device| device.api.triple().to_owned());
    let own =
        triple.map(|triple| TargetRequest { triple: Some(triple), ..TargetRequest::default() });
    let kind =
        kind.unwrap_or_else(|| Kind::suggested_by(output, own.as_ref().unwrap_or(&options.target)));
    if own.is_some_and(|own| kind != Kind::suggested_by(Path::new(""), &own)) {
        return Err(Failure::usage(
            "for a --device, only the code of the kernels can be built; --offload builds a program",
        ));
    } else if options.device.is_none() && matches!(kind, Kind::Spirv | Kind::SpirvDialect) {
        options.target.triple.get_or_insert_with(|| "spirv-opencl".to_owned());
    }
    if kind == Kind::Header && !job.is_one_module() {
        return Err(Failure::usage("a header is made of one file of MLIR"));
    }
    let is_linked = matches!(kind, Kind::Shared | Kind::Exe);
    let sources = job.sources.iter().map(files::path_of);
    let sources = sources.chain(job.c_sources.iter().map(|source| source.path.clone()));
    let inputs = Vec::from_iter(sources.chain(job.objects.clone()).chain(linking.possible_files()));
    let check_output = |path: &Path| {
        let is_input = inputs.iter().any(|input| files::is_same_file(input, path));
        let message = format!("'{}' is the input; name another output", path.display());
        if is_input { Err(Failure::usage(message)) } else { Ok(()) }
    };
    check_output(output)?;
    if files::is_stream(output)
        && (is_linked || matches!(kind, Kind::Obj | Kind::Spirv))
        && std::io::stdout().is_terminal()
    {
        return Err(Failure::usage(
            "machine code is not for a terminal; choose a kind of text with --emit",
        ));
    }
    let (bytes, description) = match (kind.artifact(), &job.sources[..], &job.c_sources[..]) {
        (Some(artifact), ..) if is_linked => (job.link(artifact, linking)?, None),
        (_, [], [source]) if job.objects.is_empty() => (source.compile(&job.options, kind)?, None),
        (_, [source], []) if job.objects.is_empty() => {
            compile(source, &job.options, kind).map_err(failure(source))?
        }
        _ => {
            return Err(Failure::usage(
                "only an executable or a shared library is made of several files",
            ));
        }
    };
    let Some(description) = description.filter(|_| !files::is_special(output)) else {
        return files::write(output, &bytes, is_linked);
    };
    let text = serde_json::to_string_pretty(&description).map_err(Failure::input)? + "\n";
    let beside = output.with_added_extension("json");
    check_output(&beside)?;
    files::write_together(&[(output, &bytes), (&beside, text.as_bytes())], false)
}

/// The bytes of `kind`, and the description that goes beside them.
fn compile(
    source: &Source,
    options: &Options,
    kind: Kind,
) -> Result<(Vec<u8>, Option<Description>), Error> {
    if kind == Kind::Header {
        let header = Header::compile(source, options)?;
        render::show(&header.warnings, source);
        return Ok((header.text.into_bytes(), None));
    }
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
    Ok((program.emit(artifact, &[])?, description))
}

/// The report is what was asked for, so a refusal is no warning here. It does fail `--strict`.
fn explain(input: &Input, device: &Device, format: Format) -> Result<(), Failure> {
    let mut job = Job::new(input, device, true)?;
    if !job.is_one_module() {
        job.make_portable();
    }
    let is_strict = std::mem::take(&mut job.options.strict);
    let (mut text, mut rows) = (String::new(), Vec::new());
    for source in &job.sources {
        let program = Program::compile(source, &job.options).map_err(failure(source))?;
        let mut warnings = program.warnings().to_vec();
        warnings.retain(|each| !each.message.ends_with("[directive-refused]"));
        render::show(&warnings, source);
        text += &render::report(program.report(), source);
        rows.extend_from_slice(program.report());
    }
    for source in &job.c_sources {
        let own = source.explain(&job.options)?;
        let name = source.path.to_string_lossy();
        text += &render::report(&own, &Source::new(name, []));
        rows.extend(own);
    }
    if let Format::Json = format {
        text = serde_json::to_string_pretty(&rows).map_err(Failure::input)? + "\n";
    }
    files::write(Path::new("-"), text.as_bytes(), false)?;
    match is_strict && rows.iter().any(|row| row.status == Status::Refused) {
        true => Err(Failure::input("a directive was refused, and --strict forbids that")),
        false => Ok(()),
    }
}
