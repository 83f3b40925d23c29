//! The rules on which clauses a directive may have, and which may appear together.

use pragmata_dialects::clause::Clause;
use pragmata_dialects::oacc::names::{DATA, LEVELS, MODES, NESTS, QUEUES, SIZES};
use pragmata_dialects::oacc::{Compute, DEVICE_TYPES, Directive, Gang, Group, Mode, OaccClause};
use pragmata_dialects::prelude::*;

use super::context::Diagnostics;
use crate::directives::oacc::routine::{Routines, function_of};

pub fn check<'c>(directive: &Directive<'c>, routines: &Routines<'c>, diags: &mut Diagnostics<'c>) {
    let mut checker = Checker { directive, diags };
    checker.placement();
    checker.repetition();
    checker.grid_size();
    for device in DEVICE_TYPES {
        checker.combinations(device);
    }
    if directive.op.is(oacc::RoutineOp) {
        checker.routine(routines);
    }
}

/// The clauses that may follow a `device_type`, and those that may only come before.
fn allowed(directive: &Directive<'_>) -> (Vec<&'static str>, Vec<&'static str>) {
    let (mut grouped, mut general) = (Vec::new(), vec!["device_type"]);
    if directive.op.is(oacc::RoutineOp) {
        grouped.extend(LEVELS.iter().chain(&["seq"]));
    }
    if directive.is_loop() {
        grouped.extend(LEVELS.iter().chain(&MODES).chain(&NESTS));
        general.extend(["private", "reduction"]);
        general.extend(directive.is_sealed().then_some("firstprivate"));
    }
    let compute = directive.compute();
    if compute.is_some() || directive.op.is(oacc::DataOp) {
        grouped.extend(QUEUES);
        general.extend(DATA.iter().chain(&["if", "default"]));
    }
    general.extend(compute.map(|_| "self"));
    general.extend(match directive.op.opcode() {
        oacc::EnterDataOp => &["copyin", "create", "attach", "if"][..],
        oacc::ExitDataOp => &["copyout", "delete", "detach", "finalize", "if"],
        oacc::UpdateOp => &["self", "host", "device", "if_present", "if"],
        oacc::WaitOp => &["if"],
        oacc::HostDataOp => &["use_device", "if_present", "if"],
        oacc::DeclareOp => &["copyin", "create", "device_resident"],
        _ => &[],
    });
    if directive.op.regions().is_empty()
        && !matches!(directive.op.opcode(), oacc::DeclareOp | oacc::RoutineOp)
    {
        grouped.extend(QUEUES);
    }
    if matches!(compute, Some(Compute::Parallel | Compute::Kernels)) {
        grouped.extend(SIZES);
    }
    if matches!(compute, Some(Compute::Parallel | Compute::Serial)) {
        general.extend(["private", "firstprivate", "reduction"]);
    }
    (grouped, general)
}

/// The clauses of `groups` that have one of `names`.
fn named<'a, 'c>(groups: &[Group<'a, 'c>], names: &[&str]) -> Vec<&'a Clause<'c>> {
    let all = groups.iter().flat_map(|group| group.clauses).map(|(clause, _)| clause);
    all.filter(|clause| names.contains(&clause.name)).collect()
}

struct Checker<'a, 'c> {
    directive: &'a Directive<'c>,
    diags: &'a mut Diagnostics<'c>,
}

