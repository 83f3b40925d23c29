//! The report: whether each directive was applied, adjusted or refused, and why.
//!
//! Sealing gives every directive a row, and the rows travel in an attribute of the module. So the
//! report survives being printed and parsed, and a directive that some pass deletes still has a
//! row, which then says that it was refused.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Display};

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::OperationLike;
use pragmata_dialects::clause::{self, Clause};
use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::hint::split_size;
use pragmata_dialects::prelude::*;
use serde::{Deserialize, Serialize};

use super::marks;

const ATTRIBUTE: &str = "pragmata.report";

/// The attribute of a back edge by which the back end knows its loop.
pub const LOOP_NUMBER: &str = "hint.number";

/// The attribute of an imported directive that holds the name of what the user wrote.
pub const WRITTEN_AS: &str = "written_as";

/// The attribute of a raised directive that holds all of its text, clauses included.
pub const SOURCE_TEXT: &str = "source_text";

/// Marks a directive that the compiler has added, and that is not reported.
pub const IMPLIED: &str = "implied";

/// The attribute of a directive that is not sealed yet, and holds the id of the row that it has already.
const RESERVED_ID: &str = "reserved_id";

/// The subject of lanes that no clause asks for. They are reported only where the loop gets them.
pub const IMPLICIT_LANES: &str = "implied vector";

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Applied,
    /// Applied with other parameters.
    Adjusted,
    Refused,
}

impl Status {
    const ALL: [Self; 3] = [Self::Applied, Self::Adjusted, Self::Refused];

    pub fn name(self) -> &'static str {
        ["applied", "adjusted", "refused"][self as usize]
    }
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// One directive. Its status is the worst among its clauses, and the detail covers them all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub directive: String,
    pub status: Status,
    pub detail: String,
}

/// What became of one clause, in one copy of its directive.
#[derive(Clone, Debug)]
pub struct Outcome<'c> {
    /// The clause, or nothing for the directive as a whole.
    pub subject: String,
    pub status: Status,
    pub detail: String,
    pub request: Option<Request<'c>>,
}

/// A clause that was handed to LLVM, whose remarks decide its outcome.
#[derive(Clone, Debug)]
pub struct Request<'c> {
    pub loop_number: i64,
    pub clause: Clause<'c>,
    /// OpenACC lets the compiler choose the vector width, so a scalar loop is no refusal there.
    pub is_implied: bool,
    pub is_innermost: bool,
}

#[derive(Clone, Debug)]
struct Entry<'c> {
    location: Location<'c>,
    directive: String,
    outcomes: Vec<Outcome<'c>>,
}

#[derive(Clone, Debug, Default)]
pub struct Report<'c> {
    entries: BTreeMap<i64, Entry<'c>>,
    /// The ids by location and spelling, filled on first use.
    ids: HashMap<(usize, String), i64>,
}

/// ` at line N`, for a detail that points at other code.
pub fn line_of(location: Location<'_>) -> String {
    location.position().map(|(_, line, _)| format!(" at line {line}")).unwrap_or_default()
}

/// `file:line:column`, as far as that is known.
pub fn position_of(location: Location<'_>) -> String {
    let position = location.position();
    position.map_or("an unknown place".to_owned(), |(file, line, column)| {
        format!("{file}:{line}:{column}")
    })
}

/// One text for the outcomes of a directive. What follows a schedule starts a line of its own.
pub fn join_details(details: impl IntoIterator<Item = String>) -> String {
    let join = |text: String, next: String| {
        let is_long = text.contains('\n') || next.contains('\n') && text.contains("; ");
        let separator = if is_long { "\n" } else { "; " };
        text + separator + &next
    };
    details.into_iter().reduce(join).unwrap_or_default()
}

pub fn id_of(directive: Op<'_>) -> Option<i64> {
    directive.attribute("id")?.as_integer()
}

pub fn is_directive(op: Op<'_>) -> bool {
    matches!(op.opcode(), hint::LoopOp | hint::SplitOp | hint::OrderOp | hint::PackOp)
        || op.dialect() == "oacc" && !op.is(oacc::YieldOp)
}

/// Whether `op` is a cache access or a feature query. These are identified by location, not `id`.
pub fn is_access_or_query(op: Op<'_>) -> bool {
    op.dialect() == "cache" || op.dialect() == "feature" && op.has_attribute("subject")
}

impl<'c> Report<'c> {
    /// The report that `root` holds.
    pub fn of(root: Op<'c>) -> Self {
        Self::decode(root.attribute(ATTRIBUTE))
    }

    /// The same, for as long as the context lasts.
    pub fn of_module(module: &Module<'c>) -> Self {
        Self::decode(module.as_operation().attribute(ATTRIBUTE).ok())
    }

