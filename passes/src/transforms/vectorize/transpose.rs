//! Loads that go across rows, as in a transposition.
//!
//! One such load is a gather. But where the body also loads the next elements of each row, as it
//! does after `jam`, they form a square. That is loaded row by row, and turned over in registers.

use std::collections::BTreeMap;

use melior::ir::attribute::DenseI64ArrayAttribute;
use pragmata_dialects::ir::{Op, TypeExt, Value};

use super::memory::has_vectors;
use super::widen::Vectorizer;
use crate::analysis::accesses::element_access;
use crate::analysis::affine::AffineExpr;
use crate::analysis::alias::LoadOrStore;
use crate::analysis::dataflow::is_invariant;
use crate::rewrite::builder::insertion::Builder;
use crate::support::cache_policy;
use crate::support::layout::fixed_layout;
use crate::transforms::bounds::write_with;
use crate::transforms::counted::For;
use crate::transforms::legality::MemoryEffects;
use crate::transforms::nest::Nest;

/// The fewest neighbours for which LLVM is not left to gather.
pub const LEAST_SIDE: i64 = 4;

pub struct Transpose<'c> {
    /// From the first element of a row on.
    pub loads: Vec<Op<'c>>,
    memory: Value<'c>,
    corner: Vec<AffineExpr<'c>>,
}

/// The memref and the subscripts of `op`, if it loads from another row in each iteration.
fn crossing<'c>(op: Op<'c>, the_loop: For<'c>) -> Option<(Value<'c>, Vec<AffineExpr<'c>>)> {
    let access =
        LoadOrStore::of(op).filter(|_| op.is("memref.load") && !cache_policy::is_controlled(op))?;
    let place = Vec::from_iter(access.address()[1..].iter().map(|index| AffineExpr::of(*index)));
    let (iv, ty) = (the_loop.iv(), access.memory.ty());
    let is_regular = |expr: &AffineExpr<'c>| {
        expr.symbols().all(|symbol| symbol == iv || is_invariant(symbol, the_loop.op))
    };
    let (last, rows) = place.split_last()?;
    (!access.memory.is_within(the_loop.op)
        && ty.is_strided()
        && fixed_layout(ty)[2].last() == Some(&1)
        && has_vectors(ty.element_or_self())
        && place.iter().all(is_regular)
        && last.coefficient(iv) == 0
        && rows.iter().any(|row| row.coefficient(iv) != 0))
    .then_some((access.memory, place))
}

/// Those of `side` by `side` elements among the statements of the body.
pub fn find(the_loop: For<'_>, side: i64) -> Vec<Transpose<'_>> {
    let mut rows: Vec<(Value, Vec<AffineExpr>, BTreeMap<i64, _>)> = Vec::new();
    for op in the_loop.body().statements() {
        let Some((memory, place)) = crossing(op, the_loop) else { continue };
        let last = place.len() - 1;
        let joins = rows.iter_mut().find_map(|(other, first, row)| {
            let is_same_row = *other == memory && first[..last] == place[..last];
            Some((place[last].plus(-1, first.get(last)?).filter(|_| is_same_row)?.value()?, row))
        });
        match joins {
            Some((column, row)) => _ = row.entry(column).or_insert((op, place)),
            None => rows.push((memory, place.clone(), BTreeMap::from([(0, (op, place))]))),
        }
    }
    let mut transposes = Vec::new();
    for (memory, _, row) in rows {
        let row = Vec::from_iter(row);
        let runs = row.chunk_by(|(one, _), (next, _)| one + 1 == *next);
        transposes.extend(runs.flat_map(|run| run.chunks_exact(side as usize)).map(|run| {
            Transpose {
                loads: run.iter().map(|(_, (op, _))| *op).collect(),
                memory,
                corner: run[0].1.1.clone(),
            }
        }));
    }
    transposes
}

/// Those that may be loaded ahead of their turn, since the loop does not write them.
pub fn find_unwritten<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, side: i64) -> Vec<Transpose<'c>> {
    let (mut transposes, effects) = (find(the_loop, side), MemoryEffects::of(the_loop.op));
    transposes.retain(|square| {
        let accesses = square.loads.iter().filter_map(|load| element_access(*load));
        let checks = accesses.map(|access| nest.separate(the_loop.op, &access, effects.writes()));
        let checks =
            checks.collect::<Result<Vec<_>, _>>().ok().filter(|_| effects.opaque.is_empty());
        checks.map(|checks| nest.assume(checks.concat())).is_some()
    });
    transposes
}

impl<'c> Vectorizer<'_, 'c> {
    /// Makes the values of all the loads of `square`. Lanes past the end read the last row again.
    pub fn load_transposed(&mut self, place: Builder<'c>, square: &Transpose<'c>) {
        let (iv, memory) = (self.the_loop.iv(), self.scalars.get(square.memory));
        let last = self.count.map(|count| place.subtract(count, place.index(1)));
        let row = |lane| {
            let lane = last.map_or(place.index(lane), |last| place.least(place.index(lane), last));
            let own = place.add(self.scalars.get(iv), lane);
            let symbol = |symbol| if symbol == iv { own } else { self.scalars.get(symbol) };
            let indices = square.corner.iter().map(|expr| write_with(place, expr, symbol));
            let draft =
                place.op("vector.load").operands(&[memory]).operands(&Vec::from_iter(indices));
            draft.value(self.vector(memory.ty().element_or_self()))
        };
        let rows = Vec::from_iter((0..self.lanes()).map(row));
        let parts = Vec::from_iter(rows.chunks(self.width as usize).map(|rows| turn(place, rows)));
        for (column, load) in square.loads.iter().enumerate() {
            self.set(load.result(0), parts.iter().map(|columns| columns[column]).collect());
        }
    }
}

/// The columns of a square. Each round swaps one bit of the row's number with that of the lane's.
fn turn<'c>(place: Builder<'c>, rows: &[Value<'c>]) -> Vec<Value<'c>> {
    let side = rows.len() as i64;
    (0..side.ilog2()).map(|round| 1 << round).fold(rows.to_vec(), |rows, bit| {
        let mix = |row: i64| {
            let source =
                |lane: i64| (lane & !bit | row & bit) + if lane & bit == 0 { 0 } else { side };
            let mask = DenseI64ArrayAttribute::new(
                place.context(),
                &Vec::from_iter((0..side).map(source)),
            );
            let pair = [row & !bit, row | bit].map(|index| rows[index as usize]);
            place
                .op("vector.shuffle")
                .operands(&pair)
                .attribute("mask", mask.into())
                .value(pair[0].ty())
        };
        (0..side).map(mix).collect()
    })
}
