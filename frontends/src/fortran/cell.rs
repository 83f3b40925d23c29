//! Scalar variables that nothing else names, and where their values flow.

use std::collections::{HashMap, HashSet};

use pragmata_dialects::ir::{Block, Op, Use, Value};

use super::constructs::is_launch;
use super::form::Form;
use super::note::{self, Note};
use super::{copies, fir};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Read,
    Write,
    /// It may read, and may write.
    Unknown,
}

pub struct Cell<'c> {
    pub address: Value<'c>,
    events: HashMap<Op<'c>, Event>,
    /// Whether any procedure may touch it.
    is_open: bool,
    /// Whether its value matters once its function returns.
    outlives: bool,
}

/// Where the paths from some place lead first.
#[derive(Clone, Copy)]
enum Fate<'c> {
    Overwritten,
    /// Some leave the region.
    Kept,
    ReadBy(Op<'c>),
}

impl Fate<'_> {
    /// The fate of its paths and of some others together.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::ReadBy(_), _) | (_, Self::Overwritten) => self,
            _ => other,
        }
    }
}

impl<'c> Cell<'c> {
    pub fn of(address: Value<'c>) -> Option<Self> {
        let op = address.definition()?;
        let storage = match op.name() {
            "fir.alloca" => address,
            "fir.declare" => op.operand(0),
            _ => note::note_of(address).filter(|note| copies::operator(*note).is_none())?.result(0),
        };
        let is_plain = address.ty().to_string().starts_with("!fir.ref")
            && !fir::is_declared(address, &["target", "asynchronous", "cray_pointee"]);
        Form::of(address)
            .filter(|form| is_plain && form.is_scalar(op.context()) && !fir::is_alias(address))?;

        let is_own =
            storage.definition().is_some_and(|op| op.is("fir.alloca") || Note::Copy.is(op));
        let is_dummy = storage.definition().is_none();
        let is_open = !is_own && !is_dummy || fir::is_declared(address, &["internal_assoc"]);
        let mut cell = Self { address, events: HashMap::new(), is_open, outlives: !is_own };
        cell.follow(address);
        Some(cell)
    }

    fn follow(&mut self, view: Value<'c>) {
        for Use { user, index } in view.uses() {
            let is_view = user.results().first().is_some_and(|r| fir::source_of(*r) == Some(view));
            let event = match (user.name(), index) {
                _ if is_view || user.is("fir.declare") => {
                    self.follow(user.result(0));
                    continue;
                }
                _ if copies::is_blank(user) => continue,
                _ if Note::Copy.is(user) && copies::operator(user).is_none() => Event::Read,
                ("fir.load", _) if view == self.address => Event::Read,
                ("fir.store", 1) if view == self.address => Event::Write,
                // Its address is kept, as in a namelist.
                ("fir.store" | "fir.insert_value" | "fir.convert" | "fir.result", _)
                    if !(user.is("fir.store") && index == 1) =>
                {
                    self.is_open = true;
                    Event::Unknown
                }
                _ => Event::Unknown,
            };
            self.events.insert(user, event);
        }
    }

    /// The same, if no procedure touches it without being given it.
    pub fn closed(self) -> Self {
        Self { is_open: false, ..self }
    }

    pub fn event(&self, op: Op<'c>) -> Option<Event> {
        let is_hidden =
            || self.is_open && matches!(op.name(), "fir.call" | "fir.dispatch") && may_reach(op);
        self.events.get(&op).copied().or_else(|| is_hidden().then_some(Event::Unknown))
    }

    /// Whether something within `op`, or `op` itself, may write it.
    pub fn may_change_in(&self, op: Op<'c>) -> bool {
        op.visit().any(|op| self.event(op).is_some_and(|event| event != Event::Read))
    }

    /// Whether a procedure that `op` calls may touch it without being given it.
    pub fn is_seen_from(&self, op: Op<'c>) -> bool {
        op.visit().any(|op| !self.events.contains_key(&op) && self.event(op).is_some())
    }

    /// Whether a run of the body of `op` may read what the cell held before.
    pub fn flows_into(&self, op: Op<'c>) -> bool {
        matches!(self.fate(op.body().first()), Fate::ReadBy(_))
    }

    /// What may read the value that `op` leaves in it, within `limit`. That is `limit` itself if it
    /// is the function, and the cell outlives that.
    pub fn reader_after(&self, mut op: Op<'c>, limit: Op<'c>) -> Option<Op<'c>> {
        loop {
            let parent = op.parent()?;
            let repeats = parent != limit && !runs_once(parent);
            let fate = match self.fate(op.next()) {
                Fate::Kept if repeats => self.fate(parent.body().first()).or(Fate::Kept),
                fate => fate,
            };
            match fate {
                Fate::ReadBy(reader) => return Some(reader),
                Fate::Overwritten => return None,
                Fate::Kept if parent != limit => op = parent,
                Fate::Kept => return (self.outlives && limit.is("func.func")).then_some(limit),
            }
        }
    }

    /// Follows every path from `start` to the end of its region.
    fn fate(&self, start: Option<Op<'c>>) -> Fate<'c> {
        let (mut pending, mut seen) = (Vec::from_iter(start), HashSet::<Block>::new());
        let mut fate = if start.is_some() { Fate::Overwritten } else { Fate::Kept };
        while let Some(op) = pending.pop() {
            match self.fate_in(op) {
                Fate::Overwritten => {}
                Fate::Kept if let Some(next) = op.next() => pending.push(next),
                Fate::Kept if op.successors().is_empty() => fate = Fate::Kept,
                Fate::Kept => {
                    let fresh = op.successors().into_iter().filter(|block| seen.insert(*block));
                    pending.extend(fresh.filter_map(Block::first));
                }
                read => return read,
            }
        }
        fate
    }

    fn fate_in(&self, op: Op<'c>) -> Fate<'c> {
        match self.event(op) {
            Some(Event::Write) => Fate::Overwritten,
            Some(_) => Fate::ReadBy(op),
            None if op.is("fir.unreachable") => Fate::Overwritten,
            None => {
                let entries = op.regions().into_iter().map(|region| region.entry()?.first());
                let is_sure = matches!(op.name(), "fir.if" | "acc.kernels");
                let fates = entries.map(|first| self.fate(first));
                fates.chain((!is_sure).then_some(Fate::Kept)).reduce(Fate::or).unwrap_or(Fate::Kept)
            }
        }
    }
}

/// Whether a call may come to the program's own code, or to a namelist.
fn may_reach(call: Op<'_>) -> bool {
    fir::calls_procedure(call)
        || call.attribute("callee").is_some_and(|name| name.to_string().contains("Namelist"))
}

pub fn runs_once(op: Op<'_>) -> bool {
    op.is("fir.if") || is_launch(op)
}