    fn decode(list: Option<Attribute<'c>>) -> Self {
        let list = list.and_then(|list| list.as_array()).unwrap_or_default();
        Self { entries: list.into_iter().filter_map(Entry::decode).collect(), ..Self::default() }
    }

    /// Saves it as an attribute of `root`.
    pub fn store(&self, root: Op<'c>) {
        let context = root.context();
        let entries = self.entries.iter().map(|(id, entry)| entry.encode(context, *id));
        if !self.entries.is_empty() {
            root.set_attribute(ATTRIBUTE, context.array(entries));
        }
    }

    /// Gives a row to each directive that has none, and an `id` if it lacks that too. Returns
    /// the new ids.
    pub fn register_all(&mut self, root: Op<'c>) -> HashSet<i64> {
        let mut fresh = HashSet::new();
        let directives = root.select(|op| is_directive(op) && !op.has_attribute(IMPLIED));
        let taken =
            directives.iter().filter_map(|op| id_of(*op)).chain(self.entries.keys().copied());
        let mut next = taken.max().map_or(0, |id| id.wrapping_add(1));
        for directive in directives {
            if id_of(directive).is_none() {
                let reserved = directive.attribute(RESERVED_ID).and_then(|id| id.as_integer());
                directive.remove_attribute(RESERVED_ID);
                directive.set_attribute("id", root.context().integer(reserved.unwrap_or(next)));
                fresh.insert(reserved.unwrap_or(next));
                next = next.wrapping_add(1);
            }
            self.entry(directive);
        }
        fresh
    }

    /// Gives a row to a directive that will be sealed later, if it lasts so long.
    pub fn reserve(&mut self, directive: Op<'c>) {
        let id = self.entries.last_key_value().map_or(0, |(id, _)| id.wrapping_add(1));
        self.entries.insert(id, Entry::new(directive));
        directive.set_attribute(RESERVED_ID, directive.context().integer(id));
    }

    fn entry(&mut self, directive: Op<'c>) -> &mut Entry<'c> {
        self.entries.entry(id_of(directive).unwrap_or(-1)).or_insert_with(|| Entry::new(directive))
    }

    /// A directive with no `id` is the compiler's own, and has no row.
    pub fn add(&mut self, directive: Op<'c>, outcome: Outcome<'c>) {
        if id_of(directive).is_some() && !directive.has_attribute(IMPLIED) {
            self.entry(directive).outcomes.push(outcome);
        }
    }

    /// Records an outcome for the directive `id`, whose operation is gone.
    pub fn record_for(&mut self, id: i64, subject: &str, status: Status, detail: &str) {
        let outcome = Outcome::new(subject, status, detail);
        self.entries.entry(id).and_modify(|entry| entry.outcomes.push(outcome));
    }

    pub fn is_silent(&self, id: i64) -> bool {
        self.entries.get(&id).is_some_and(|entry| entry.outcomes.is_empty())
    }

    pub fn has_outcome(&self, id: i64, subject: &str) -> bool {
        self.entries
            .get(&id)
            .is_some_and(|entry| entry.outcomes.iter().any(|outcome| outcome.subject == subject))
    }

    /// Gives a row to a cache access or a feature query, and returns its id. Copies share the row.
    pub fn register(&mut self, op: Op<'c>) -> i64 {
        self.insert(Entry::new(op))
    }

    fn insert(&mut self, new: Entry<'c>) -> i64 {
        let key = |entry: &Entry| (entry.location.to_raw().ptr as usize, entry.directive.clone());
        if self.ids.is_empty() {
            self.ids.extend(self.entries.iter().rev().map(|(id, entry)| (key(entry), *id)));
        }
        let next = self.entries.last_key_value().map_or(0, |(id, _)| id.wrapping_add(1));
        let id = *self.ids.entry(key(&new)).or_insert(next);
        self.entries.entry(id).or_insert(new);
        id
    }

    /// Gives a row to a directive of which no operation could be made.
    pub fn refuse(&mut self, location: Location<'c>, directive: String, reason: &str) {
        let id = self.insert(Entry { location, directive, outcomes: Vec::new() });
        self.record_for(id, "", Status::Refused, reason);
    }

    /// Refuses every clause of a hint.
    pub fn refuse_hint(&mut self, op: Op<'c>, reason: &str) {
        let clauses = op.is(hint::LoopOp).then(|| hint::read(op).unwrap_or_default());
        match clauses.filter(|clauses| !clauses.is_empty()) {
            Some(all) => {
                all.iter().for_each(|it| self.record(op, &it.clause, Status::Refused, reason))
            }
            None => self.record(op, "", Status::Refused, reason),
        }
    }

    /// Gives a row with its outcome to a directive that is about to be removed.
    pub fn record_removed(&mut self, op: Op<'c>, status: Status, detail: &str) {
        let id = self.register(op);
        self.record_for(id, "", status, detail);
    }

    pub fn record(
        &mut self,
        directive: Op<'c>,
        subject: impl Display,
        status: Status,
        detail: impl Display,
    ) {
        self.add(directive, Outcome::new(subject, status, detail));
    }

    pub fn outcomes_mut(&mut self) -> impl Iterator<Item = &mut Outcome<'c>> {
        self.entries.values_mut().flat_map(|entry| &mut entry.outcomes)
    }

