//! Records the scheduler's decisions in the report.

use pragmata_dialects::oacc::{Compute, Directive, Mode, OaccClause, Settings, Size};

use super::auto::Proof;
use super::schedule::{Schedule, Sharing};
use crate::directives::oacc::marks::UNCOUNTED;
use crate::support::report::Report;
use crate::support::report::Status::{self, Adjusted, Applied};

/// Writes the report's rows for one directive.
pub struct Explainer<'a, 'c> {
    pub report: &'a mut Report<'c>,
    pub directive: &'a Directive<'c>,
    pub settings: &'a Settings<'c>,
}

impl<'c> Explainer<'_, 'c> {
    fn say(&mut self, subject: &str, status: Status, detail: &str) {
        self.report.record(self.directive.op, subject, status, detail);
    }

    /// How a CPU runs the gangs of a launch. `single` is why there must be only one, and `fills`
    /// says whether its loops have work for many. Their number `is_fixed` if a sum depends on it.
    pub fn threads(&mut self, single: Option<&str>, fills: bool, is_fixed: bool) {
        let (status, detail) = match (self.directive.compute(), &self.settings.num_gangs[..]) {
            _ if let Some(why) = single => (Adjusted, &*format!("one gang, since {why}")),
            (Some(Compute::Serial), _) => (Applied, "runs in order on the calling thread"),
            (Some(Compute::Kernels), _) => (Applied, "each loop that gangs share is a launch"),
            (_, []) if fills && is_fixed => {
                (Applied, "as many gangs as its work is worth share its gang loops")
            }
            (_, []) if fills => (Applied, "a gang for each thread shares its gang loops"),
            (_, []) => (Applied, "one gang, since more would only repeat its work"),
            (_, counts) => {
                let count = |size: &Size| size.constant().map_or("N".to_owned(), |n| n.to_string());
                let grid = Vec::from_iter(counts.iter().map(count)).join(" x ");
                (Applied, &*format!("gangs: {grid}"))
            }
        };
        self.say("", status, detail);
        if self.settings.on_host.is_some() {
            self.say("self", Applied, "the CPU is the local device");
        }
        if self.settings.condition.is_some() {
            self.say("if", Applied, "when false, one gang on the calling thread");
        }
    }

    /// `plain` says what has become of each loop without a directive.
    pub fn launch(&mut self, plain: &[(String, String)]) {
        plain.iter().for_each(|(subject, detail)| self.say(subject, Applied, detail));
        for (clause, _) in self.directive.clauses.iter().filter(|(_, it)| *it == OaccClause::Queue)
        {
            self.say(clause.name, Adjusted, "every construct runs synchronously");
        }
    }

    pub fn nest(&mut self, schedule: Schedule, compute: Option<Compute>, proof: Option<Proof<'c>>) {
        match &proof {
            Some(Ok(checks)) if checks.is_empty() => {
                self.say("auto", Applied, "the iterations are independent")
            }
            Some(Ok(_)) => {
                let detail = "independent unless arrays overlap, which is tested at run time";
                self.say("auto", Applied, detail)
            }
            Some(Err(why)) => {
                let subject = if schedule.mode == Mode::Auto { "auto" } else { "loop" };
                self.say(subject, Adjusted, &format!("runs in order, since {why}"))
            }
            None => {}
        }
        let (subject, status, detail) = match (schedule.sharing, schedule.mode, self.settings.gang)
        {
            _ if self.directive.op.has_attribute(UNCOUNTED) && schedule.mode != Mode::Seq => {
                ("loop", Adjusted, "runs in order, since it has no induction variable to share out")
            }
            _ if matches!(proof, Some(Err(_))) => return,
            (Sharing::Gangs(_), _, None) => {
                ("gang", Applied, "implied; the gangs share the iterations")
            }
            (Sharing::Gangs(_), ..) => ("gang", Applied, "the gangs share the iterations"),
            (Sharing::Workers, ..) => return,
            (.., Some(_)) if compute.is_none() => {
                ("gang", Applied, "the gangs of its caller share the iterations")
            }
            (_, Mode::Seq, _) if !self.settings.levels().is_empty() => {
                ("loop", Adjusted, "runs in order, since 'serial' has one gang, worker and lane")
            }
            (_, Mode::Seq, _) => ("loop", Applied, "runs in order"),
            _ if schedule.lanes.is_none_or(|it| it.is_implicit) => {
                ("loop", Applied, "runs within one gang")
            }
            _ => return,
        };
        self.say(subject, status, detail);
    }

    /// On a CPU. What becomes of `vector` is known only later, and is told with the hints.
    pub fn workers_and_lanes(&mut self, schedule: Schedule) {
        if schedule.sharing == Sharing::Workers {
            self.say("worker", Applied, "the workers share the iterations, on threads");
        } else if self.settings.worker.is_some() && schedule.mode != Mode::Seq {
            let why = "one worker; there are more only where they are counted and one gang runs";
            self.say("worker", Adjusted, why);
        }
        let detail = match schedule.lanes.filter(|it| !it.is_as_asked).map(|it| it.count) {
            Some(Some(count)) => &format!("{count}, the nearest below that LLVM has"),
            Some(None) => "the target's own, since it is no constant",
            None => return,
        };
        self.say("vector length", Adjusted, detail);
    }

    pub fn collapse_and_tile(&mut self, schedule: Schedule) {
        let (depth, owned) = (self.settings.depth(), self.directive.counters().len());
        let is_tiled = !self.settings.tile.is_empty();
        let subject = if is_tiled { "tile" } else { "collapse" };
        if is_tiled && !schedule.may_reorder {
            let why = "not tiled, since the iterations may have to keep their order";
            self.say(subject, Adjusted, why);
        } else if owned < depth {
            let why = "since code between them must run once";
            self.say(subject, Adjusted, &format!("covers {owned} of {depth} loops, {why}"));
        } else if depth > 1 || is_tiled {
            let plural = if depth == 1 { "" } else { "s" };
            self.say(subject, Applied, &format!("covers {depth} loop{plural}"));
        }
    }
}
