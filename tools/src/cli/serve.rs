//! `pragmata serve`, which compiles the directives of one translation unit for clang's plugins.
//!
//! Its standard input is a socket. Each message is a line of JSON, and then as many bytes as the
//! field `size` says. The plugins may ask questions, then have the units lowered, and last ask for the
//! report. Every answer has `diagnostics`, which clang shows.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{env, fs};

use pragmata_backend::{Remark, place_remarks};
use pragmata_frontends::raise::{Description, Listed, Query, Rows};
use pragmata_launcher::{REPORT, STRICT, TUNE};
use pragmata_passes::{Row, Status};
use pragmata_targets::{MAX_TRIPS, Question, Target, TargetRequest, probe};
use serde::Deserialize;
use serde_json::{Value, json};

use super::messages::{Failure, say};
use super::{abort, files, render};
use crate::diagnostic::{Diagnostic, Position, Severity};
use crate::error::Error;
use crate::frontend::Frontend;
use crate::options::Options;
use crate::source::Source;
use crate::units::Units;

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
    #[serde(flatten)]
    description: Description,
}

#[derive(Deserialize)]
struct Outcome {
    directives: Vec<Listed>,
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

pub fn serve() -> Result<(), Failure> {
    let converse = || -> io::Result<()> {
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let mut clang = Connection(BufReader::new(socket));
        while let Some((request, bytes)) = clang.receive()? {
            match request {
                Request::Question { triple, query } => answer_question(&mut clang, triple, &query)?,
                Request::Lower(request) => lower(&mut clang, request, bytes)?,
                Request::Report(it) => {
                    report(&mut clang, Rows::default().merge(it.directives, Vec::new()), true)?
                }
            }
        }
        Ok(())
    };
    converse().map_err(|error| Failure::input(format!("cannot talk to clang: {error}")))
}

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

fn messages_of(error: Error) -> Vec<Value> {
    match error {
        Error::Internal(cause) => abort::internal_error(&cause),
        Error::Input(diagnostics) => messages(&diagnostics),
        other => vec![message("error", &Position::default(), other)],
    }
}

fn answer_question(clang: &mut Connection, triple: String, query: &Query) -> io::Result<()> {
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
    clang.answer(fields, Vec::new(), &[])
}

fn lower(clang: &mut Connection, request: Lower, bitcode: Vec<u8>) -> io::Result<()> {
    let Lower { triple, level, is_before_lto, description } = request;
    // Each function has its own processor and features.
    let target = TargetRequest { triple: Some(triple), ..TargetRequest::default() };
    let options = Options { target, optimization: level, ..Options::default() };
    let (source, mut rows) = (Source::new("", bitcode), Rows::default());
    let frontend = match Frontend::new(&source, &options) {
        Ok(frontend) => frontend,
        Err(error) => return clang.answer(json!({}), messages_of(error), &[]),
    };
    let lowered = Units::import(&frontend).and_then(|mut units| {
        env::var(TUNE).iter().for_each(|tune| units.tune(tune));
        units.raise(&description, &mut rows)?;
        Ok((units.lower(!is_before_lto)?, units))
    });
    let (bitcode, units) = match lowered {
        Ok(both) => both,
        Err(error) => return clang.answer(json!({}), messages_of(error), &[]),
    };
    clang.answer(
        json!({"max_trips": MAX_TRIPS}),
        messages(&frontend.diagnostics.take()),
        &bitcode,
    )?;
    let Some((Request::Report(outcome), _)) = clang.receive()? else { return Ok(()) };
    let remarks = (!is_before_lto).then(|| place_remarks(outcome.remarks, outcome.survivors));
    // As under clang, a build for debugging does not warn that it transforms no loop.
    report(clang, rows.merge(outcome.directives, units.rows(remarks)), level > 0)
}

fn report(clang: &mut Connection, rows: Vec<Row>, warns: bool) -> io::Result<()> {
    let (is_strict, destination) = (env::var_os(STRICT).is_some(), env::var_os(REPORT));
    let is_shown = destination.as_ref().is_some_and(|path| path.is_empty());
    let refused =
        rows.iter().filter(|it| it.status == Status::Refused && (is_strict || warns && !is_shown));
    let diagnose = |Row { file, line, column, directive, detail, .. }: &Row| {
        let position = Position { file: file.clone(), line: *line, column: *column };
        let text = format!("'{directive}' is refused: {detail} [directive-refused]");
        message(if is_strict { "error" } else { "refusal" }, &position, text)
    };
    let mut diagnostics = Vec::from_iter(refused.map(diagnose));
    if is_shown && !rows.is_empty() {
        say(format_args!("{}", render::report(&rows, &Source::new("", [])).trim_end()));
    } else if let Some(Err(failure)) =
        destination.filter(|_| !is_shown).map(|it| append(it.as_ref(), rows))
    {
        diagnostics.push(message("error", &Position::default(), failure.message));
    }
    clang.answer(json!({}), diagnostics, &[])
}

/// One run of clang may compile several files.
fn append(path: &Path, rows: Vec<Row>) -> Result<(), Failure> {
    let earlier = (!files::is_special(path)).then(|| fs::read(path).ok()).flatten();
    let earlier: Vec<Row> =
        earlier.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
    let text = serde_json::to_string_pretty(&[earlier, rows].concat()).map_err(Failure::input)?;
    files::write(path, (text + "\n").as_bytes(), false)
}
