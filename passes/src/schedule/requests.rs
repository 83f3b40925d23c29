//! The hints of a module, held apart while its loops change, and what is left of them afterwards.

use std::collections::{HashMap, HashSet};

use melior::ir::{Attribute, Location};
use pragmata_dialects::clause::Clause;
use pragmata_dialects::hint::{self, Hint, split_size};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, Value};

use crate::analysis::accesses::element_access;
use crate::analysis::hints::{directives, loop_named, names};
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::directives::bind;
use crate::rewrite::reduction::allow_reordering;
use crate::support::hints::{Stage, refuse};
use crate::support::marks::IMPLIED_BY;
use crate::support::report::{IMPLIED, Report, Status, id_of};
use crate::transforms::counted::LoopAttr;
use crate::transforms::legality::Update;

/// Stands for a loop, and for all copies that are made of it.
pub type LoopId = i64;

/// Where a request was written.
#[derive(Clone, Copy)]
pub struct Source<'c> {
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
        source: Value<'c>,
        at: LoopId,
    },
    /// The clauses of one loop up to this one.
    Clauses(LoopId, usize),
}

#[derive(Clone)]
pub struct Step<'c> {
    pub source: Source<'c>,
    pub change: Change<'c>,
}

#[derive(Default)]
pub struct Requests<'c> {
    /// By name, in written order.
    pub requested: Vec<Vec<RequestedClause<'c>>>,
    /// Those that name each loop first, in written order.
    pub steps: Vec<Vec<Step<'c>>>,
    /// The loops that any of those names.
    pub reshaped: HashSet<LoopId>,
}

impl<'c> Source<'c> {
    fn of(op: Op<'c>) -> Self {
        Self {
            id: id_of(op),
            location: op.location(),
            implied_by: op.attribute(IMPLIED_BY).and_then(|name| name.as_str()),
        }
    }

    pub fn record(self, report: &mut Report<'c>, subject: &str, status: Status, detail: &str) {
        self.id.inspect(|id| report.record_for(*id, subject, status, detail));
    }
}

impl<'c> RequestedClause<'c> {
    pub fn is_step(&self) -> bool {
        Stage::of(self.hint).is_some()
    }

    pub fn record(&self, report: &mut Report<'c>, status: Status, detail: &str) {
        match (self.source.implied_by, self.hint, status) {
            (None, ..) => self.source.record(report, &self.clause.to_string(), status, detail),
            (_, Hint::Ivdep | Hint::Interleave(_), _) => {}
            // OpenACC leaves the number of lanes to the compiler.
            (Some(clause), _, Status::Refused) => self.source.record(
                report,
                clause,
                Status::Adjusted,
                &format!("one lane, since {detail}"),
            ),
            (Some(clause), ..) => self.source.record(report, clause, status, detail),
        }
    }
}

impl Change<'_> {
    pub fn names(&self) -> Vec<LoopId> {
        match self {
            Self::Order(names) => names.clone(),
            Self::Split { whole: name, .. }
            | Self::Pack { at: name, .. }
            | Self::Clauses(name, _) => vec![*name],
        }
    }
}

impl<'c> Requests<'c> {
    /// Removes the hints under `root`, and tags their loops.
    pub fn take(root: Op<'c>, report: &mut Report<'c>) -> Self {
        let (mut requests, mut hints) = (Self::default(), directives(root));
        let mut parts: HashMap<Value, LoopId> = HashMap::new();
        hints.sort_by_key(|op| id_of(*op));
        for op in hints {
            let name = |handle| {
                parts
                    .get(&handle)
                    .copied()
                    .or_else(|| Some(requests.name(loop_named(handle).ok()?.op)))
            };
            match names(op).into_iter().map(name).collect::<Option<Vec<_>>>() {
                Some(names) => {
                    parts.extend(op.results().into_iter().zip(requests.add(op, &names, report)))
                }
                None => refuse(
                    report,
                    op,
                    "OpenACC has merged its loop with others, or it stands in another construct or guard than its loop",
                ),
            }
        }
        root.walk()
            .into_iter()
            .rev()
            .filter(|op| {
                op.dialect() == "hint" && !matches!(op.name(), "hint.scratch" | "hint.element")
            })
            .for_each(Op::erase);
        for (name, requested) in (0..).zip(&mut requests.requested) {
            // What OpenACC implies goes where LLVM would do it anyway.
            let implied = Vec::from_iter(
                requested.extract_if(.., |request| request.source.implied_by.is_some()),
            );
            let place = requested
                .iter()
                .position(|request| Stage::of(request.hint) > Some(Stage::Jam))
                .unwrap_or(requested.len());
            requested.splice(place..place, implied);
            let reshapes = |(_, request): &(usize, &RequestedClause)| {
                matches!(Stage::of(request.hint), Some(Stage::Distribute | Stage::Jam))
            };
            let steps = requested.iter().enumerate().filter(reshapes).map(|(last, request)| Step {
                source: request.source,
                change: Change::Clauses(name, last),
            });
            requests.steps[name as usize].extend(steps);
        }
        requests.reshaped =
            requests.steps.iter().flatten().flat_map(|step| step.change.names()).collect();
        requests
    }

    pub fn fresh_id(&mut self) -> LoopId {
        self.requested.push(Vec::new());
        self.steps.push(Vec::new());
        self.requested.len() as LoopId - 1
    }

