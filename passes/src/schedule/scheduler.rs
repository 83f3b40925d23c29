//! The state of scheduling one nest, and helpers that all kinds of step use.

use pragmata_dialects::hint::Hint;
use pragmata_dialects::prelude::*;

use super::requests::{NEEDS_COUNTED_LOOP, RequestedClause, Requests};
use crate::analysis::accesses::element_access;
use crate::analysis::for_loop::For;
use crate::analysis::legality::Verdict;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::analysis::update::Update;
use crate::rewrite::fast_math::allow_reordering;
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::report::{Report, Status};
use crate::transforms::interchange::interchange;
use crate::transforms::utils::nest::Nest;

/// What the report adds to a step that relies on an alias check.
pub const UNLESS_ALIASED: &str = ", unless arrays overlap, which is tested at run time";

pub struct Scheduler<'a, 'c> {
    pub nest: &'a mut Nest<'c>,
    pub requests: &'a mut Requests<'c>,
    pub report: &'a mut Report<'c>,
    /// How many steps have been refused so far.
    pub refusals: usize,
    /// Whether a step has copied or widened accesses, which scalar replacement may then keep in registers.
    pub has_copies: bool,
}

impl<'c> Scheduler<'_, 'c> {
    /// Runs `step` on one loop. Returns what to report, unless the loop is a remainder.
    pub fn attempt(
        &mut self,
        op: Op<'c>,
        step: impl FnOnce(&mut Nest<'c>, For<'c>) -> Verdict<(Status, String)>,
    ) -> Option<(Status, String)> {
        self.run_step(op, |nest, it| nest.attempt(it, |nest| step(nest, it)))
    }

    /// The same for a step that has nothing to undo.
    pub fn run_step(
        &mut self,
        op: Op<'c>,
        step: impl FnOnce(&mut Nest<'c>, For<'c>) -> Verdict<(Status, String)>,
    ) -> Option<(Status, String)> {
        let (is_reported, uses) = (!LoopFlag::REMAINDER.is_on(op), self.nest.check_uses);
        let the_loop = For::of(op).ok_or(NEEDS_COUNTED_LOOP.to_owned());
        let verdict = the_loop.and_then(|it| step(self.nest, it));
        self.refusals += usize::from(verdict.is_err() && is_reported);
        is_reported.then(|| match verdict {
            Ok((status, detail)) if self.nest.check_uses > uses => {
                (status, detail + UNLESS_ALIASED)
            }
            Ok(outcome) => outcome,
            Err(why) => (Status::Refused, why),
        })
    }

    /// Gives both parts of a split loop what it promises, allows and forbids, and the inner part the
    /// vectorization that OpenACC implies.
    pub fn inherit(&mut self, whole: LoopId, handled: Handled, parts: [LoopId; 2]) {
        for (index, clause) in self.requests[whole].clauses.clone().into_iter().enumerate() {
            let targets = match clause.stage() {
                None if clause.hint != Hint::Auto => &parts[..],
                Some(_) if clause.is_implied() && !handled.has(index) => &parts[1..],
                _ => continue,
            };
            let is_same = |other: &RequestedClause| {
                (other.clause.name, other.source.implied_by)
                    == (clause.clause.name, clause.source.implied_by)
            };
            for target in targets {
                if !self.requests[*target].clauses.iter().any(is_same) {
                    self.requests[*target].clauses.push(clause.clone());
                }
            }
        }
    }
}

/// Puts the loops `order` of `chain` in that order. The others keep their depths.
pub fn reorder<'c>(nest: &mut Nest<'c>, chain: &[For<'c>], order: &[LoopId]) -> Verdict<()> {
    let rank = |at: usize| order.iter().position(|id| LoopId::of(chain[at].op) == Some(*id));
    let named = Vec::from_iter((0..chain.len()).filter(|at| rank(*at).is_some()));
    let depths = (0..chain.len()).map(|at| rank(at).map_or(at, |rank| named[rank]));
    interchange(nest, chain, &Vec::from_iter(depths))
}

/// Records on a loop what `hint` promises or allows.
pub fn grant(the_loop: Loop<'_>, hint: Hint, is_implied: bool) {
    let reassociates = matches!(hint, Hint::Reassociate | Hint::Simd);
    if hint == Hint::Ivdep {
        LoopFlag::IVDEP.set(the_loop.op);
    }
    if is_implied && hint != Hint::Auto || reassociates {
        LoopFlag::REASSOCIATE.set(the_loop.op);
    }
    if reassociates {
        // `c[j] += x` is a reduction of the loop over k, even with a loop over j within that.
        let ivs = the_loop.induction_vars();
        let is_invariant = |op: &Op| {
            let subscripts = element_access(*op).and_then(|access| access.affine_subscripts());
            subscripts.is_some_and(|all| {
                all.iter().flat_map(|it| it.symbols()).all(|it| !ivs.contains(&it))
            })
        };
        let updates = the_loop.op.visit().filter(is_invariant).filter_map(Update::of);
        let reductions = recurrence::reductions(the_loop).into_iter();
        allow_reordering(reductions.chain(updates.map(|update| update.step)));
    }
}
