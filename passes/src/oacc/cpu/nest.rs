//! Replaces an `oacc.nest` by ordinary loops.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::ir::{ContextExt, Op, Value};
use pragmata_dialects::oacc::{Directive, Mode, Size};

use super::combine::{identity, is_idempotent};
use super::copies::{self, Copy, Variable};
use super::schedule::{Lanes, Schedule, Sharing};
use super::space::{self, Share};
use super::terms::Terms;
use super::{CPU, threads};
use crate::analysis::calls::function_around;
use crate::analysis::loops::Loop;
use crate::analysis::memory::{Origin, origin, root};
use crate::analysis::recurrence;
use crate::analysis::reduction::{self, Accumulation};
use crate::builder::{Builder, Compare, LoopStack};
use crate::hint::{IMPLIED_BY, bind};
use crate::rewrite;

/// The widest vector that LLVM can be asked for. More lanes take several vectors.
const MAX_WIDTH: i64 = 64;

/// A gang's position, and the number of gangs, along each dimension.
#[derive(Clone, Copy)]
pub struct Gangs<'c> {
    pub position: [Value<'c>; 3],
    pub counts: [Value<'c>; 3],
}

/// How the gangs' results for each carried value are to be combined. In a loop that the first
/// gang runs alone, or for a value that never changes, its result is the result.
pub fn accumulations<'c>(op: Op<'c>, schedule: Schedule) -> Vec<Accumulation> {
    let the_loop = Loop { op };
    let of = |carried| match schedule.sharing {
        Sharing::Gangs(_) | Sharing::Workers => {
            reduction::of_carried(the_loop, carried).expect("gangs share only loops that reduce")
        }
        _ => Accumulation::Unchanged,
    };
    the_loop.carried().iter().map(of).collect()
}

/// Lowers `op` for one of `gangs`, or for the only gang. Its results are that gang's own.
pub fn lower<'c>(op: Op<'c>, schedule: Schedule, gangs: Option<Gangs<'c>>) {
    let directive = Directive::of(op).expect("a sealed loop");
    let (place, variables) = (Builder::before(op), copies::variables(&directive));
    let settings = directive.settings(CPU);
    let is_contended = gangs.is_some() && schedule.meets_all_gangs;
    let gangs = schedule.sharing.dimension().zip(gangs);
    let share = gangs.map(|(dimension, gangs)| Share {
        gang: gangs.position[usize::from(dimension) - 1],
        gangs: gangs.counts[usize::from(dimension) - 1],
        chunk: settings.gang.and_then(|gang| size_value(place, gang.chunk?)),
    });
    let first_values = first_values(&directive, schedule, share);
    if schedule.mode != Mode::Seq {
        allow_reordering(op, &variables);
    }
    let mut terms = schedule.lanes.map(|_| Terms::choose(op, &variables)).unwrap_or_default();
    let copies =
        Vec::from_iter(variables.iter().map(|variable| open(place, *variable, is_contended)));

    let counters = directive.counters();
    let mut trips =
        Vec::from_iter(counters.iter().map(|counter| space::trip_count(place, *counter)));
    let may_share = match schedule.sharing {
        Sharing::FirstGang(_) => Some(place.integer(op.context().int_type(1), 0)),
        _ => settings.condition,
    };
    let share = match (share, may_share) {
        (Some(Share { gang, gangs, chunk }), Some(may_share)) => {
            // Where the loop may not be shared, the first gang has it all and the others nothing.
            let takes_part = place.binary("arith.ori", may_share, is_first(place, gang));
            trips[0] = place.select(takes_part, trips[0], place.index(0));
            Some(Share { gang, gangs: place.select(may_share, gangs, place.index(1)), chunk })
        }
        _ => share,
    };
    let tile = if schedule.may_reorder { &settings.tile[..] } else { &[] };
    let mut stack = LoopStack::new(place, &first_values);
    let numbers = space::open(&mut stack, &trips, settings.depth(), tile, share);

    // A hint on a counter now belongs to the loop over its numbers.
    let mut arguments = Vec::new();
    for (axis, (counter, number)) in counters.iter().zip(&numbers).enumerate() {
        let binds = op.body().argument(axis).users().filter(|user| user.is("hint.bind"));
        binds.for_each(|bind| bind.set_operand(1, *number));
        arguments.push(space::counter_value(stack.inside, *counter, *number));
    }
    arguments.extend(stack.carried.iter().chain(copies.iter().map(|(copy, _)| &copy.value)));
    terms.begin(stack.inside, &mut arguments);
    let mut yielded = stack.inside.splice(op.region(0), &arguments, "oacc.yield");
    terms.end(stack.inside, &arguments, counters.len(), &mut yielded);
    let results = stack.close(&yielded);

    if let Some(lanes) = schedule.lanes {
        ask_for_lanes(op, numbers[settings.depth().min(numbers.len()) - 1], lanes);
    }
    for (variable, (copy, finish)) in variables.into_iter().zip(copies) {
        match finish {
            Finish::Nothing => {}
            Finish::Reduce => variable.reduce(place, copy.value),
            Finish::ReduceInTurn => {
                threads::critical(place, |place| variable.reduce(place, copy.value))
            }
        }
        copy.close(place);
    }
    op.replace_with(&results);
}

