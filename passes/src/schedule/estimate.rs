//! Estimates the cycles that one iteration of an innermost loop's body takes under a schedule.
//!
//! The slowest of four things sets the pace: the arithmetic units, the loads and stores, the cache lines
//! that must be fetched, and the recurrence that the innermost loop carries.

use std::collections::HashSet;

use pragmata_dialects::prelude::*;
use pragmata_targets::{Costs, Registers};

use crate::analysis::access_pattern::Stride::{Invariant, Strided, Unit};
use crate::analysis::access_pattern::{AccessPattern, depends_on};
use crate::analysis::accesses::{element_accesses, is_local};
use crate::analysis::calls::is_call;
use crate::analysis::dataflow::Slice;
use crate::analysis::for_loop::For;
use crate::analysis::legality::{may_reassociate, reorderable};
use crate::analysis::loops::Loop;
use crate::math::approximate::{calls_library, is_function};
use crate::support::loop_attrs::LoopFlag;

/// The vector registers that hold no accumulator.
const SPARE_REGISTERS: i64 = 4;

/// The rows that a loop can walk at once, before their addresses no longer fit the registers.
const MAX_STREAMS: i64 = 18;

/// A step down a column costs as much as so many more lines of a stream.
const LOST_LINES: f64 = 8.0;

/// A loop of a schedule. Each of its steps runs `copies` vectors of `lanes` iterations.
#[derive(Clone, Copy)]
pub struct Level<'c> {
    pub the_loop: For<'c>,
    pub copies: i64,
    pub lanes: i64,
}

impl<'c> Level<'c> {
    pub fn plain(the_loop: For<'c>) -> Self {
        Self { the_loop, copies: 1, lanes: 1 }
    }

    pub fn iterations(self) -> i64 {
        self.copies * self.lanes
    }

    fn iv(self) -> Value<'c> {
        self.the_loop.iv()
    }

    /// Whether the first iteration of `inner` moves with this loop, so that copies share no element.
    fn shifts(self, inner: Self) -> bool {
        depends_on(self.the_loop.upper_bound(), inner.iv())
    }

    /// Whether the trips of `inner` vary with this loop.
    pub fn bounds(self, inner: Self) -> bool {
        let uses = |one: Self, other: Self| {
            one.the_loop.bounds().into_iter().any(|bound| depends_on(bound, other.iv()))
        };
        uses(inner, self) || uses(self, inner)
    }
}

/// What an innermost loop does.
pub struct Body<'c> {
    the_loop: For<'c>,
    /// Each once, however often it occurs.
    pub patterns: Vec<AccessPattern<'c>>,
    /// The accesses whose subscripts are not affine.
    irregular: usize,
    /// The work that has vector instructions, and that which is done lane by lane.
    work: [i64; 2],
    costs: &'static Costs,
}

/// What one step of the innermost loop needs.
#[derive(Default)]
struct Demand {
    loads: f64,
    stores: f64,
    /// The cycles of fetching cache lines.
    fetching: f64,
    accumulators: i64,
    streams: i64,
}

