//! Takes the hints out of the IR while loops are transformed, and writes back those left over.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, IndexMut};

use pragmata_dialects::clause::Clause;
use pragmata_dialects::hint::{Hint, Written, split_size};
use pragmata_dialects::prelude::*;

use crate::analysis::hint_binding::{directives, loop_named, loop_operands};
use crate::analysis::loops::Loop;
use crate::rewrite::builder::Builder;
use crate::rewrite::directives::bind;
use crate::support::hint_stages::Stage;
use crate::support::loop_attrs::{Handled, LoopFlag, LoopId};
use crate::support::marks::IMPLIED_BY;
use crate::support::report::{IMPLIED, Report, Status, id_of};

pub const NEEDS_COUNTED_LOOP: &str = "it needs a loop with an induction variable";

/// Where a request was written.
#[derive(Clone, Copy)]
pub struct Source<'c> {
    /// Its row in the report.
    pub id: Option<i64>,
    pub location: Location<'c>,
    /// The OpenACC clause for which it stands.
    pub implied_by: Option<&'c str>,
}

/// One clause of a `hint.loop`.
#[derive(Clone)]
pub struct RequestedClause<'c> {
    pub source: Source<'c>,
    pub clause: Clause<'c>,
    pub hint: Hint,
}

#[derive(Clone, PartialEq)]
pub enum Change<'c> {
    Split {
        whole: LoopId,
        size: i64,
        parts: [LoopId; 2],
    },
    Order(Vec<LoopId>),
    Pack {
        memref: Value<'c>,
        at: LoopId,
    },
    /// The clauses of one loop, up to the one at this position.
    Clauses(LoopId, usize),
}

/// A change to the structure of a nest. Steps apply in written order.
#[derive(Clone)]
pub struct Step<'c> {
    pub source: Source<'c>,
    pub change: Change<'c>,
}

/// What is asked of one loop, in written order.
#[derive(Default)]
pub struct LoopRequests<'c> {
    pub clauses: Vec<RequestedClause<'c>>,
    /// The steps that name this loop first.
    pub steps: Vec<Step<'c>>,
}

#[derive(Default)]
pub struct Requests<'c> {
    loops: Vec<LoopRequests<'c>>,
    /// The loops that any step names.
    pub restructured: HashSet<LoopId>,
}

impl<'c> Index<LoopId> for Requests<'c> {
    type Output = LoopRequests<'c>;

    fn index(&self, id: LoopId) -> &Self::Output {
        &self.loops[id.0]
    }
}

impl IndexMut<LoopId> for Requests<'_> {
    fn index_mut(&mut self, id: LoopId) -> &mut Self::Output {
        &mut self.loops[id.0]
    }
}

impl<'c> Source<'c> {
    fn of(op: Op<'c>) -> Self {
        let implied_by = op.attribute(IMPLIED_BY).and_then(|name| name.as_str());
        Self { id: id_of(op), location: op.location(), implied_by }
    }

    pub fn record(self, report: &mut Report<'c>, subject: &str, status: Status, detail: &str) {
        self.id.inspect(|id| report.record_for(*id, subject, status, detail));
    }

    pub fn refuse(self, report: &mut Report<'c>, why: &str) {
        self.record(report, "", Status::Refused, why);
    }
}

impl<'c> RequestedClause<'c> {
    pub fn stage(&self) -> Option<Stage> {
        Stage::of(self.hint)
    }

    pub fn is_implied(&self) -> bool {
        self.source.implied_by.is_some()
    }

    /// Whether it is `fuse`, `distribute`, `skew` or `jam`, which are steps of their own.
    pub fn restructures(&self) -> bool {
        self.stage().is_some_and(|stage| stage <= Stage::Jam)
    }

    /// What the report calls it.
    pub fn subject(&self) -> String {
        self.source.implied_by.map_or_else(|| self.clause.to_string(), str::to_owned)
    }

    pub fn record(&self, report: &mut Report<'c>, status: Status, detail: &str) {
        let (status, detail) = match (self.is_implied(), self.hint, status) {
            (true, Hint::Ivdep | Hint::Interleave(_), _) => return,
            // OpenACC lets the compiler choose the vector width.
            (true, _, Status::Refused) => (Status::Adjusted, &*format!("one lane, since {detail}")),
            _ => (status, detail),
        };
        self.source.record(report, &self.subject(), status, detail);
    }
}

impl Change<'_> {
    pub fn loops(&self) -> Vec<LoopId> {
        match self {
            Self::Order(ids) => ids.clone(),
            Self::Split { whole: id, .. } | Self::Pack { at: id, .. } | Self::Clauses(id, _) => {
                vec![*id]
            }
        }
    }
}

