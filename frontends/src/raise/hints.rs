//! Makes `hint` operations of the pragmas of loops.
//!
//! After translation a pragma has the clauses of `hint.loop`, and four more that name loops:
//! `split(N, outer, inner)`, `order(loops...)`, `pack(array)`, and `on(loop)`, after which the clauses
//! apply to that loop. A loop's name is its counter's or one that a split has given it. The number
//! `d` names the loop that stands `d` levels within the pragma's own.

use pragmata_dialects::prelude::*;
use pragmata_passes::Status;
use pragmata_passes::analysis::alias::root;
use pragmata_passes::analysis::loops::Loop;
use pragmata_passes::directives::oacc::automatic::{AUTO_FLAG, wrap_in_kernels};
use pragmata_passes::rewrite::builder::Builder;
use pragmata_passes::support::loop_attrs::LoopFlag;
use pragmata_passes::support::sides::NEVER_OFFLOADED;

use super::directive::{Clause, Directive, Source, Term};
use super::marker::{FALLBACK, Iteration, Kind, Marker};
use super::rows::Rows;
use super::updates::SHARES_SCALAR;

const UNCOUNTED: &str = "it names a loop whose number of iterations is not known when it starts";

const FUSED_ALONE: &str = "both loops of a 'fuse' must stand in a third that is under a directive";

/// Translates the pragmas of one loop into `hint` directives, or says what is wrong with one.
pub type Translation = fn(Vec<Directive>, &mut Rows) -> Result<Vec<Directive>, (Source, String)>;

/// A loop, or a part of a split one.
#[derive(Clone, Copy)]
struct Target<'c> {
    the_loop: Op<'c>,
    /// Its induction variable or a result of a split, unless it is not counted.
    handle: Option<Value<'c>>,
}