impl<'c> Body<'c> {
    pub fn of(the_loop: For<'c>, costs: &'static Costs) -> Self {
        let (all, mut patterns) = (AccessPattern::all_in(the_loop.op), Vec::<AccessPattern>::new());
        let accesses = element_accesses(the_loop.op).filter(|it| !is_local(it.root(), the_loop.op));
        let irregular = accesses.count() - all.len();
        for pattern in all {
            let is_same = |it: &AccessPattern<'c>| {
                it.access.writes == pattern.access.writes && is_same_element(it, &pattern)
            };
            if !patterns.iter().any(is_same) {
                patterns.push(pattern);
            }
        }
        let mut work = [0; 2];
        for op in the_loop.visit().skip(1) {
            work[usize::from(is_scalar(op))] += throughput(op, costs);
        }
        Self { the_loop, patterns, irregular, work, costs }
    }

    /// The bytes of its widest element.
    pub fn element_bytes(&self) -> i64 {
        self.patterns.iter().map(AccessPattern::element_bytes).max().unwrap_or(8)
    }

    /// `levels` are the loops around it, outermost first. `None` if they do not fit the registers, or if a
    /// recurrence forbids their lanes.
    pub fn cycles(&self, levels: &[Level<'c>], registers: Option<Registers>) -> Option<f64> {
        let inner = *levels.last()?;
        let has_recurrence =
            |it: &Level<'c>| it.lanes > 1 && self.latency(it.the_loop, true, true) > 0;
        if levels.iter().any(has_recurrence) {
            return None;
        }
        let copies: i64 = levels.iter().map(|it| it.copies).product();
        let lanes: i64 = levels.iter().map(|it| it.lanes).product();
        let mut demand = Demand::default();
        self.patterns.iter().for_each(|pattern| self.add(pattern, levels, &mut demand));
        demand.loads += (self.irregular as i64 * copies * lanes) as f64;
        let carried = self.the_loop.iter_args().len() as i64 * copies;
        if inner.the_loop == self.the_loop {
            demand.accumulators += carried;
        } else {
            demand.loads += carried as f64;
            demand.stores += carried as f64;
        }
        let room = registers.map_or(16, |it| i64::from(it.count)) - SPARE_REGISTERS;
        if copies > 1 && (demand.accumulators > room || demand.streams > MAX_STREAMS) {
            return None;
        }

        let Costs { units, .. } = *self.costs;
        let arithmetic = (copies * (self.work[0] + lanes * self.work[1])) as f64 / units as f64;
        let latency = self.latency(inner.the_loop, inner.lanes > 1, lanes > 1) as f64;
        let bounds =
            [arithmetic, demand.loads / units as f64, demand.stores, demand.fetching, latency, 1.0];
        // No processor overlaps them perfectly.
        let cycles = bounds.into_iter().fold(0.0, f64::max) + bounds[..4].iter().sum::<f64>() / 8.0;
        Some(cycles / (copies * lanes) as f64)
    }

    fn add(&self, pattern: &AccessPattern<'c>, levels: &[Level<'c>], demand: &mut Demand) {
        let stride = |level: &Level<'c>| match pattern.stride(level.iv()) {
            Unit if !pattern.has_dense_rows() => Strided,
            stride => stride,
        };
        let moves = |at: usize| {
            let is_shifted = |it: &Level<'c>| stride(it) != Invariant && levels[at].shifts(*it);
            stride(&levels[at]) != Invariant || levels[at + 1..].iter().any(is_shifted)
        };
        let moving = Vec::from_iter((0..levels.len()).filter(|at| moves(*at)).map(|at| levels[at]));
        let vectors: i64 = moving.iter().map(|it| it.copies).product();
        let along = levels.last().map_or(Invariant, stride);
        if along == Invariant {
            demand.accumulators += if pattern.access.writes { vectors } else { 0 };
            return;
        }
        let gathered = moving.iter().filter(|it| stride(it) == Strided).map(|it| it.lanes);
        // Nothing is forwarded from a scatter, so copies do not share an element that is written.
        let is_store = |it: &AccessPattern<'c>| it.access.writes && is_same_element(it, pattern);
        let gathers = || match self.patterns.iter().any(is_store) {
            true => levels.iter().map(|it| it.copies).product(),
            false => vectors,
        };
        let instructions = match gathered.product::<i64>() {
            1 => vectors as f64,
            lanes => (gathers() * (lanes + lanes / 2)) as f64,
        };
        *(if pattern.access.writes { &mut demand.stores } else { &mut demand.loads }) +=
            instructions;

        let count_of = |kind| -> i64 {
            moving.iter().filter(|it| stride(it) == kind).map(|it| it.iterations()).product()
        };
        // The neighbours in a stencil share their lines, so the first of them stands for all.
        let neighbours =
            Vec::from_iter(self.patterns.iter().filter_map(|it| Some((it, row_gap(it, pattern)?))));
        if !std::ptr::eq(neighbours[0].0, pattern) {
            return;
        }
        let halo =
            HashSet::<_>::from_iter(neighbours.into_iter().map(|(_, gap)| gap)).len() as i64 - 1;
        let rows = count_of(Strided) + if along == Unit { halo } else { 0 };
        let row = (count_of(Unit) * pattern.element_bytes()) as f64 / self.costs.cache_line as f64;
        // What the loops within one that repeats it reach, the cache keeps if that is a row or a strip.
        let within = levels.iter().rev().take_while(|it| stride(it) != Invariant).count();
        let [near, far] = self.costs.line_fetch.map(|it| it as f64);
        let is_near = within == 1 && levels.len() > 1;
        demand.streams += if along == Unit { rows } else { 1 };
        demand.fetching += rows as f64
            * match (along, is_near) {
                (Unit, true) => row * near / 2.0,
                (Unit, false) => row * far,
                (_, true) => row.max(1.0) * near,
                // The prefetcher loses track, and each step is on another page.
                (_, false) => (row.max(1.0) + LOST_LINES) * far,
            };
    }

    /// The cycles from one iteration of `the_loop` to the next. A reduction that may be reordered counts
    /// for nothing if it `is_vectorized`. `has_lanes` says that any loop is.
    fn latency(&self, the_loop: For<'c>, is_vectorized: bool, has_lanes: bool) -> i64 {
        let length =
            |path: &[Op<'c>]| path.iter().map(|op| latency(*op, self.costs)).sum::<i64>().max(1);
        let carried = the_loop.iter_args().into_iter().zip(the_loop.yielded()).enumerate();
        let in_registers = carried
            .filter(|(at, _)| !is_vectorized || reorderable(the_loop, *at).is_err())
            .map(|(_, (old, new))| length(&Slice::forward(&[old], the_loop.op).path_to([new])));

        let (stores, loads): (Vec<_>, Vec<_>) =
            self.patterns.iter().partition(|it| it.access.writes);
        let pairs = stores.iter().flat_map(|store| loads.iter().map(move |load| [*store, *load]));
        let in_memory = pairs.filter(|pair| flows(*pair, the_loop.iv())).filter_map(|pair| {
            let [stored, loaded] = pair.map(|it| it.access.op.cast::<LoadOrStoreOp>().value());
            let path = Slice::forward(&[loaded], self.the_loop.op).path_to([stored]);
            let is_free = is_vectorized
                && is_same_element(pair[0], pair[1])
                && the_loop == self.the_loop
                && may_reassociate(&path, LoopFlag::REASSOCIATE.is_on(the_loop.op));
            // LLVM keeps in a register what a scalar loop has just stored, but not what lanes have.
            let detour = if has_lanes && !is_same_element(pair[0], pair[1]) {
                self.costs.forwarding
            } else {
                0
            };
            (!path.is_empty() && !is_free).then(|| length(&path) + detour)
        });
        in_registers.chain(in_memory).max().unwrap_or(0)
    }
}

