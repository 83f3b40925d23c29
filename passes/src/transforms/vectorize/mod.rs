//! Lanes for any loop: each runs one iteration, and all go through the body together.
//!
//! A value is *uniform* if all lanes agree on it, and else *varying*. A varying value is several
//! vectors, its *parts*, so that their latencies overlap. Where lanes disagree on a branch or on the
//! end of a loop, a mask says which take part. Code runs only while at least one does.

pub mod control;
pub mod divergence;
pub mod memory;
pub mod prepare;
pub mod transpose;
pub mod widen;

use std::collections::HashMap;

use melior::ir::TypeLike;
use pragmata_dialects::hint::{Hint, Lanes};
use pragmata_dialects::ir::{Op, TypeExt, Value};
use pragmata_targets::Registers;

use self::divergence::Divergence;
use self::widen::Vectorizer;
use super::counted::{For, LoopAttr};
use super::jam::lockstep_order;
use super::legality::Reordering;
use super::nest::{Nest, Verdict};
use super::nontemporal::NONTEMPORAL;
use super::scalar_replacement::loop_that_gains;
use crate::analysis::access_pattern::LINE_BYTES;
use crate::analysis::accesses::element_access;
use crate::analysis::calls::reachable;
use crate::analysis::loops::Loop;
use crate::analysis::recurrence;
use crate::analysis::reduction::{Accumulation, Combiner};
use crate::math::approximate;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::reduction::{combine, neutral};
use crate::schedule::requests::RequestedClause;
use crate::support::layout::byte_size;
use crate::support::report::Status;

/// The most lanes of one vector, and the most vectors of one value.
const MAX_WIDTH: u32 = 64;
const MAX_PARTS: u32 = 16;

/// The longest block of a split that is done in one step, with no loop left.
const MAX_BLOCK: i64 = 256;

/// The most loops over lanes in one vector loop. LLVM unrolls each, and then takes minutes over thousands.
const MAX_LANE_LOOPS: usize = 128;

/// How many other operations run in the time of a division or a square root.
const DIVISION_COST: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Request {
    lanes: Lanes,
    interleave: Option<u32>,
    wants_lanes: bool,
    /// Whether it is OpenACC's, which leaves the numbers to the compiler and names only a limit.
    is_implied: bool,
}

impl Request {
    pub fn of<'a, 'c: 'a>(requested: impl Iterator<Item = &'a RequestedClause<'c>>) -> Self {
        let (implied, written): (Vec<_>, Vec<_>) =
            requested.partition(|request| request.source.implied_by.is_some());
        let mut request = Self::default();
        for clause in implied.into_iter().chain(written) {
            let is_implied = clause.source.implied_by.is_some();
            match clause.hint {
                Hint::Vectorize(lanes) => {
                    request = Self { lanes, wants_lanes: true, is_implied, ..request }
                }
                Hint::Simd => {
                    request =
                        Self { lanes: Lanes::default(), wants_lanes: true, is_implied, ..request }
                }
                Hint::Interleave(count) if !is_implied => request.interleave = Some(count),
                _ => {}
            }
        }
        request
    }
}

/// Whether LLVM would leave a loop scalar, waste half its lanes, or keep a block out of registers.
pub fn is_beyond_llvm(the_loop: For<'_>) -> bool {
    let all = reachable(the_loop.op);
    all.iter().skip(1).any(|op| {
        Loop::of(*op).is_some() || approximate::applies_to(*op) || op.has_attribute(NONTEMPORAL)
    }) || LoopAttr::FullWidth.is_on(the_loop.op)
        || block_length(the_loop).is_some()
        || !transpose::find(the_loop, transpose::LEAST_SIDE).is_empty()
}

fn block_length(the_loop: For<'_>) -> Option<i64> {
    let is_block = LoopAttr::InBlock.is_on(the_loop.op) || loop_that_gains(the_loop).is_some();
    the_loop
        .constant_trips()
        .or(the_loop.block_size())
        .filter(|length| is_block && (1..=MAX_BLOCK).contains(length))
}