impl<'c> Checker<'_, 'c> {
    fn error(&mut self, rule: &'static str, what: impl std::fmt::Display, help: &str) {
        let op = self.directive.op;
        self.diags.add(op, op.error(rule, what).help(help));
    }

    fn placement(&mut self) {
        let (grouped, general) = allowed(self.directive);
        let construct = self.directive.op.name();
        for group in self.directive.groups() {
            for (Clause { name, .. }, meaning) in group.clauses {
                let is_sealed = matches!(
                    meaning,
                    OaccClause::Compute(_) | OaccClause::Counter(_) | OaccClause::Carry(_)
                );
                if is_sealed || grouped.contains(name) {
                    continue;
                } else if !general.contains(name) {
                    let help = format!("it takes {}", [&grouped[..], &general].concat().join(", "));
                    let what = format!("{construct} does not take '{name}'");
                    self.error("clause-not-allowed", what, &help);
                } else if !group.devices.is_empty() {
                    let what = format!("'{name}' may not follow 'device_type'");
                    let help = "move it ahead of the first 'device_type'";
                    self.error("after-device-type", what, help);
                }
            }
        }
    }

    fn repetition(&mut self) {
        let (groups, own) = (self.directive.groups(), self.directive.compute().map(|_| "self"));
        let mut once = |rule, name: &str, groups: &[Group]| {
            if named(groups, &[name]).len() > 1 {
                self.error(rule, format!("'{name}' is given twice"), "keep one");
            }
        };
        for group in &groups {
            NESTS.iter().chain(&SIZES).for_each(|name| once("clause-repeated", name, &[*group]));
            LEVELS.iter().for_each(|name| once("level-repeated", name, &[*group]));
        }
        for name in ["if", "default"].into_iter().chain(own) {
            once("clause-repeated", name, &groups);
        }
    }

    fn grid_size(&mut self) {
        let (most, help) = match self.directive.compute() {
            Some(Compute::Kernels) => (1, "under 'kernels' it takes one"),
            _ => (3, "gangs have at most three dimensions"),
        };
        for meaning in self.directive.meanings() {
            if let OaccClause::NumGangs(sizes) = meaning
                && sizes.len() > most
            {
                let what = format!("'num_gangs' has {} values", sizes.len());
                self.error("num-gangs-arity", what, help);
            }
        }
    }

    /// Checks the clauses that `device` gets together.
    fn combinations(&mut self, device: &str) {
        let directive = self.directive;
        let (defaults, own) = (directive.groups()[0], directive.groups_for(&[device]));
        for name in NESTS.iter().chain(&SIZES) {
            let setters =
                Vec::from_iter(own.iter().filter(|group| !named(&[**group], &[name]).is_empty()));
            if setters.len() > 1 && setters[0].devices.contains(&device) {
                let what = format!("two 'device_type' groups give '{name}' for '{device}'");
                self.error("device-type-overlap", what, "keep it in one of them");
            }
        }
        if !directive.is_loop() {
            return;
        }
        for modes in [named(&[defaults], &MODES), named(&own, &MODES)] {
            if let [first, second, ..] = modes[..] {
                let what = format!("'{second}' follows '{first}', and a loop has one mode");
                self.error("mode-conflict", what, "keep one of 'seq', 'independent' and 'auto'");
            }
        }
        let settings = directive.settings(&[device]);
        let modes = Some(named(&own, &MODES)).filter(|modes| !modes.is_empty());
        let is_seq =
            modes.unwrap_or_else(|| named(&[defaults], &MODES)).iter().any(|m| m.name == "seq");
        if let (true, Some(level)) = (is_seq, settings.levels().first()) {
            let what = format!("'{}' shares out a loop that 'seq' keeps in order", level.name());
            self.error("seq-with-level", what, "remove one of the two");
        }
        if settings.collapse.is_some() && !settings.tile.is_empty() {
            let what = "'tile' and 'collapse' together have no agreed meaning";
            let help = "Pragmata tiles, and shares out the tiles; remove 'collapse'";
            let op = directive.op;
            self.diags.add(op, op.warning("tile-with-collapse", what).help(help));
        }
    }

    fn routine(&mut self, routines: &Routines<'c>) {
        let (directive, op) = (self.directive, self.directive.op);
        let Some(function) = function_of(op) else {
            let help = "put it in a function's entry block, or write oacc.routine @name";
            let what = "this routine belongs to no function";
            return self.error("routine-function", what, help);
        };
        let groups = directive.groups();
        let levels = |groups: &[Group]| named(groups, &["gang", "worker", "vector", "seq"]).len();
        let per_device = DEVICE_TYPES
            .map(|device| levels(&groups[..1]) + levels(&directive.groups_for(&[device])));
        if levels(&groups) == 0 || per_device.iter().any(|count| *count > 1) {
            let help = "write one of 'gang', 'worker', 'vector' and 'seq'";
            self.error("routine-one-level", "a routine names exactly one level", help);
        }
        for (clause, meaning) in &directive.clauses {
            let is_plain = match meaning {
                OaccClause::Gang(Gang { num, chunk, .. }) => num.is_none() && chunk.is_none(),
                OaccClause::Worker(size) | OaccClause::Vector(size) => size.is_none(),
                _ => true,
            };
            if !is_plain {
                let what = format!("'{}' takes no such argument on a routine", clause.name);
                let help = "only gang(dim: N) has one; give sizes where it is called";
                self.error("routine-arg", what, help);
            }
        }
        let meaning = |routine: &Directive<'c>, device| {
            let settings = routine.settings(&[device]);
            (settings.levels(), settings.mode == Some(Mode::Seq))
        };
        if let Some(first) = routines.get(function)
            && DEVICE_TYPES.iter().any(|it| meaning(first, it) != meaning(directive, it))
        {
            let error = op.error("routine-one-level", "this function already has another level");
            self.diags
                .add(op, error.note(first.op.location(), "it is given here").help("keep one"));
        }
    }
}
