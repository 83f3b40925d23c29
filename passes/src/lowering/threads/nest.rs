//! Replaces an `oacc.nest` by ordinary loops.

use pragmata_dialects::clause::{Clause, Term};
use pragmata_dialects::oacc::{Directive, Mode, Role};
use pragmata_dialects::prelude::*;
use pragmata_targets::Costs;

use super::openmp;
use super::reduction_canonicalization::Canonicalizer;
use crate::analysis::access_pattern::AccessPattern;
use crate::analysis::alias::{Origin, origin, root};
use crate::analysis::calls::{function_around, is_call};
use crate::analysis::loops::Loop;
use crate::analysis::{recurrence, reduction};
use crate::directives::oacc::variable::{self, PrivateCopy, Variable};
use crate::lowering::oacc::device_types::CPU;
use crate::lowering::oacc::schedule::{Lanes, Schedule};
use crate::lowering::oacc::space::{self, Gangs};
use crate::rewrite;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::directives::add_hint;
use crate::rewrite::reduction::first_values;
use crate::rewrite::serialize::number_dimensions;
use crate::rewrite::trip_count::trip_count;
use crate::schedule::tiling;
use crate::support::marks::{CHUNK, IMPLIED_BY};
use crate::support::report::IMPLICIT_LANES;

/// The widest vector that LLVM can be asked for. More lanes take several vectors.
const MAX_WIDTH: i64 = 64;
/// So few cheap iterations are not worth dividing between two gangs.
const MAX_UNSHARED_TRIPS: i64 = 32;

/// Lowers `op` for one of `gangs`, or for the only gang. Its results are that gang's own.
pub fn lower<'c>(op: Op<'c>, schedule: Schedule, gangs: Option<Gangs<'c>>) {
    let directive = Directive::of(op).expect("a sealed loop");
    let (b, variables) = (Builder::before(op), variable::variables(&directive));
    let settings = directive.settings(CPU);
    let is_contended = gangs.is_some() && schedule.meets_all_gangs;
    let gangs = schedule.sharing.dimension().zip(gangs);
    let share = gangs.map(|(dimension, gangs)| gangs.share(b, dimension, &settings));
    // With one gang, a worker loop within may be lowered already, and hide what this one reduces.
    let first_values = match share {
        Some(_) => first_values(b, &directive.carried(), &schedule.accumulations(op), share),
        None => directive.carried(),
    };
    if schedule.mode != Mode::Seq {
        allow_reordering(op, &variables);
    }
    let mut canonicalizer = match schedule.lanes.is_some() || schedule.may_reorder {
        true => Canonicalizer::new(op, &variables),
        false => Canonicalizer::default(),
    };
    let copies = Vec::from_iter(variables.iter().map(|variable| open(b, *variable, is_contended)));

    let counters = directive.counters();
    let mut trips = Vec::from_iter(counters.iter().map(|counter| trip_count(b, *counter)));
    let share =
        share.map(|share| share.guarded(b, schedule.may_share(b, &settings), &mut trips[0]));
    let tile = if schedule.may_reorder { &settings.tile[..] } else { &[] };
    let innermost = Loop { op }.induction_vars().into_iter().take(tile.len()).next_back();
    let (is_hinted, costs) = (op.visit().any(|op| op.is(hint::BindOp)), &Costs::GENERIC);
    let is_best_scalar = !is_hinted && innermost.is_some_and(|iv| tiling::is_best_scalar(op, iv));
    let jam = match (Loop { op }.induction_vars(), tile.len().min(trips.len())) {
        (all, count @ 2..) if count == all.len() && !is_hinted && (Loop { op }).is_innermost() => {
            tiling::rows_to_jam(&AccessPattern::all_in(op), all[count - 2], all[count - 1], costs)
        }
        _ => None,
    };
    let tile = &innermost.map_or(Vec::new(), |iv| {
        let default = tiling::tile(&AccessPattern::all_in(op), iv, jam, costs);
        space::tile_sizes(tile, trips.len(), default)
    });
    let mut loops = LoopNestBuilder::new(b, &first_values);
    let is_free = schedule.is_only_shared && share.is_some_and(|share| share.chunk.is_none());
    let collapsed =
        if is_free { worth_collapsing(op, &trips, settings.depth()) } else { settings.depth() };
    let numbers = space::open(&mut loops, &trips, collapsed, tile, share);
    if share.is_some() && is_hinted {
        numbers.iter().zip(&trips).for_each(|(number, trips)| clamp(*number, *trips));
        if let (Some(size), [number]) = (share.and_then(|it| it.chunk?.constant()), &numbers[..]) {
            number.block().owner().set_attribute(CHUNK, b.context().integer(size));
        }
    }

    let mut arguments = space::induction_values(loops.inside, &directive, &numbers);
    arguments.extend(loops.carried.iter().chain(copies.iter().map(|(copy, _)| &copy.value)));
    for (variable, (copy, _)) in variables.iter().zip(&copies) {
        // A private copy is new in each iteration, which lets several of those run at once.
        if variable.role == Role::Private && schedule.mode != Mode::Seq {
            copy.value.definition().inspect(|scratch| loops.inside.move_here(*scratch));
        }
    }
    canonicalizer.begin(loops.inside, &mut arguments);
    let mut yielded = loops.inside.splice(op.region(0), &arguments, oacc::YieldOp);
    canonicalizer.end(loops.inside, &arguments, counters.len(), &mut yielded);
    let results = loops.close(&yielded);
    number_dimensions(&numbers);

    if let Some(count) = jam {
        add_hint(numbers[tile.len() - 2], &[Clause::new("jam").with(None, Term::Integer(count))])
            .build();
    }
    if let Some(lanes) = schedule.lanes {
        request_lanes(op, numbers[settings.depth().min(numbers.len()) - 1], lanes);
    } else if jam.is_some() {
        add_hint(numbers[tile.len() - 1], &[Clause::new("vectorize")]).build();
    } else if is_best_scalar {
        let off = Clause::new("vectorize").with(None, Term::Word("off"));
        add_hint(numbers[tile.len() - 1], &[off]).build();
    }
    for (variable, (copy, finish)) in variables.into_iter().zip(copies) {
        match finish {
            Finish::Nothing => {}
            Finish::Reduce => variable.reduce(b, copy.value),
            Finish::ReduceInCritical => openmp::critical(b, |b| variable.reduce(b, copy.value)),
        }
        copy.close(b);
    }
    op.replace_with(&results);
}