/// A size as an index of at least 1, unless it is `*`.
pub fn size_value<'c>(place: Builder<'c>, size: Size<'c>) -> Option<Value<'c>> {
    Some(place.at_least_one(match (size.constant(), size) {
        (Some(constant), _) => place.index(constant.max(1)),
        (_, Size::Value(value)) => place.resize(value, place.context().index_type(), true),
        _ => return None,
    }))
}

fn is_first<'c>(place: Builder<'c>, gang: Value<'c>) -> Value<'c> {
    place.compare(gang, Compare::Equal, place.index(0))
}

/// What each carried value starts as. Only the first gang may count the program's own start.
fn first_values<'c>(
    nest: &Directive<'c>,
    schedule: Schedule,
    share: Option<Share<'c>>,
) -> Vec<Value<'c>> {
    let place = Builder::before(nest.op);
    let start = |(first, accumulation): (Value<'c>, _)| match (accumulation, share) {
        (Accumulation::By(combiner), Some(share)) if !is_idempotent(combiner.operator) => place
            .select(
                is_first(place, share.gang),
                first,
                identity(place, combiner.operator, first.ty()),
            ),
        _ => first,
    };
    nest.carried().into_iter().zip(accumulations(nest.op, schedule)).map(start).collect()
}

fn allow_reordering<'c>(op: Op<'c>, variables: &[Variable<'c>]) {
    let the_loop = Loop { op };
    variables.iter().for_each(|variable| variable.allow_reordering(op));
    for carried in the_loop.carried() {
        if reduction::of_carried(the_loop, &carried).is_some() {
            rewrite::allow_reordering(recurrence::of_carried(the_loop, &carried));
        }
    }
}

/// What must be done with a copy when the loop ends.
enum Finish {
    Nothing,
    Reduce,
    /// Other gangs may be reducing into the same variable.
    ReduceInTurn,
}

/// A gang runs its iterations on one thread, so it needs one copy, and for a reduction into
/// something of its own, none. A scalar gets one anyway, for LLVM to keep in a register.
fn open<'c>(place: Builder<'c>, variable: Variable<'c>, is_contended: bool) -> (Copy<'c>, Finish) {
    let storage = root(variable.shape.original);
    let is_copy = storage.defined_by("hint.scratch").is_some();
    let gang_body = function_around(variable.inside.block().owner());
    let is_gangs_own = (is_copy || origin(storage) == Origin::Allocation)
        && gang_body.is_some_and(|body| storage.is_within(body));
    match variable.role.is_reduction() {
        false => (variable.open(place), Finish::Nothing),
        true if is_contended && !is_gangs_own => (variable.open(place), Finish::ReduceInTurn),
        true if variable.shape.is_scalar() => (variable.open(place), Finish::Reduce),
        true => (Copy::borrowed(place, variable.shape.original), Finish::Nothing),
    }
}

/// Hands the loop over `number` to the machinery of hints, on behalf of the `vector` of `nest`.
fn ask_for_lanes<'c>(nest: Op<'c>, number: Value<'c>, lanes: Lanes) {
    let handle = bind(Loop { op: number.block().owner() }, Some(number));
    let mut clauses = vec![Clause::new("vectorize")];
    if let Some(count) = lanes.count {
        clauses = vec![Clause::new("vectorize").with("width", Term::Integer(count.min(MAX_WIDTH)))];
        let vectors = Term::Integer(count / MAX_WIDTH);
        clauses.extend((count > MAX_WIDTH).then(|| Clause::new("interleave").with(None, vectors)));
    }
    clauses.extend(lanes.is_promised.then(|| Clause::new("ivdep")));
    (Builder::after(handle.definition().expect("a bind")).op("hint.loop").operands(&[handle]))
        .clauses(&clauses)
        .attributes_from(nest, &["id"])
        .attribute(IMPLIED_BY, nest.context().string("vector"))
        .build();
}
