//! Compiles the directives of one translation unit for the plugins of clang and flang.
//!
//! They talk over a socket. Each message is a line of JSON, and then as many bytes as the field `size`
//! says. The plugins may ask questions, then have the units lowered, and last ask for the report. Every
//! answer has `diagnostics`, which the compiler shows.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::thread;

use pragmata_backend::{Remark, place_remarks};
use pragmata_frontends::raise::{Batch, Description, Listed, Query, Rows};
use pragmata_passes::{Row, Status};
use pragmata_targets::{MAX_TRIPS, Question, Target, TargetRequest, probe};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::batches::{Feedback, Job, Worker};
use crate::diagnostic::{Diagnostic, Position, Severity};
use crate::error::Error;
use crate::options::Options;
use crate::source::Source;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
enum Request {
    /// Which features a query grants, and whether we can answer it.
    Question {
        triple: String,
        #[serde(flatten)]
        query: Query,
    },
    Lower(Lower),
    Report(Outcome),
}

#[derive(Deserialize)]
struct Lower {
    triple: String,
    level: u8,
    is_before_lto: bool,
    /// How many functions there are in the bitcode.
    units: usize,
    #[serde(flatten)]
    description: Description,
}

#[derive(Deserialize)]
struct Outcome {
    directives: Vec<Listed>,
    /// What a hint begins with in the source's language.
    sentinel: String,
    remarks: Vec<Remark>,
    /// The numbers of the loops that the optimized code still has.
    survivors: Vec<i64>,
}

struct Connection(BufReader<UnixStream>);

impl Connection {
    fn receive(&mut self) -> io::Result<Option<(Request, Vec<u8>)>> {
        let mut line = String::new();
        if self.0.read_line(&mut line)? == 0 {
            return Ok(None);
        }
        let fields: Value = serde_json::from_str(&line)?;
        let mut bytes = vec![0; fields["size"].as_u64().unwrap_or(0) as usize];
        self.0.read_exact(&mut bytes)?;
        Ok(Some((serde_json::from_value(fields)?, bytes)))
    }

    fn answer(
        &mut self,
        mut fields: Value,
        diagnostics: Vec<Value>,
        bytes: &[u8],
    ) -> io::Result<()> {
        (fields["size"], fields["diagnostics"]) = (bytes.len().into(), diagnostics.into());
        self.0.get_mut().write_all(&[format!("{fields}\n").as_bytes(), bytes].concat())
    }
}

pub struct Service<'a> {
    /// Only `strict`, `offload`, the clones and the tune string count. Each function has its own processor.
    pub options: Options,
    /// Whether a refusal is a warning.
    pub warns: bool,
    /// Takes the report, or says why it cannot.
    pub publish: &'a mut dyn FnMut(Vec<Row>) -> Result<(), String>,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self(Error::Backend(format!("cannot talk to the compiler: {error}")))
    }
}

/// What ends the conversation.
struct Stop(Error);

fn message(
    severity: &str,
    Position { file, line, column }: &Position,
    text: impl ToString,
) -> Value {
    json!({"severity": severity, "file": file, "line": line, "column": column, "message": text.to_string()})
}

/// Each diagnostic once, however many copies of its code there are.
fn messages(diagnostics: &[Diagnostic]) -> Vec<Value> {
    let firsts = diagnostics.iter().enumerate().filter(|(at, it)| !diagnostics[..*at].contains(it));
    let parts = firsts.flat_map(|(_, each)| [each].into_iter().chain(&each.notes));
    // MLIR's verifier shows the operation, which the user has not written.
    let parts = parts.filter(|part| !part.message.starts_with("see current operation"));
    let parts = parts.filter(|part| part.severity != Severity::Note || part.position.line > 0);
    parts
        .map(|it| message(it.severity.name(), &it.position, with_source_names(&it.message)))
        .collect()
}

/// The plugin has made `@f.routine3_` of the function `f`.
fn with_source_names(text: &str) -> String {
    let word = |word: &str| match word.strip_prefix('@').and_then(|it| it.split_once(".routine")) {
        Some((name, _)) => format!("'{name}'"),
        None => word.to_owned(),
    };
    Vec::from_iter(text.split(' ').map(word)).join(" ")
}

fn messages_of(error: Error) -> Result<Vec<Value>, Stop> {
    match error {
        Error::Internal(_) => Err(Stop(error)),
        Error::Input(diagnostics) => Ok(messages(&diagnostics)),
        other => Ok(vec![message("error", &Position::default(), other)]),
    }
}