enum Failure {
    Error(String),
    Refusal(&'static str),
}

struct Nest<'c> {
    names: Vec<(String, Target<'c>)>,
    /// The operation ahead of which the hints go, for each loop that has some.
    places: Vec<(Op<'c>, Op<'c>)>,
    /// The loop that holds the last hint, among those of one loop's pragmas.
    last: Option<Op<'c>>,
}

impl<'c> Target<'c> {
    fn of(the_loop: Op<'c>) -> Self {
        Self { the_loop, handle: Loop { op: the_loop }.induction_vars().pop() }
    }
}

pub fn build(unit: Op<'_>, translate: Translation, rows: &mut Rows) -> Result<(), Reported> {
    let (mut nest, mut all) =
        (Nest { names: Vec::new(), places: Vec::new(), last: None }, Vec::new());
    let mut plain_nests = Vec::new();
    let error = |marker: Marker, source: &Source, message| {
        let location = source.locate(Builder::before(marker.op)).location;
        Diagnostic::error(location, "clause-argument", message).emit()
    };
    for marker in Marker::find_all(unit, Kind::Iteration) {
        let Iteration { mut directives, counter } = marker.fields();
        let of_openacc = directives.iter().filter(|each| each.name == "loop");
        of_openacc.for_each(|it| rows.counters.add((it.source.line, it.source.column), &counter));
        directives.retain(|each| each.name != "loop" && !marker.op.has_attribute(FALLBACK));
        let automatic = directives.extract_if(.., |each| each.name == AUTO_FLAG).next();
        let mut directives = translate(directives, rows)
            .map_err(|(source, message)| error(marker, &source, message))?;
        if marker.op.has_attribute(SHARES_SCALAR) {
            directives.retain_mut(|each| withdraw_promise(each, rows));
        }
        let Some(the_loop) = marker.own_loop() else {
            let why = "the body never runs twice, so there is no loop";
            let all = directives.iter().chain(&automatic);
            all.for_each(|each| rows.note(&each.source, Status::Adjusted, why));
            continue;
        };
        plain_nests.extend(automatic.map(|it| (it.source, the_loop.op)));
        if let Some((_, line, column)) = the_loop.op.location().position() {
            rows.counters.add((line, column), &counter);
        }
        nest.names.push((counter, Target::of(the_loop.op)));
        nest.places.extend(the_loop.is_while().then_some((the_loop.op, marker.op)));
        all.extend(directives.into_iter().map(|each| (marker, Target::of(the_loop.op), each)));
    }
    // A clause may name the parts of a split that is written further down.
    for only_splits in [true, false] {
        let mut previous = None;
        for (marker, own, directive) in std::mem::take(&mut all) {
            nest.last.take_if(|_| previous != Some(marker));
            previous = Some(marker);
            match nest.build(marker, own, &directive, only_splits) {
                Err(Failure::Error(message)) if !only_splits => {
                    return Err(error(marker, &directive.source, message));
                }
                Err(Failure::Refusal(why)) => rows.refuse(&directive.source, why),
                _ => all.push((marker, own, directive)),
            }
        }
    }
    for (source, the_loop) in plain_nests {
        let b = source.locate(Builder::before(the_loop));
        wrap_in_kernels(b, the_loop).set_attribute(NEVER_OFFLOADED, Attribute::unit(b.context()));
    }
    keep_fallbacks_small(unit);
    Ok(())
}

/// A fallback seldom runs, and so is not worth the time that LLVM takes to widen or unroll it.
fn keep_fallbacks_small(unit: Op<'_>) {
    let is_fallback = |op: &Op| LoopFlag::REMAINDER.is_on(*op);
    for the_loop in unit.find_all(scf::ForOp).into_iter().filter(is_fallback) {
        let b = Builder::at_start(the_loop.body(), the_loop.location());
        let off = |name| Clause::new(name).with(None, Term::Word("off".to_owned()));
        let clauses = ["vectorize", "unroll"].map(|name| off(name).build(b, |_| unreachable!()));
        let draft = b.op(hint::LoopOp::with(Target::of(the_loop).handle)).clauses(&clauses);
        Source::default().label(b, draft).build();
    }
}

/// Returns whether anything is left of `directive`.
fn withdraw_promise(directive: &mut Directive, rows: &mut Rows) -> bool {
    let has_promise = directive.has("ivdep");
    if has_promise {
        directive.clauses.retain(|clause| clause.name != "ivdep");
        let why = "ivdep: not passed on, since the loop reads and writes a scalar in memory";
        rows.note(&directive.source, Status::Adjusted, why);
    }
    !has_promise || !directive.clauses.is_empty()
}

impl<'c> Nest<'c> {
    fn build(
        &mut self,
        marker: Marker<'c>,
        own: Target<'c>,
        directive: &Directive,
        only_splits: bool,
    ) -> Result<(), Failure> {
        let (source, mut target) = (&directive.source, own);
        let is_step =
            |clause: &Clause| matches!(&clause.name[..], "on" | "split" | "order" | "pack");
        if directive.clauses.is_empty() && !only_splits {
            let b = source.locate(self.place(&[own]));
            source.label(b, b.op(hint::LoopOp::with(own.handle)).clauses(&[])).build();
        }
        for run in directive.clauses.chunk_by(|one, next| !is_step(one) && !is_step(next)) {
            match (&run[0].name[..], &run[0].terms()[..]) {
                ("on", [name]) => target = self.find(own, name)?,
                ("split", [Term::Integer(size), Term::Word(outer), Term::Word(inner)]) => {
                    if only_splits {
                        self.split(source, target, *size, [outer, inner])?;
                    }
                }
                _ if only_splits => {}
                ("order", names) => {
                    let targets = names.iter().map(|name| self.find(own, name));
                    let targets = targets.collect::<Result<Vec<_>, _>>()?;
                    let b = source.locate(self.place(&targets));
                    source.label(b, b.op(hint::OrderOp::with(&handles(&targets)?))).build();
                }
                ("pack", [Term::Operand { operand }]) => {
                    self.pack(source, target, marker.op.operand(*operand))?
                }
                (name @ ("on" | "split" | "pack"), _) => {
                    let forms = "on(LOOP), split(N, OUTER, INNER) or pack(ARRAY)";
                    return Err(Failure::Error(format!(
                        "this '{name}' is malformed; write {forms}"
                    )));
                }
                _ if run.iter().any(|it| it.name == "fuse")
                    && Loop::around(target.the_loop).is_none() =>
                {
                    return Err(Failure::Refusal(FUSED_ALONE));
                }
                _ => {
                    let b = source.locate(self.place(&[target]));
                    let build = |it: &Clause| it.build(b, |index| marker.op.operand(index));
                    let clauses = Vec::from_iter(run.iter().map(build));
                    let op =
                        source.label(b, b.op(hint::LoopOp::with(target.handle)).clauses(&clauses));
                    op.build();
                }
            }
        }
        Ok(())
    }

