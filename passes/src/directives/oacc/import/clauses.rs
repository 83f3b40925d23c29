//! Reads the clauses of an `acc` operation, which keeps each kind in lists of its own.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{AttributeExt, Op, TypeExt, Value};
use pragmata_dialects::oacc::DEVICE_TYPES;

/// Clauses, each with the device type that it is for, if only for one.
pub struct Clauses<'c> {
    op: Op<'c>,
    found: Vec<(Option<&'static str>, Clause<'c>)>,
}

/// A size as it would be written. Upstream spells `*` as -1.
fn size(value: Value<'_>) -> Term<'_> {
    match value.constant() {
        Some(-1) => Term::Star,
        Some(constant) => Term::Integer(constant),
        None => Term::Value(value),
    }
}

/// The modifiers of a data operation, such as `zero` and `alwaysin`.
pub fn modifiers(op: Op<'_>) -> Vec<String> {
    let text = op.attribute("modifiers").map(|all| all.to_string()).unwrap_or_default();
    text.split(['<', '>', ',', ' ', '|']).map(str::to_owned).collect()
}

impl<'c> Clauses<'c> {
    pub fn new(op: Op<'c>) -> Self {
        Self { op, found: Vec::new() }
    }

    pub fn push(&mut self, clause: Clause<'c>) {
        self.found.push((None, clause));
    }

    pub fn has(&self, name: &str) -> bool {
        self.found.iter().any(|(_, clause)| clause.name == name)
    }

    fn cases(&self, attribute: &str) -> Vec<String> {
        let list = self.op.attribute(attribute).and_then(|list| list.as_array());
        list.into_iter().flatten().filter_map(|each| each.enum_case()).collect()
    }

    fn devices(&self, attribute: &str) -> Vec<Option<&'static str>> {
        let name = |case: String| {
            DEVICE_TYPES.into_iter().find(|name| *name == case || *name == "*" && case == "star")
        };
        self.cases(attribute).into_iter().map(name).collect()
    }

    /// The clause `name`, bare, for each device type in `attribute`.
    pub fn flags(&mut self, name: &'static str, attribute: &str) {
        self.found
            .extend(self.devices(attribute).into_iter().map(|device| (device, Clause::new(name))));
    }

    /// The clause `name` with constants from `attribute`, and device types from its twin.
    pub fn constants(&mut self, name: &'static str, tag: Option<&'static str>, attribute: &str) {
        let list =
            self.op.attribute(attribute).and_then(|list| list.as_array()).unwrap_or_default();
        for (device, value) in self.devices(&format!("{attribute}DeviceType")).into_iter().zip(list)
        {
            let term = Term::Integer(value.as_integer().unwrap_or(0));
            self.found.push((device, Clause::new(name).with(tag, term)));
        }
    }

    /// The clause `name` with the operands of `group`. The attributes that begin with `stem` say
    /// how they divide among device types, and what tags they have.
    pub fn sizes(&mut self, name: &'static str, group: usize, stem: &str) {
        let devices = self.devices(&format!("{stem}DeviceType"));
        let counts =
            self.op.attribute(&format!("{stem}Segments")).and_then(|counts| counts.as_integers());
        let tags = self.cases(&format!("{stem}ArgType"));
        let tag = |index: usize| {
            ["num", "dim", "static"]
                .into_iter()
                .find(|tag| tags.get(index).is_some_and(|t| t.eq_ignore_ascii_case(tag)))
        };
        let mut operands = self.op.segment(group).into_iter().enumerate();
        for (position, device) in devices.into_iter().enumerate() {
            let count =
                counts.as_ref().and_then(|counts| counts.get(position).copied()).unwrap_or(1);
            let own = operands.by_ref().take(count as usize);
            let term = |value| {
                if matches!(name, "async" | "wait") { Term::Value(value) } else { size(value) }
            };
            let clause = own.fold(Clause::new(name), |clause, (index, value)| {
                clause.with(tag(index), term(value))
            });
            self.found.push((device, clause));
        }
    }

    pub fn queues(&mut self, async_group: usize) {
        self.flags("async", "asyncOnly");
        self.sizes("async", async_group, "asyncOperands");
        self.flags("wait", "waitOnly");
        self.sizes("wait", async_group + 1, "waitOperands");
    }

    pub fn condition(&mut self, group: usize) {
        for flag in self.op.segment(group) {
            self.push(Clause::new("if").with(None, Term::Value(flag)));
        }
    }

    pub fn on_host(&mut self, group: usize) {
        match self.op.segment(group).pop() {
            Some(flag) => self.push(Clause::new("self").with(None, Term::Value(flag))),
            None if self.op.has_attribute("selfAttr") => self.push(Clause::new("self")),
            None => {}
        }
    }

    /// The data clauses of `group`, and `default`.
    pub fn data(&mut self, group: usize) {
        for entry in self.op.segment(group).into_iter().filter_map(Value::definition) {
            let asked = entry
                .attribute("dataClause")
                .and_then(|clause| clause.enum_case())
                .unwrap_or_default();
            let name = match (entry.name(), &asked[..]) {
                (_, "acc_copy" | "acc_reduction") => "copy",
                ("acc.copyin", _) if entry.has_attribute(COPIED_OUT) => "copy",
                ("acc.create", _) if entry.has_attribute(COPIED_OUT) => "copyout",
                (_, "acc_copyout" | "acc_copyout_zero") => "copyout",
                ("acc.copyin", _) => "copyin",
                ("acc.create", _) => "create",
                ("acc.nocreate", _) => "no_create",
                ("acc.deviceptr", _) => "deviceptr",
                ("acc.attach", _) => "attach",
                _ => "present",
            };
            if entry.operand(0).ty().refers_to_memory() {
                let zeroes = matches!(name, "create" | "copyout")
                    && (asked.ends_with("_zero")
                        || modifiers(entry).iter().any(|name| name == "zero"));
                self.push(
                    Clause::new(name).with(zeroes.then_some("zero"), Term::Value(entry.operand(0))),
                );
            }
        }
        // A front end has checked `default(none)` against its own idea of a variable.
        if self.op.attribute("defaultAttr").and_then(|kind| kind.enum_case()).as_deref()
            == Some("present")
        {
            self.push(Clause::new("default").with(None, Term::Word("present")));
        }
    }

    /// The defaults, then a group for each device type.
    pub fn finish(self) -> Vec<Clause<'c>> {
        let mut all = Vec::new();
        for device in std::iter::once(None).chain(DEVICE_TYPES.map(Some)) {
            let own = Vec::from_iter(
                self.found.iter().filter(|(own, _)| *own == device).map(|(_, c)| c.clone()),
            );
            let head = |name| {
                Clause::new("device_type")
                    .with(None, if name == "*" { Term::Star } else { Term::Word(name) })
            };
            all.extend(device.filter(|_| !own.is_empty()).map(head).into_iter().chain(own));
        }
        all
    }
}

/// Marks the entry of a variable for which there is an `acc.copyout`.
pub const COPIED_OUT: &str = "oacc.copied_out";

pub type Outcome<'c> = Result<(), Diagnostic<'c>>;

pub fn unsupported<'c>(op: Op<'c>, why: impl std::fmt::Display) -> Diagnostic<'c> {
    op.error("acc-import", format!("{} cannot be imported: {why}", op.name()))
}