pub fn vectorize<'c>(
    nest: &mut Nest<'c>,
    the_loop: For<'c>,
    request: Request,
) -> Verdict<(Status, String)> {
    let registers = nest.vectors.ok_or(if nest.is_kernel {
        "a kernel's lanes come from OpenACC's 'vector'"
    } else {
        "the target has no vectors"
    })?;
    if !request.wants_lanes {
        return Err(
            "only LLVM interleaves without vectorizing, and only as its last step; 'jam' may serve"
                .to_owned(),
        );
    }
    let block = block_length(the_loop);
    let (the_loop, accumulations) = prepare::prepare(nest, the_loop)?;
    let divergence = Divergence::of(the_loop)?;
    if request.is_implied && has_better_inner_loop(the_loop) {
        return Err("an inner loop walks memory in order and this one does not, so the lanes are left to that".to_owned());
    }
    let (width, parts) = choose_shape(the_loop, &divergence, registers, request, block);
    let positions = HashMap::<_, _>::from_iter(the_loop.op.walk().into_iter().zip(0..));
    let new_order = |earlier, later| {
        lockstep_order(the_loop, [earlier, later], &|op| !op.regions().is_empty(), &|op| {
            positions[&op]
        })
    };
    let check = |nest: &mut Nest<'c>, lanes| {
        Reordering {
            carrier: the_loop,
            window: Some(lanes),
            keeps_updates_whole: false,
            new_order: &new_order,
        }
        .check(nest)
    };

    // A dependence over a long distance still allows fewer lanes.
    let mut shapes = (1..=parts)
        .rev()
        .filter(|fewer| *fewer == parts || block.is_none() && fewer.count_ones() == 1)
        .map(|parts| (width, parts));
    let first = shapes.next().unwrap_or((width, parts));
    let (width, parts) = match check(nest, first.0 * first.1) {
        Ok(()) => first,
        Err(why) => {
            let narrower = std::iter::successors(Some(width / 2), |width| Some(width / 2))
                .take_while(|width| *width > 1 && block.is_none())
                .map(|width| (width, 1));
            shapes
                .chain(narrower)
                .find(|(width, parts)| check(nest, width * parts).is_ok())
                .ok_or(why)?
        }
    };
    nest.grow(the_loop.op, 3 * parts)?;
    For::all_in(the_loop.op)
        .into_iter()
        .skip(1)
        .filter(|_| !LoopAttr::Ivdep.is_on(the_loop.op))
        .for_each(|inner| LoopAttr::Ivdep.take_off(inner.op));
    let transposes = transpose::find_unwritten(nest, the_loop, width);
    let mut vectorizer = Vectorizer::new(the_loop, &divergence, &transposes, width, parts as usize);
    let results = replace(&mut vectorizer, &accumulations, block);
    if vectorizer.lane_loops > MAX_LANE_LOOPS {
        return Err(format!(
            "too much of its body would be done lane by lane, in more than {MAX_LANE_LOOPS} loops"
        ));
    }
    the_loop.op.replace_with(&results);
    nest.wants_registers = true;

    let is_as_asked = request.is_implied
        || request.lanes.width.is_none_or(|asked| i64::from(asked) == width)
            && request.interleave.is_none_or(|asked| i64::from(asked) == parts)
            && !request.lanes.scalable;
    Ok((
        if is_as_asked { Status::Applied } else { Status::Adjusted },
        format!("vectorized with {width} lanes, interleaved by {parts}"),
    ))
}

/// Whether an innermost loop could have lanes, and would need fewer gathers than `the_loop`.
fn has_better_inner_loop(the_loop: For<'_>) -> bool {
    For::all_in(the_loop.op).into_iter().skip(1).any(|inner| {
        let places = Vec::from_iter(
            inner
                .op
                .walk()
                .into_iter()
                .filter_map(element_access)
                .filter_map(|access| access.affine_subscripts()),
        );
        let scattered = |iv| {
            places
                .iter()
                .filter(|place| {
                    place.iter().rev().enumerate().any(|(axis, expr)| {
                        expr.coefficient(iv) != 0 && (axis > 0 || expr.coefficient(iv) != 1)
                    })
                })
                .count()
        };
        let is_long = inner.constant_trips().is_none_or(|trips| trips >= 16);
        is_long
            && inner.as_loop().is_innermost()
            && recurrence::first_strict(inner.as_loop()).is_none()
            && scattered(inner.iv()) < scattered(the_loop.iv())
    })
}