fn answer_question(plugin: &mut Connection, triple: String, query: &Query) -> io::Result<()> {
    let question = match &query.question[..] {
        "supports" => Question::Supports(&query.subject),
        "processor_is" => Question::ProcessorIs(&query.subject),
        _ => Question::Invocable(&query.subject),
    };
    let target =
        Target::resolve(&TargetRequest { triple: Some(triple), ..TargetRequest::default() });
    let formula = target.map(|it| (question.on(it.architecture()), it.architecture())).ok();
    let grants = formula.as_ref().map(|(formula, architecture)| formula.grants(*architecture));
    let is_answered = formula.is_some_and(|(formula, architecture)| {
        formula.value().is_none()
            && formula.facts().iter().all(|it| probe::of(architecture, it).is_some())
    });
    let fields = json!({"grants": grants.unwrap_or_default(), "is_answered": is_answered});
    plugin.answer(fields, Vec::new(), &[])
}

impl Service<'_> {
    pub fn serve(&mut self, socket: UnixStream) -> Result<(), Error> {
        let mut plugin = Connection(BufReader::new(socket));
        let mut converse = || {
            while let Some((request, bytes)) = plugin.receive()? {
                match request {
                    Request::Question { triple, query } => {
                        answer_question(&mut plugin, triple, &query)?
                    }
                    Request::Lower(request) => self.lower(&mut plugin, request, bytes)?,
                    Request::Report(it) => {
                        self.report(&mut plugin, Rows::default().merge(it.directives), true)?
                    }
                }
            }
            Ok(())
        };
        converse().map_err(|Stop(error)| error)
    }

    fn lower(
        &mut self,
        plugin: &mut Connection,
        request: Lower,
        bitcode: Vec<u8>,
    ) -> Result<(), Stop> {
        let Lower { triple, level, is_before_lto, units, description } = request;
        let target = TargetRequest { triple: Some(triple), ..TargetRequest::default() };
        let Options { clones, offload, .. } = self.options.clone();
        let lost = description.lost_constructs().into_iter().filter(|_| !offload.is_empty());
        let errors = Vec::from_iter(lost.map(|(at, why)| {
            let text = format!("this construct cannot become a kernel, since {why} [device]");
            message("error", &Position { file: at.file, line: at.line, column: at.column }, text)
        }));
        if !errors.is_empty() {
            return Ok(plugin.answer(json!({}), errors, &[])?);
        }
        // The kernels of a file are one image.
        let batches = if offload.is_empty() { Batch::all(units) } else { vec![Batch::WHOLE] };
        let options = Options {
            target,
            optimization: level,
            clones,
            offload,
            is_raised: true,
            ..Options::default()
        };
        let (source, tune) = (Source::new("", bitcode), self.options.target.tune.clone());
        let job = &Job { source, options, description, tune, is_final: !is_before_lto };
        thread::scope(|scope| {
            let workers = batches.into_iter().map(|batch| Worker::start(scope, job, batch));
            self.deliver(plugin, job, workers.collect())
        })
    }

    /// Hands the plugin what the `workers` make, and then the report.
    fn deliver(
        &mut self,
        plugin: &mut Connection,
        job: &Job,
        workers: Vec<Worker<'_>>,
    ) -> Result<(), Stop> {
        let (mut modules, mut diagnostics) = (Vec::new(), Vec::new());
        for worker in &workers {
            match worker.lowered() {
                Ok((bitcode, warnings)) => {
                    modules.push(bitcode);
                    diagnostics.extend(warnings);
                }
                Err(Error::Input(errors)) => diagnostics.extend(errors),
                Err(error) => return Ok(plugin.answer(json!({}), messages_of(error)?, &[])?),
            }
        }
        if modules.len() < workers.len() {
            return Ok(plugin.answer(json!({}), messages(&diagnostics), &[])?);
        }
        let sizes = Vec::from_iter(modules.iter().map(Vec::len));
        let fields = json!({"max_trips": MAX_TRIPS, "sizes": sizes});
        plugin.answer(fields, messages(&diagnostics), &modules.concat())?;
        let Some((Request::Report(outcome), _)) = plugin.receive()? else { return Ok(()) };
        let Outcome { directives, sentinel, remarks, survivors } = outcome;
        let remarks = job.is_final.then(|| place_remarks(remarks, survivors));
        let rows = Worker::finish(workers, &Feedback { remarks, sentinel });
        // As under clang, a build for debugging does not warn that it transforms no loop.
        Ok(self.report(plugin, rows.merge(directives), job.options.optimization > 0)?)
    }

    fn report(&mut self, plugin: &mut Connection, rows: Vec<Row>, warns: bool) -> io::Result<()> {
        let is_strict = self.options.strict;
        let refused = rows
            .iter()
            .filter(|it| it.status == Status::Refused && (is_strict || warns && self.warns));
        let diagnose = |Row { file, line, column, directive, detail, .. }: &Row| {
            let position = Position { file: file.clone(), line: *line, column: *column };
            let text = format!("'{directive}' is refused: {detail} [directive-refused]");
            message(if is_strict { "error" } else { "refusal" }, &position, text)
        };
        let mut diagnostics = Vec::from_iter(refused.map(diagnose));
        let failure = (self.publish)(rows).err();
        diagnostics.extend(failure.map(|why| message("error", &Position::default(), why)));
        plugin.answer(json!({}), diagnostics, &[])
    }
}
