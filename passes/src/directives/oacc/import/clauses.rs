//! Reads the clauses of an `acc` operation, which keeps each kind in lists of its own.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::DEVICE_TYPES;
use pragmata_dialects::prelude::*;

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

/// Whether a data operation has one of the modifiers `names`, such as `zero` and `alwaysin`.
pub fn has_modifier(op: Op<'_>, names: &[&str]) -> bool {
    let text = op.attribute("modifiers").map(|all| all.to_string()).unwrap_or_default();
    text.split(['<', '>', ',', ' ', '|']).any(|name| names.contains(&name))
}

/// A view of any data entry operation. They all have the operands of `acc.copyin`.
pub fn as_entry(op: Op<'_>) -> acc::CopyinOp<'_> {
    acc::CopyinOp { op }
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
        let devices = self.devices(attribute).into_iter();
        self.found.extend(devices.map(|device| (device, Clause::new(name))));
    }

    /// The clause `name` with constants from `attribute`, each for its device type.
    pub fn constants(&mut self, name: &'static str, tag: Option<&'static str>, attribute: &str) {
        let list = self.op.attribute(attribute).and_then(|list| list.as_array());
        let devices = self.devices(&format!("{attribute}DeviceType"));
        for (device, value) in devices.into_iter().zip(list.unwrap_or_default()) {
            let term = Term::Integer(value.as_integer().unwrap_or(0));
            self.found.push((device, Clause::new(name).with(tag, term)));
        }
    }

    /// The clause `name` with `operands`. The attributes that begin with `stem` say how they divide
    /// among device types, and what tags they have.
    pub fn sizes(&mut self, name: &'static str, operands: Vec<Value<'c>>, stem: &str) {
        let devices = self.devices(&format!("{stem}DeviceType"));
        let counts =
            self.op.attribute(&format!("{stem}Segments")).and_then(|counts| counts.as_integers());
        let tags = self.cases(&format!("{stem}ArgType"));
        let tag = |index: usize| {
            let case = tags.get(index)?;
            ["num", "dim", "static"].into_iter().find(|tag| case.eq_ignore_ascii_case(tag))
        };
        let mut operands = operands.into_iter().enumerate();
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

    pub fn queues(&mut self, queues: Vec<Value<'c>>, awaited: Vec<Value<'c>>) {
        self.flags("async", "asyncOnly");
        self.sizes("async", queues, "asyncOperands");
        self.flags("wait", "waitOnly");
        self.sizes("wait", awaited, "waitOperands");
    }

    /// The same for a directive that has no `device_type`.
    pub fn plain_queues(&mut self, queue: Option<Value<'c>>, awaited: Vec<Value<'c>>) {
        for (name, values) in [("async", Vec::from_iter(queue)), ("wait", awaited)] {
            if !values.is_empty() || self.op.has_attribute(name) {
                let clause = Clause::new(name);
                self.push(
                    values.into_iter().fold(clause, |all, it| all.with(None, Term::Value(it))),
                );
            }
        }
    }

    /// The clause `name`, if the operation has the unit `attribute`.
    pub fn flag(&mut self, name: &'static str, attribute: &str) {
        self.found.extend(self.op.has_attribute(attribute).then(|| (None, Clause::new(name))));
    }

    pub fn condition(&mut self, flag: Option<Value<'c>>) {
        if let Some(flag) = flag {
            self.push(Clause::new("if").with(None, Term::Value(flag)));
        }
    }

    pub fn on_host(&mut self, flag: Option<Value<'c>>) {
        match flag {
            Some(flag) => self.push(Clause::new("self").with(None, Term::Value(flag))),
            None if self.op.has_attribute("selfAttr") => self.push(Clause::new("self")),
            None => {}
        }
    }

    /// The data clauses of `entries`, and `default`.
    pub fn data(&mut self, entries: Vec<Value<'c>>) {
        for entry in entries.into_iter().filter_map(Value::definition) {
            let asked = entry.attribute("dataClause").and_then(|clause| clause.enum_case());
            let (asked, variable) = (asked.unwrap_or_default(), as_entry(entry).var());
            let name = match (entry.opcode(), &asked[..]) {
                (acc::UpdateDeviceOp, _) => "device",
                _ if self.op.is(acc::UpdateOp) => "self",
                (_, "acc_detach") => "detach",
                _ if self.op.is(acc::ExitDataOp) && entry.has_attribute(COPIED_OUT) => "copyout",
                _ if self.op.is(acc::ExitDataOp) => "delete",
                (_, "acc_copy" | "acc_reduction") => "copy",
                (acc::CopyinOp, _) if entry.has_attribute(COPIED_OUT) => "copy",
                (acc::CreateOp, _) if entry.has_attribute(COPIED_OUT) => "copyout",
                (_, "acc_copyout" | "acc_copyout_zero") => "copyout",
                (acc::CopyinOp, _) => "copyin",
                (acc::CreateOp, _) => "create",
                (acc::NoCreateOp, _) => "no_create",
                (acc::DevicePtrOp, _) => "deviceptr",
                (acc::AttachOp, _) => "attach",
                _ => "present",
            };
            if variable.ty().refers_to_memory() {
                let zeroes = matches!(name, "create" | "copyout")
                    && (matches!(&asked[..], "acc_create_zero" | "acc_copyout_zero")
                        || has_modifier(entry, &["zero"]));
                self.push(Clause::new(name).with(zeroes.then_some("zero"), Term::Value(variable)));
            }
        }
        // A front end has checked `default(none)` against its own idea of a variable.
        let default = self.op.attribute("defaultAttr").and_then(|kind| kind.enum_case());
        if default.as_deref() == Some("present") {
            self.push(Clause::new("default").with(None, Term::Word("present")));
        }
    }

    /// The defaults, then a group for each device type.
    pub fn finish(self) -> Vec<Clause<'c>> {
        let mut all = Vec::new();
        for device in std::iter::once(None).chain(DEVICE_TYPES.map(Some)) {
            let own = self.found.iter().filter(|(own, _)| *own == device);
            let own = Vec::from_iter(own.map(|(_, clause)| clause.clone()));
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