/// It changes nothing, but tells dependence analysis that a share lies within the loop's `trips`.
fn clamp<'c>(number: Value<'c>, trips: Value<'c>) {
    let the_loop = number.block().owner().cast::<scf::ForOp>();
    let b = Builder::before(*the_loop);
    if the_loop.lower_bound().constant().is_none() {
        the_loop.set_lower_bound(b.binary(arith::MaxSIOp, the_loop.lower_bound(), b.index(0)));
        the_loop.set_upper_bound(b.binary(arith::MinSIOp, the_loop.upper_bound(), trips));
    }
}

/// How many of the outer `depth` axes to share out together. Innermost ones with only a few cheap
/// iterations are left whole, since a part of one would have a trip count that LLVM does not know.
fn worth_collapsing<'c>(op: Op<'c>, trips: &[Value<'c>], depth: usize) -> usize {
    let is_cheap = (Loop { op }).is_innermost() && !op.visit().any(is_call);
    let is_few = |axes: &[Value<'c>]| {
        let count = axes.iter().try_fold(1, |count, trips| trips.constant()?.checked_mul(count));
        is_cheap && count.is_some_and(|count| count <= MAX_UNSHARED_TRIPS)
    };
    (1..depth.min(trips.len())).find(|axis| is_few(&trips[*axis..])).unwrap_or(depth)
}

fn allow_reordering<'c>(op: Op<'c>, variables: &[Variable<'c>]) {
    let the_loop = Loop { op };
    variables.iter().for_each(|variable| variable.allow_reordering(op));
    for carried in the_loop.iter_args() {
        if reduction::of_iter_arg(the_loop, &carried).is_some() {
            rewrite::fast_math::allow_reordering(recurrence::of_iter_arg(the_loop, &carried));
        }
    }
}

/// What must be done with a copy when the loop ends.
enum Finish {
    Nothing,
    Reduce,
    /// Other gangs may be reducing into the same variable.
    ReduceInCritical,
}

/// A gang runs its iterations on one thread, so it needs one copy, and for a reduction into
/// something of its own, none. A scalar gets one anyway, for LLVM to keep in a register.
fn open<'c>(
    b: Builder<'c>,
    variable: Variable<'c>,
    is_contended: bool,
) -> (PrivateCopy<'c>, Finish) {
    let storage = root(variable.shape.original);
    let is_copy = storage.defined_by(hint::ScratchOp).is_some();
    let gang_body = function_around(variable.inside.block().owner());
    let is_gangs_own = (is_copy || origin(storage) == Origin::Allocation)
        && gang_body.is_some_and(|body| storage.is_within(body));
    match variable.role.is_reduction() {
        false => (variable.open(b), Finish::Nothing),
        true if is_contended && !is_gangs_own => (variable.open(b), Finish::ReduceInCritical),
        true if variable.shape.is_scalar() => (variable.open(b), Finish::Reduce),
        true => (PrivateCopy::borrowed(b, variable.shape.original), Finish::Nothing),
    }
}

/// Expresses the `vector` clause of `nest` as a hint on the loop over `number`.
fn request_lanes<'c>(nest: Op<'c>, number: Value<'c>, lanes: Lanes) {
    let mut clauses = vec![Clause::new("vectorize")];
    if let Some(count) = lanes.count {
        clauses = vec![Clause::new("vectorize").with("width", Term::Integer(count.min(MAX_WIDTH)))];
        let vectors = Term::Integer(count / MAX_WIDTH);
        clauses.extend((count > MAX_WIDTH).then(|| Clause::new("interleave").with(None, vectors)));
    }
    clauses.extend(lanes.is_promised.then(|| Clause::new("ivdep")));
    add_hint(number, &clauses)
        .attributes_from(nest, &["id"])
        .attribute(
            IMPLIED_BY,
            nest.context().string(if lanes.is_implicit { IMPLICIT_LANES } else { "vector" }),
        )
        .build();
}