    /// Adds what lowering for some devices has added to `earlier`. Each comes with its name.
    pub fn add_devices(&mut self, earlier: &Self, devices: &[(&str, Self)]) {
        for (id, entry) in &mut self.entries {
            let skipped = earlier.entries.get(id).map_or(0, |it| it.outcomes.len());
            let mut all = Vec::<(Outcome, Vec<&str>)>::new();
            for (name, own) in
                devices.iter().filter_map(|(name, it)| Some((*name, it.entries.get(id)?)))
            {
                let own = Entry { outcomes: own.outcomes[skipped..].to_vec(), ..own.clone() };
                for verdict in own.verdicts().into_iter().filter(|_| !own.outcomes.is_empty()) {
                    let is_same = |it: &Outcome| {
                        (&it.subject, &it.detail) == (&verdict.subject, &verdict.detail)
                    };
                    match all.iter_mut().find(|(it, _)| is_same(it)) {
                        Some((_, names)) => names.push(name),
                        None => all.push((verdict, vec![name])),
                    }
                }
            }
            entry.outcomes.extend(all.into_iter().map(
                |(Outcome { subject, status, detail, .. }, mut names)| {
                    let is_everywhere = names.len() == devices.len();
                    names.dedup();
                    let place = if is_everywhere {
                        "on a device".to_owned()
                    } else {
                        format!("on {}", names.join(" and "))
                    };
                    Outcome::new(format!("{subject} {place}").trim_start(), status, detail)
                },
            ));
        }
    }

    /// A row for each directive, in written order.
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::from_iter(self.entries.values().map(Entry::row));
        rows.sort_by_key(|row| (row.file.clone(), row.line, row.column));
        rows
    }

    /// Warns of each refusal. If `strict`, they are errors.
    pub fn announce(&self, strict: bool) -> Result<(), Reported> {
        let diagnose = if strict { Diagnostic::error } else { Diagnostic::warning };
        emit_all(self.entries.values().flat_map(|entry| {
            let refusals = entry.verdicts().into_iter().filter(|v| v.status == Status::Refused);
            refusals.map(|Outcome { subject, detail, .. }| {
                let subject = if subject.is_empty() { &entry.directive } else { &subject };
                let message = format!("'{subject}' is refused: {detail}");
                diagnose(entry.location, "directive-refused", message)
            })
        }))
    }

    /// Removes from `root` all that only the report needs.
    pub fn remove_from(root: Op<'_>) {
        root.remove_attribute(ATTRIBUTE);
        root.remove_attribute(marks::LOWERED);
        root.visit().for_each(|op| op.remove_attribute(LOOP_NUMBER));
    }
}

impl<'c> Entry<'c> {
    fn new(directive: Op<'c>) -> Self {
        Self {
            location: directive.location(),
            directive: match split_size(directive) {
                _ if let Some(text) = directive.attribute(SOURCE_TEXT) => {
                    text.as_str().unwrap_or_default().to_owned()
                }
                Some(size) => format!("hint.split by {size}"),
                None if let Some(subject) = directive.attribute("subject") => {
                    format!("{} {subject}", directive.opcode())
                }
                None => {
                    let mut clauses = clause::read(directive).unwrap_or_default();
                    clauses.retain(|clause| !matches!(clause.name, "counter" | "carry"));
                    let written = directive.attribute(WRITTEN_AS).and_then(|name| name.as_str());
                    clause::spell(written.unwrap_or(directive.name()), &clauses)
                }
            },
            outcomes: Vec::new(),
        }
    }