/// The lanes of a vector, and the parts of a value.
fn choose_shape<'c>(
    the_loop: For<'c>,
    divergence: &Divergence<'c>,
    registers: Registers,
    request: Request,
    block: Option<i64>,
) -> (i64, i64) {
    let data = the_loop.op.walk().into_iter().filter_map(|op| match element_access(op) {
        Some(access) => op
            .operands()
            .into_iter()
            .any(|operand| divergence.varies(operand))
            .then(|| access.memory.ty().element_or_self()),
        None => op
            .results()
            .pop()
            .filter(|result| divergence.varies(*result) && result.ty().is_float())
            .map(Value::ty),
    });
    let (floats, integers): (Vec<_>, Vec<_>) = data.partition(|ty| ty.is_float());
    let bytes = if floats.is_empty() { integers } else { floats }
        .into_iter()
        .filter_map(byte_size)
        .max()
        .unwrap_or(4);
    let lanes_in = |bits: u32| (i64::from(bits) / 8 / bytes).clamp(2, MAX_WIDTH.into());
    let native = lanes_in(registers.bits);
    let asked = request
        .lanes
        .width
        .filter(|width| width.count_ones() == 1 && *width <= MAX_WIDTH)
        .map(i64::from);
    let width = if request.is_implied {
        let most = if waits_for_divider(the_loop, divergence) {
            lanes_in(registers.llvm_bits)
        } else {
            native
        };
        asked.map_or(most, |asked| asked.clamp(2, most))
    } else {
        asked.unwrap_or(native)
    };

    let trips = block.or(the_loop.constant_trips());
    let width = trips
        .filter(|_| asked.is_none())
        .map_or(width, |trips| width.min((trips.max(2) as u64).next_power_of_two() as i64));
    let needed = trips.map(|trips| (trips.max(1) as u64).div_ceil(width as u64) as i64);
    if block.is_some() {
        return (width, needed.unwrap_or(1));
    }
    // Eight chains of operations hide the latency of two units, if the registers can hold them.
    let inner = the_loop.op.walk().into_iter().skip(1).filter_map(Loop::of);
    let chains = inner
        .map(|inner| {
            inner
                .op
                .body()
                .arguments()
                .into_iter()
                .filter(|value| divergence.varies(*value))
                .count()
        })
        .max();
    let room = i64::from(registers.count) * native
        / width
        / chains.map_or(12, |chains| 4 * chains.max(1) as i64);
    let room = if transpose::find(the_loop, width).is_empty() { room } else { 1 };
    let least = if chains.is_none() { least_parts(the_loop, width) } else { 1 };
    let chosen = 1 << room.max(least).clamp(1, 8).min(needed.unwrap_or(i64::MAX)).ilog2();
    (width, request.interleave.map_or(chosen, |asked| asked.min(MAX_PARTS).into()))
}

/// Whether quotients and roots set the pace of all its inner loops. The divider takes a whole register
/// in halves, so where whole ones slow the clock they only lose.
fn waits_for_divider<'c>(the_loop: For<'c>, divergence: &Divergence<'c>) -> bool {
    let waits = |inner: &Loop<'c>| {
        let work = inner.op.select(|op| op.results().into_iter().any(|it| divergence.varies(it)));
        let slow = work.iter().filter(|op| matches!(op.name(), "arith.divf" | "math.sqrt")).count();
        !work.iter().any(|op| approximate::applies_to(*op)) && work.len() <= slow * DIVISION_COST
    };
    let inner = the_loop.op.visit().skip(1).filter_map(Loop::of);
    let innermost = Vec::from_iter(inner.filter(|inner| inner.is_innermost()));
    !innermost.is_empty() && innermost.iter().all(waits)
}

