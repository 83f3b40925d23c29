//! `auto`: schedules the region of a loop, and prints the schedule as hints.

use pragmata_dialects::hint::Hint;

use super::region::schedule_region;
use super::requests::RequestedClause;
use super::scheduler::Scheduler;
use crate::analysis::for_loop::For;
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::report::Status;

impl<'c> Scheduler<'_, 'c> {
    pub fn apply_auto(&mut self, id: LoopId) {
        let mut clauses = self.requests[id].clauses.iter().cloned().enumerate();
        let Some((index, auto)) = clauses.find(|(_, it)| it.hint == Hint::Auto) else { return };
        let due = self.nest.named(id).into_iter().filter(|op| !Handled::of(*op).has(index));
        for the_loop in due.filter_map(For::of) {
            Handled::of(the_loop.op).with(index).set(the_loop.op);
            let is_reported = !LoopFlag::REMAINDER.is_on(the_loop.op);
            let (status, detail) = match self.has_own_schedule(the_loop) {
                true => (Status::Refused, "its nest has a schedule of its own".to_owned()),
                false => (Status::Applied, schedule_region(self, the_loop, auto.source)),
            };
            is_reported.then(|| auto.record(self.report, status, &detail));
        }
    }

    fn has_own_schedule(&self, the_loop: For<'c>) -> bool {
        the_loop.visit().any(|op| {
            let schedules = |clause: &RequestedClause| {
                clause.stage().is_some() && !clause.is_implied()
                    || clause.hint == Hint::Auto && op != the_loop.op
            };
            LoopId::of(op).is_some_and(|id| self.requests.restructured.contains(&id))
                || self.requests.clauses_of(op).iter().any(schedules)
        })
    }
}
