//! Index-set splitting around a pivot: the one iteration that writes an element which all of them read.
//!
//! ```text
//! for j in 0..n                              for j in 0..k      { S(j) }
//!   d[j] = min(d[j], d[k] + e[j])     =>     for j in k..k + 1  { S(j) }
//!                                            for j in k + 1..n  { S(j) }
//! ```
//!
//! It keeps the order of all iterations, so it is always legal. The long parts can then be vectorized.

use pragmata_dialects::prelude::*;

use super::utils::bounds::write;
use super::utils::normalize::mark_remainder;
use crate::analysis::access_pattern::{AccessPattern, Stride};
use crate::analysis::affine::AffineExpr;
use crate::analysis::for_loop::For;
use crate::rewrite::builder::Builder;
use crate::support::loop_attrs::{LoopId, keep_scalar};

/// The pivot of a normal loop, if it has one that is known ahead of it.
pub fn find(the_loop: For<'_>) -> Option<AffineExpr<'_>> {
    let (all, iv) = (AccessPattern::all_in(the_loop.op), the_loop.iv());
    let stores = all.iter().filter(|it| it.access.writes && it.is_contiguous(iv));
    let loads = || all.iter().filter(|it| !it.access.writes && it.stride(iv) == Stride::Invariant);
    stores.flat_map(|store| loads().map(move |load| (store, load))).find_map(|(store, load)| {
        let ((written, row), (read, its_row)) =
            (store.subscripts.split_last()?, load.subscripts.split_last()?);
        let pivot = read.plus(-1, &written.without(iv))?;
        let is_known = pivot.symbols().all(|it| !it.is_within(the_loop.op));
        (store.access.has_base_of(&load.access) && row == its_row && is_known).then_some(pivot)
    })
}

/// The loops ahead of the `pivot` and after it both keep the id of `the_loop`.
pub fn split_around<'c>(the_loop: For<'c>, pivot: &AffineExpr<'c>) {
    let (b, [from, to]) = (Builder::before(the_loop.op), the_loop.bounds());
    let (pivot, one) = (write(b, pivot), b.index(1));
    let next = b.add(pivot, one);
    let [ends, starts] = [(arith::MinSIOp, to), (arith::MaxSIOp, from)]
        .map(|(opcode, bound)| [pivot, next].map(|it| b.binary(opcode, it, bound)));
    let mut carried = the_loop.init_args();
    let parts = [(from, ends[0]), (starts[0], ends[1]), (starts[1], to)].map(|(from, to)| {
        let part = For(b.copy(the_loop.op).cast());
        part.set_lower_bound(from);
        part.set_upper_bound(to);
        part.set_init_args(&carried);
        carried = part.results();
        part
    });
    LoopId::remove(parts[1].op);
    mark_remainder(parts[1].op);
    keep_scalar(parts[1].op);
    the_loop.replace_with(&carried);
}