fn is_same_element<'c>(one: &AccessPattern<'c>, other: &AccessPattern<'c>) -> bool {
    one.access.has_base_of(&other.access) && one.subscripts == other.subscripts
}

/// By how many rows two accesses differ along each axis but the last, if they differ only by constants.
fn row_gap<'c>(one: &AccessPattern<'c>, other: &AccessPattern<'c>) -> Option<Vec<i64>> {
    let pairs = one.subscripts.iter().zip(&other.subscripts);
    let mut gaps =
        pairs.map(|(one, other)| one.plus(-1, other)?.value()).collect::<Option<Vec<_>>>()?;
    gaps.pop();
    one.access.has_base_of(&other.access).then_some(gaps)
}

/// Whether the load reads what the store has written a fixed number of iterations of `iv` before.
fn flows<'c>([store, load]: [&AccessPattern<'c>; 2], iv: Value<'c>) -> bool {
    let mut distances = store.subscripts.iter().zip(&load.subscripts).map(|(written, read)| {
        let gap = written.plus(-1, read)?.value()?;
        match written.coefficient(iv) {
            0 => (gap == 0).then_some(true),
            step => Some(gap.signum() == step.signum()),
        }
    });
    store.access.has_base_of(&load.access) && distances.all(|it| it == Some(true))
}

fn is_scalar(op: Op<'_>) -> bool {
    is_call(op) || Loop::of(op).is_some() || calls_library(op)
}

/// In simple operations. Arithmetic on subscripts is left out, since addressing does most of it.
fn throughput(op: Op<'_>, costs: &Costs) -> i64 {
    let is_fused = op.is(arith::MulFOp)
        && op.allows(FastMath::CONTRACT)
        && op.result(0).users().all(|it| matches!(it.opcode(), arith::AddFOp | arith::SubFOp));
    let is_subscript = op.is_constant() || types_of(&op.results()).iter().all(Type::is_index);
    match op.dialect() {
        _ if is_call(op) || is_function(op) || Loop::of(op).is_some() => costs.math_function,
        _ if is_fused || is_subscript => 0,
        _ if op.is_division() || matches!(op.opcode(), math::SqrtOp | math::RsqrtOp) => {
            costs.division
        }
        "arith" | "math" | "complex" | "llvm" => 1,
        _ => 0,
    }
}

fn latency(op: Op<'_>, costs: &Costs) -> i64 {
    match throughput(op, costs) {
        0 => 0,
        1 if op.results().iter().all(|it| !it.ty().is_float()) => 1,
        1 => costs.chains / costs.units,
        slow => slow + costs.chains / costs.units,
    }
}