    /// The loop called `name` that stands around or within `own`.
    fn find(&self, own: Target<'c>, name: &Term) -> Result<Target<'c>, Failure> {
        let Term::Word(name) = name else {
            let only_inner = |outer: &Op<'c>| {
                let mut inner = outer.body().ops().into_iter().filter(|op| Loop::of(*op).is_some());
                inner.next().filter(|_| inner.next().is_none())
            };
            let depth = if let Term::Integer(depth) = name { *depth as usize } else { usize::MAX };
            let found = std::iter::successors(Some(own.the_loop), only_inner).nth(depth);
            return found
                .map(Target::of)
                .ok_or(Failure::Refusal("the nest has too few loops, or two side by side"));
        };
        let is_related = |it: Op<'c>| it.contains(own.the_loop) || own.the_loop.contains(it);
        let mut found =
            self.names.iter().filter(|(known, it)| known == name && is_related(it.the_loop));
        match (found.next(), found.next()) {
            (Some((_, target)), None) => Ok(*target),
            (Some(_), Some(_)) => {
                Err(Failure::Error(format!("'{name}' names two loops of this nest")))
            }
            _ => Err(Failure::Error(format!(
                "'{name}' is not the counter of a loop in this nest, nor a part of a split"
            ))),
        }
    }

    /// Where the next hint goes that names `targets`: in the innermost of them.
    fn place(&mut self, targets: &[Target<'c>]) -> Builder<'c> {
        let loops = targets.iter().map(|target| target.the_loop);
        let innermost = loops.max_by_key(|op| op.ancestors().count()).expect("a hint names a loop");
        // Hints apply in the order in which they stand, so none may go ahead of the one before.
        let is_named = targets.iter().all(|target| target.handle.is_some());
        let innermost =
            self.last.filter(|it| is_named && innermost.contains(*it)).unwrap_or(innermost);
        self.last = Some(innermost);
        if !self.places.iter().any(|(known, _)| *known == innermost) {
            self.places.push((innermost, innermost.body().first().expect("a body has an end")));
        }
        let found = self.places.iter().find(|(known, _)| *known == innermost);
        Builder::before(found.expect("it was added").1).located(innermost.location())
    }

    fn split(
        &mut self,
        source: &Source,
        target: Target<'c>,
        size: i64,
        names: [&String; 2],
    ) -> Result<(), Failure> {
        let b = source.locate(self.place(&[target]));
        let draft = b.op(hint::SplitOp::with(handles(&[target])?[0]));
        let draft = draft.attribute("size", b.context().integer(size));
        let op = source.label(b, draft).results(&[b.context().index_type(); 2]).build();
        let part = |(name, handle): (&String, _)| {
            (name.clone(), Target { handle: Some(handle), ..target })
        };
        self.names.extend(names.into_iter().zip(op.results()).map(part));
        Ok(())
    }

    fn pack(
        &mut self,
        source: &Source,
        target: Target<'c>,
        array: Value<'c>,
    ) -> Result<(), Failure> {
        let handle = handles(&[target])?[0];
        let accesses = target.the_loop.all::<LoadOrStoreOp>().into_iter().map(|it| it.memory());
        let mut views = accesses.filter(|it| it.ty().is_mem_ref() && root(*it) == root(array));
        let view = views.find(|view| !view.is_within(target.the_loop));
        let view =
            view.ok_or(Failure::Refusal("the loop does not access that array by subscripts"))?;
        // It waits for the splits and interchanges of the whole nest anyway.
        let b = source.locate(self.place(&[target]));
        source.label(b, b.op(hint::PackOp::with(view, handle))).build();
        Ok(())
    }
}

fn handles<'c>(targets: &[Target<'c>]) -> Result<Vec<Value<'c>>, Failure> {
    targets.iter().map(|target| target.handle.ok_or(Failure::Refusal(UNCOUNTED))).collect()
}