    /// One outcome for each clause. Inlining and unrolling copy a directive, and copies may differ.
    fn verdicts(&self) -> Vec<Outcome<'c>> {
        let mut verdicts: Vec<Outcome> = Vec::new();
        for (index, first) in self.outcomes.iter().enumerate() {
            if verdicts.iter().any(|verdict| verdict.subject == first.subject) {
                continue;
            }
            let copies = || self.outcomes[index..].iter().filter(|o| o.subject == first.subject);
            let mut worst = copies().max_by_key(|copy| copy.status).unwrap_or(first).clone();
            if copies().any(|copy| copy.status != worst.status) {
                worst.status = Status::Adjusted;
                worst.detail = format!("in some copies of the code, {}", worst.detail);
            }
            verdicts.push(worst);
        }
        verdicts.retain(|it| it.subject != IMPLICIT_LANES || it.status == Status::Applied);
        if verdicts.is_empty() {
            let detail = "an earlier pass removed the code that it stood in";
            verdicts.push(Outcome::new("", Status::Refused, detail));
        }
        verdicts
    }

    fn row(&self) -> Row {
        let mut verdicts = self.verdicts();
        let status = verdicts.iter().map(|verdict| verdict.status).max().unwrap_or(Status::Applied);
        // A schedule takes several lines, and so comes last.
        verdicts.sort_by_key(|verdict| verdict.detail.contains('\n'));
        let details = verdicts.iter().map(|verdict| match (&verdict.subject[..], verdict.status) {
            ("", _) => verdict.detail.clone(),
            (subject, own) if own == status => format!("{subject}: {}", verdict.detail),
            (subject, own) => format!("{subject} ({own}): {}", verdict.detail),
        });
        let (file, line, column) = self.location.position().unwrap_or_default();
        let (directive, detail) = (self.directive.clone(), join_details(details));
        Row { file, line, column, directive, status, detail }
    }

    fn encode(&self, context: &'c Context, id: i64) -> Attribute<'c> {
        let outcomes = self.outcomes.iter().map(|outcome| outcome.encode(context));
        let outcomes = (!self.outcomes.is_empty()).then(|| ("outcomes", context.array(outcomes)));
        let fields = [
            ("id", context.integer(id)),
            ("at", self.location.to_attribute()),
            ("directive", context.string(&self.directive)),
        ];
        context.dictionary(fields.into_iter().chain(outcomes))
    }

    fn decode(fields: Attribute<'c>) -> Option<(i64, Self)> {
        let outcomes = fields.field("outcomes").and_then(|list| list.as_array());
        let entry = Self {
            location: fields.field("at")?.as_location()?,
            directive: fields.field("directive")?.as_str()?.to_owned(),
            outcomes: outcomes.into_iter().flatten().filter_map(Outcome::decode).collect(),
        };
        Some((fields.field("id")?.as_integer()?, entry))
    }
}

impl<'c> Outcome<'c> {
    fn new(subject: impl Display, status: Status, detail: impl Display) -> Self {
        Self { subject: subject.to_string(), status, detail: detail.to_string(), request: None }
    }

    fn encode(&self, context: &'c Context) -> Attribute<'c> {
        let mut fields = vec![
            ("subject", context.string(&self.subject)),
            ("status", context.string(self.status.name())),
            ("detail", context.string(&self.detail)),
        ];
        if let Some(request) = &self.request {
            fields.extend([
                ("loop", context.integer(request.loop_number)),
                ("request", clause::encode(context, std::slice::from_ref(&request.clause)).0),
                ("implied", context.boolean(request.is_implied)),
                ("innermost", context.boolean(request.is_innermost)),
            ]);
        }
        context.dictionary(fields)
    }

    fn decode(fields: Attribute<'c>) -> Option<Self> {
        let text = |name| fields.field(name)?.as_str();
        let integer = |name| fields.field(name)?.as_integer();
        let request = || {
            Some(Request {
                loop_number: integer("loop")?,
                clause: clause::decode(fields.field("request")?, Vec::new())?.pop()?,
                is_implied: integer("implied")? != 0,
                is_innermost: integer("innermost")? != 0,
            })
        };
        Some(Self {
            subject: text("subject")?.to_owned(),
            status: Status::ALL.into_iter().find(|status| Some(status.name()) == text("status"))?,
            detail: text("detail")?.to_owned(),
            request: request(),
        })
    }
}

/// `--pragmata-enrol`: registers the directives that dead code elimination could delete.
pub fn register_deletable(root: Op<'_>) -> Result<(), Reported> {
    let mut report = Report::of(root);
    root.visit().filter(|op| is_access_or_query(*op)).for_each(|op| _ = report.register(op));
    report.store(root);
    Ok(())
}

/// `--pragmata-refuse-host-code`.
pub fn refuse_host_code(root: Op<'_>) -> Result<(), Reported> {
    let mut report = Report::of(root);
    for entry in report.entries.values_mut().filter(|entry| entry.outcomes.is_empty()) {
        let why = "it is in no kernel, and only kernels are built for a GPU";
        entry.outcomes.push(Outcome::new("", Status::Refused, why));
    }
    report.store(root);
    Ok(())
}

/// `--pragmata-mark-lowered`.
pub fn mark_lowered(root: Op<'_>, triple: &str) -> Result<(), Reported> {
    root.set_attribute(marks::LOWERED, root.context().string(triple));
    Ok(())
}

/// `--pragmata-report`.
pub fn close(root: Op<'_>, strict: bool) -> Result<(), Reported> {
    let report = Report::of(root);
    Report::remove_from(root);
    report.announce(strict)
}