    pub fn name(&mut self, the_loop: Op<'c>) -> LoopId {
        let name = LoopAttr::Id.of(the_loop).unwrap_or_else(|| self.fresh_id());
        LoopAttr::Id.set(the_loop, name);
        name
    }

    /// Returns the names of the loops that `op` makes. Copies of one hint count once.
    fn add(&mut self, op: Op<'c>, names: &[LoopId], report: &mut Report<'c>) -> Vec<LoopId> {
        let (source, first) = (Source::of(op), names[0] as usize);
        if let Some(twin) = self.steps[first].iter().find(|step| step.source.id == source.id) {
            return if let Change::Split { parts, .. } = twin.change {
                parts.to_vec()
            } else {
                Vec::new()
            };
        }
        let change = match op.name() {
            "hint.split" => Change::Split {
                whole: names[0],
                size: split_size(op).unwrap_or(1),
                parts: [(); 2].map(|()| self.fresh_id()),
            },
            "hint.order" => Change::Order(names.to_vec()),
            "hint.pack" => Change::Pack { source: op.operand(0), at: names[0] },
            _ => {
                let clauses = hint::read(op).unwrap_or_default();
                if clauses.is_empty() {
                    source.record(report, "", Status::Applied, "it asks for nothing");
                } else if self.requested[first].iter().all(|request| request.source.id != source.id)
                {
                    self.requested[first].extend(clauses.into_iter().map(|each| RequestedClause {
                        source,
                        clause: each.clause,
                        hint: each.hint,
                    }));
                }
                return Vec::new();
            }
        };
        self.steps[first].push(Step { source, change: change.clone() });
        if let Change::Split { parts, .. } = change { parts.to_vec() } else { Vec::new() }
    }

    /// Writes as hints again the clauses that are left to LLVM or to a driver, and removes the tags.
    pub fn put_back(self, root: Op<'c>, report: &mut Report<'c>) {
        for the_loop in root.walk().into_iter().filter_map(Loop::of) {
            let (op, done) = (the_loop.op, LoopAttr::Handled.of(the_loop.op).unwrap_or(0));
            let requested =
                LoopAttr::Id.of(op).map_or(&[][..], |name| &self.requested[name as usize]);
            let mut left = Vec::new();
            for request in requested
                .iter()
                .enumerate()
                .filter(|(index, _)| done >> index & 1 == 0)
                .map(|(_, request)| request)
            {
                match request.hint {
                    Hint::Ivdep if !LoopAttr::Ivdep.is_on(op) && LoopAttr::Remainder.is_on(op) => {}
                    Hint::Ivdep if !LoopAttr::Ivdep.is_on(op) => request.record(
                        report,
                        Status::Adjusted,
                        "it no longer holds, now that the loop spans iterations of an outer one",
                    ),
                    hint if hint == Hint::Auto
                        || matches!(Stage::of(hint), Some(Stage::Distribute | Stage::Jam)) =>
                    {
                        (the_loop.is_while() && !LoopAttr::Remainder.is_on(op)).then(|| {
                            request.record(
                                report,
                                Status::Refused,
                                "it needs a loop with a counter",
                            )
                        });
                    }
                    _ => left.push(request),
                }
            }
            write(the_loop, &left, LoopAttr::Remainder.is_on(op));
            LoopAttr::take_all_off(op);
        }
    }
}

fn write<'c>(the_loop: Loop<'c>, requested: &[&RequestedClause<'c>], is_silent: bool) {
    if requested.is_empty() {
        return;
    }
    let (handle, context) =
        (bind(the_loop, the_loop.induction_vars().pop()), the_loop.op.context());
    let place = Builder::after(handle.definition().expect("a bind"));
    for group in requested.chunk_by(|one, other| one.source.id == other.source.id) {
        let Source { id, location, implied_by } = group[0].source;
        let clauses = Vec::from_iter(group.iter().map(|request| request.clause.clone()));
        let op =
            place.located(location).op("hint.loop").operands(&[handle]).clauses(&clauses).build();
        let attributes = [
            ("id", id.map(|id| context.integer(id))),
            (IMPLIED_BY, implied_by.map(|name| context.string(name))),
            (IMPLIED, is_silent.then(|| Attribute::unit(context))),
        ];
        attributes
            .into_iter()
            .for_each(|(name, value)| _ = value.inspect(|value| op.set_attribute(name, *value)));
    }
}

/// Notes on a loop what `hint` promises or allows.
pub fn grant(the_loop: Loop<'_>, hint: Hint, is_implied: bool) {
    if hint == Hint::Ivdep {
        LoopAttr::Ivdep.put_on(the_loop.op);
    }
    if is_implied || matches!(hint, Hint::Reassociate | Hint::Simd) {
        LoopAttr::Reassociate.put_on(the_loop.op);
    }
    if matches!(hint, Hint::Reassociate | Hint::Simd) {
        // `c[j] += x` is a reduction of the loop over k, even with a loop over j within that.
        let stays = |op: &Op| {
            element_access(*op).and_then(|access| access.affine_subscripts()).is_some_and(|place| {
                place.iter().all(|expr| {
                    the_loop.induction_vars().iter().all(|iv| expr.coefficient(*iv) == 0)
                })
            })
        };
        let updates = the_loop
            .op
            .walk()
            .into_iter()
            .filter(stays)
            .filter_map(Update::of)
            .map(|update| update.step);
        allow_reordering(recurrence::reductions(the_loop).into_iter().chain(updates));
    }
}
