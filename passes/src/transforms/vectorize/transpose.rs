//! In-register transposition, for loads that go across rows.
//!
//! One such load is a gather. But where the body also loads the next elements of each row, as it
//! does after `jam`, they form a square block. That is loaded row by row, and transposed by shuffles.

use std::collections::BTreeMap;

use pragmata_dialects::prelude::*;

use crate::analysis::accesses::element_access;
use crate::analysis::affine::AffineExpr;
use crate::analysis::dataflow::is_invariant;
use crate::analysis::effects::MemoryEffects;
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::support::cache_policy;
use crate::support::layout::{has_unit_stride, is_vector_element};
use crate::transforms::utils::nest::Nest;

/// The smallest block that we transpose, rather than let LLVM gather.
pub const MIN_SIDE: i64 = 4;

pub struct Transpose<'c> {
    /// From the first element of a row on.
    pub loads: Vec<Op<'c>>,
    pub memory: Value<'c>,
    /// The subscripts of the first element.
    pub corner: Vec<AffineExpr<'c>>,
}

/// The memref and the subscripts of `op`, if it loads from another row in each iteration.
fn crossing<'c>(op: Op<'c>, the_loop: For<'c>) -> Option<(Value<'c>, Vec<AffineExpr<'c>>)> {
    let access = LoadOrStoreOp::unmasked(op)
        .filter(|_| op.is(memref::LoadOp) && !cache_policy::is_controlled(op))?;
    let subscripts = Vec::from_iter(access.indices().into_iter().map(AffineExpr::of));
    let (iv, ty) = (the_loop.iv(), access.memory().ty());
    let is_regular = |expr: &AffineExpr<'c>| {
        expr.symbols().all(|symbol| symbol == iv || is_invariant(symbol, the_loop.op))
    };
    let (last, rows) = subscripts.split_last()?;
    (!access.memory().is_within(the_loop.op)
        && has_unit_stride(ty)
        && is_vector_element(ty.element_or_self())
        && subscripts.iter().all(is_regular)
        && last.coefficient(iv) == 0
        && rows.iter().any(|row| row.coefficient(iv) != 0))
    .then_some((access.memory(), subscripts))
}

/// Those of `side` by `side` elements among the statements of the body.
pub fn find(the_loop: For<'_>, side: i64) -> Vec<Transpose<'_>> {
    let mut rows: Vec<(Value, Vec<AffineExpr>, BTreeMap<i64, _>)> = Vec::new();
    for op in the_loop.body().statements() {
        let Some((memory, subscripts)) = crossing(op, the_loop) else { continue };
        let last = subscripts.len() - 1;
        let joins = rows.iter_mut().find_map(|(other, first, row)| {
            let is_same_row = *other == memory && first[..last] == subscripts[..last];
            let column = subscripts[last].plus(-1, first.get(last)?).filter(|_| is_same_row)?;
            Some((column.value()?, row))
        });
        match joins {
            Some((column, row)) => _ = row.entry(column).or_insert((op, subscripts)),
            None => {
                rows.push((memory, subscripts.clone(), BTreeMap::from([(0, (op, subscripts))])))
            }
        }
    }
    let mut transposes = Vec::new();
    for (memory, _, row) in rows {
        let row = Vec::from_iter(row);
        let runs = row.chunk_by(|(one, _), (next, _)| one + 1 == *next);
        for run in runs.flat_map(|run| run.chunks_exact(side as usize)) {
            let (loads, (_, (_, corner))) = (run.iter().map(|(_, (op, _))| *op).collect(), &run[0]);
            transposes.push(Transpose { loads, memory, corner: corner.clone() });
        }
    }
    transposes
}

/// Those that may be loaded early, since the loop does not write them.
pub fn find_unwritten<'c>(nest: &mut Nest<'c>, the_loop: For<'c>, side: i64) -> Vec<Transpose<'c>> {
    let (mut transposes, effects) = (find(the_loop, side), MemoryEffects::of(the_loop.op));
    transposes.retain(|block| {
        let accesses = block.loads.iter().filter_map(|load| element_access(*load));
        let checks = accesses
            .map(|access| nest.dependences.separate(the_loop.op, &access, effects.writes()));
        let checks = checks.collect::<Option<Vec<_>>>().filter(|_| effects.opaque.is_empty());
        checks.map(|checks| nest.require_checks(checks.concat())).is_some()
    });
    transposes
}

/// The columns of a block. Each round swaps one bit of the row's number with that of the lane's.
pub fn transpose<'c>(b: Builder<'c>, rows: &[Value<'c>]) -> Vec<Value<'c>> {
    let side = rows.len() as i64;
    (0..side.ilog2()).map(|round| 1 << round).fold(rows.to_vec(), |rows, bit| {
        let mix = |row: i64| {
            let source =
                |lane: i64| (lane & !bit | row & bit) + if lane & bit == 0 { 0 } else { side };
            let pair = [row & !bit, row | bit].map(|index| rows[index as usize]);
            b.shuffle(pair, (0..side).map(source))
        };
        (0..side).map(mix).collect()
    })
}