impl<'c> Requests<'c> {
    /// Removes the hints under `root`, and gives an id to each loop that they name.
    pub fn take(root: Op<'c>, report: &mut Report<'c>) -> Self {
        const LOST: &str = "OpenACC has merged its loop with others, or it stands in another construct or guard than its loop";
        let (mut requests, mut hints) = (Self::default(), directives(root));
        let mut parts: HashMap<Value, LoopId> = HashMap::new();
        hints.sort_by_key(|op| id_of(*op));
        for op in hints {
            let id = |it| {
                parts.get(&it).copied().or_else(|| Some(requests.id_for(loop_named(it).ok()?.op)))
            };
            match loop_operands(op).into_iter().map(id).collect::<Option<Vec<_>>>() {
                Some(ids) => {
                    parts.extend(op.results().into_iter().zip(requests.add(op, &ids, report)))
                }
                None => report.refuse_hint(op, LOST),
            }
        }
        let stays = |op: Op| {
            op.dialect() != "hint"
                || matches!(op.opcode(), hint::ScratchOp | hint::ElementOp | hint::ViewOp)
        };
        root.select(|op| !stays(op)).into_iter().rev().for_each(Op::erase);

        for (id, LoopRequests { clauses, steps }) in requests.loops.iter_mut().enumerate() {
            // What OpenACC implies goes where LLVM would do it anyway.
            let implied = Vec::from_iter(clauses.extract_if(.., |clause| clause.is_implied()));
            let late = clauses.iter().position(|clause| clause.stage() > Some(Stage::Jam));
            let late = late.unwrap_or(clauses.len());
            clauses.splice(late..late, implied);
            for (last, clause) in clauses.iter().enumerate().filter(|(_, it)| it.restructures()) {
                let change = Change::Clauses(LoopId(id), last);
                steps.push(Step { source: clause.source, change });
            }
            requests.restructured.extend(steps.iter().flat_map(|step| step.change.loops()));
        }
        requests
    }

    /// The id that [`Self::fresh_id`] gives next.
    pub fn next_id(&self) -> LoopId {
        LoopId(self.loops.len())
    }

    pub fn fresh_id(&mut self) -> LoopId {
        self.loops.push(LoopRequests::default());
        LoopId(self.loops.len() - 1)
    }

    /// The id of `the_loop`, which gets one if it has none.
    pub fn id_for(&mut self, the_loop: Op<'c>) -> LoopId {
        let id = LoopId::of(the_loop).unwrap_or_else(|| self.fresh_id());
        id.set(the_loop);
        id
    }

    pub fn clauses_of(&self, op: Op<'c>) -> &[RequestedClause<'c>] {
        LoopId::of(op).map_or(&[], |id| &self[id].clauses)
    }

    /// Returns the ids of the loops that `op` makes. Copies of one hint count once.
    fn add(&mut self, op: Op<'c>, ids: &[LoopId], report: &mut Report<'c>) -> Vec<LoopId> {
        let (source, first) = (Source::of(op), ids[0]);
        let made = |change: &Change| match change {
            Change::Split { parts, .. } => parts.to_vec(),
            _ => Vec::new(),
        };
        if let Some(known) = self[first].steps.iter().find(|step| step.source.id == source.id) {
            return made(&known.change);
        }
        let change = match op.opcode() {
            hint::SplitOp => {
                let parts = [self.fresh_id(), self.fresh_id()];
                Change::Split { whole: first, size: split_size(op).unwrap_or(1), parts }
            }
            hint::OrderOp => Change::Order(ids.to_vec()),
            hint::PackOp => Change::Pack { memref: op.cast::<hint::PackOp>().source(), at: first },
            _ => {
                let (written, clauses) =
                    (hint::read(op).unwrap_or_default(), &mut self[first].clauses);
                if written.is_empty() {
                    source.record(report, "", Status::Applied, "it asks for nothing");
                } else if clauses.iter().all(|clause| clause.source.id != source.id) {
                    let requested =
                        |Written { clause, hint, .. }| RequestedClause { source, clause, hint };
                    clauses.extend(written.into_iter().map(requested));
                }
                return Vec::new();
            }
        };
        let ids = made(&change);
        self[first].steps.push(Step { source, change });
        ids
    }

    /// Writes as hints again the clauses that are left to LLVM or to a driver.
    pub fn put_back(self, root: Op<'c>, report: &mut Report<'c>) {
        for the_loop in root.walk().into_iter().filter_map(Loop::of) {
            let (op, mut left) = (the_loop.op, Vec::new());
            let is_remainder = LoopFlag::REMAINDER.is_on(op);
            for (index, clause) in self.clauses_of(op).iter().enumerate() {
                if Handled::of(op).has(index) {
                } else if clause.hint == Hint::Ivdep && !LoopFlag::IVDEP.is_on(op) {
                    let why =
                        "it no longer holds, now that the loop spans iterations of an outer one";
                    (!is_remainder).then(|| clause.record(report, Status::Adjusted, why));
                } else if clause.hint != Hint::Auto && !clause.restructures() {
                    left.push(clause);
                } else if the_loop.is_while() && !is_remainder {
                    clause.record(report, Status::Refused, NEEDS_COUNTED_LOOP);
                }
            }
            write(the_loop, &left, is_remainder);
        }
    }
}

fn write<'c>(the_loop: Loop<'c>, clauses: &[&RequestedClause<'c>], is_silent: bool) {
    if clauses.is_empty() {
        return;
    }
    let (handle, context) =
        (bind(the_loop, the_loop.induction_vars().pop()), the_loop.op.context());
    let b = Builder::after(handle.definition().expect("a bind"));
    for group in clauses.chunk_by(|one, other| one.source.id == other.source.id) {
        let Source { id, location, implied_by } = group[0].source;
        let clauses = Vec::from_iter(group.iter().map(|each| each.clause.clone()));
        let op = b.located(location).op(hint::LoopOp::with(Some(handle))).clauses(&clauses).build();
        id.inspect(|id| op.set_attribute("id", context.integer(*id)));
        implied_by.inspect(|name| op.set_attribute(IMPLIED_BY, context.string(name)));
        is_silent.then(|| op.set_attribute(IMPLIED, Attribute::unit(context)));
    }
}