/// The parts that an innermost loop needs, however few the registers are.
fn least_parts(the_loop: For<'_>, width: i64) -> i64 {
    let needs = |op: Op<'_>| match op.has_attribute(NONTEMPORAL) {
        // A line that is half streamed and half stored by the remainder goes to memory twice.
        true => byte_size(op.operand(0).ty()).map(|bytes| LINE_BYTES / (width * bytes)),
        // A series is too long a chain for the processor to see the next iteration's beyond it.
        false => approximate::applies_to(op).then_some(2),
    };
    the_loop.op.walk().into_iter().filter_map(needs).max().unwrap_or(1)
}

/// Builds the vector code ahead of the loop, and returns the loop's results.
fn replace<'c>(
    vectorizer: &mut Vectorizer<'_, 'c>,
    accumulations: &[Accumulation],
    block: Option<i64>,
) -> Vec<Value<'c>> {
    let (the_loop, lanes) = (vectorizer.the_loop, vectorizer.lanes());
    let place = Builder::before(the_loop.op);
    let (trips, length) = (the_loop.trips(place), place.index(lanes));
    let mut sums = Vec::new();
    for (first, accumulation) in the_loop.init_args().into_iter().zip(accumulations) {
        let others = if let Accumulation::By(combiner) = accumulation {
            neutral(place, *combiner, first)
        } else {
            first
        };
        let mut parts = vec![vectorizer.splat(place, others); vectorizer.parts];
        parts[0] = widen::insert(place, first, parts[0], 0);
        sums.extend(parts);
    }

    let rounds = match trips.constant() {
        Some(trips) => place.index(trips / lanes),
        None if block.is_some() => place.index(0),
        None => place.binary("arith.divsi", trips, length),
    };
    if block.is_some() && rounds.constant() == Some(1) {
        sums = vectorizer.step(place, the_loop.lower_bound(), &sums, None);
    } else if rounds.constant() != Some(0) {
        let (main, inside) = the_loop.open_alike(place, place.index(0), rounds, &sums);
        let first = inside.add(the_loop.lower_bound(), inside.multiply(main.iv(), length));
        inside.finish(&vectorizer.step(inside, first, &main.iter_args(), None));
        sums = main.op.results();
    }
    let done = place.multiply(rounds, length);
    let left = place.subtract(trips, done);
    // Under a mask, each row of a square would be a gather with a branch for each lane.
    if left.constant() != Some(0) && vectorizer.has_transposes() && sums.is_empty() {
        let rest = place.copy(the_loop.op);
        rest.set_operand(0, place.add(the_loop.lower_bound(), done));
        LoopAttr::Remainder.put_on_all([rest]);
    } else if left.constant() != Some(0) {
        let is_needed =
            left.constant().is_none().then(|| place.compare(place.index(0), Compare::Less, left));
        vectorizer.is_remainder = rounds.constant() != Some(0);
        sums = place.provided(is_needed, &sums, |inside| {
            vectorizer.step(inside, inside.add(the_loop.lower_bound(), done), &sums, Some(left))
        });
    }
    let totals = sums.chunks(vectorizer.parts).zip(accumulations).zip(the_loop.init_args());
    totals
        .map(|((parts, accumulation), first)| {
            if let Accumulation::By(combiner) = accumulation {
                total(place, *combiner, parts, vectorizer.width)
            } else {
                first
            }
        })
        .collect()
}

/// Combines all lanes of all `parts`, as a tree.
fn total<'c>(place: Builder<'c>, combiner: Combiner, parts: &[Value<'c>], width: i64) -> Value<'c> {
    let sum = parts
        .iter()
        .copied()
        .reduce(|one, other| combine(place, combiner, one, other))
        .expect("a value has parts");
    let halves =
        std::iter::successors(Some(width / 2), |half| Some(half / 2)).take_while(|half| *half > 0);
    let folded = halves.fold(sum, |sum, half| {
        combine(
            place,
            combiner,
            sum,
            widen::shuffle(place, sum, (0..width).map(|lane| lane ^ half)),
        )
    });
    widen::extract(place, folded, 0)
}
